// kernel.data, module(...).data and process.data: hardware breakpoints on memory.
#include <fmt/core.h>

#include <algorithm>
#include <bit>

#include "probes/code_probe.hpp"
#include "probes/families.hpp"
#include "probes/kernel_site.hpp"
#include "probes/process_site.hpp"

namespace spile::probes {
namespace {

constexpr uint64_t longest_watch = 8;

struct Watch {
  uint64_t address;
  uint64_t length;
};

target::Symbol variable_named(Image& image, const std::string& name) {
  std::vector<target::Symbol> found = image.symbols().named(name);
  if (found.size() > 1 && !found[0].is_global && !image.symbols().find(name)->is_global) {
    throw Error("ambiguous-variable",
                fmt::format("{} has {} variables named '{}'", image.description(), found.size(), name),
                "watch one by its address");
  }
  const std::optional<target::Symbol> symbol = image.symbols().find(name);
  if (symbol && (symbol->kind == target::SymbolKind::object || symbol->kind == target::SymbolKind::label))
    return *symbol;
  NearNames near(name);
  for (size_t i = 0; i < image.symbols().size(); i++) {
    if (image.symbols()[i].kind == target::SymbolKind::object) near.consider(image.symbols()[i].name);
  }
  throw Error("no-match",
              fmt::format("the symbols of {} have no global or static variable '{}'", image.description(), name),
              near.hint("check the name with nm, or give an address"));
}

/// With no .length, an address stands for one byte, and a variable for as much of it as the processor can watch.
Watch watch_of(const Request& request, Image* image) {
  Watch watch{static_cast<uint64_t>(request.number("data").value_or(0)), 1};
  if (const std::optional<std::string> name = request.text("data")) {
    const target::Symbol symbol = variable_named(*image, *name);
    watch = {symbol.address, std::bit_floor(std::clamp<uint64_t>(symbol.size, 1, longest_watch))};
    while (watch.address % watch.length != 0) watch.length /= 2;
  }
  if (const std::optional<int64_t> length = request.number("length")) watch.length = *length;
  if (!std::has_single_bit(watch.length) || watch.length > longest_watch) {
    throw Error("bad-length", fmt::format("the processor cannot watch {} bytes", static_cast<int64_t>(watch.length)),
                "give .length 1, 2, 4 or 8");
  }
  if (watch.address % watch.length != 0) {
    throw Error("bad-length",
                fmt::format("the address {:#x} is not a multiple of the length, {}", watch.address, watch.length),
                "watch a shorter, aligned part");
  }
  return watch;
}

ir::WatchpointSite details_of(const Request& request, const Watch& watch) {
  return {.offset = static_cast<int64_t>(watch.address), .length = watch.length, .on_read_too = request.has("rw")};
}

std::unique_ptr<DerivedProbe> watch_in(KernelSpaceImage& image, const Request& request, Kernel& kernel) {
  const Watch watch = watch_of(request, &image);
  ir::WatchpointSite details = details_of(request, watch);
  if (const std::optional<std::string> name = request.text("data")) {
    try {
      if (&image == &kernel && kernel.is_per_cpu(watch.address))
        throw debuginfo::Unavailable{"has a copy for each CPU"};
      const KernelSpaceImage::Position position = image.position_of(watch.address);
      details.anchor = position.anchor;
      details.offset = position.offset;
    } catch (const debuginfo::Unavailable& unavailable) {
      throw Error("unavailable-variable", fmt::format("'{}' {}", *name, unavailable.why),
                  "watch it by its address at run time");
    }
  }
  return std::make_unique<BareProbe>(ir::Site{std::move(details), request.point()}, image, false);
}

DerivedProbes resolve_in_kernel(const Request& request, Targets& targets) {
  std::vector<Image*> images = kernel_images_of(request, targets);
  const std::string name = request.text("data").value_or("");
  const auto lacks_it = [&](Image* image) { return !image->symbols().find(name); };
  if (!std::all_of(images.begin(), images.end(), lacks_it)) std::erase_if(images, lacks_it);
  DerivedProbes probes;
  for (Image* image : images)
    probes.push_back(watch_in(dynamic_cast<KernelSpaceImage&>(*image), request, targets.images().kernel()));
  return probes;
}

DerivedProbes resolve_in_process(const Request& request, Targets& targets) {
  const TargetSettings& settings = targets.settings();
  const int64_t pid = pid_of(request);
  const bool needs_program = request.text("data") || request.text("process");
  Program* program = needs_program ? &targets.images().program(programs_of(request, targets).front()) : nullptr;
  Watch watch = watch_of(request, program);
  if (program && request.text("data") && program->file().is_position_independent())
    watch.address += load_bias(*program, pid == 0 ? settings.pid : pid);
  ir::WatchpointSite details = details_of(request, watch);
  details.in_process = true;
  details.pid = pid;
  ir::Site site{std::move(details), request.point()};
  if (program) return only<BareProbe>(std::move(site), *program, false);
  return only(std::move(site));
}

void require_watchpoints(const target::Architecture& architecture) {
  if (architecture.elf_machine != EM_AARCH64) return;
  throw Error("architecture-lacks",
              "watchpoints cannot be used on arm64: its kernel does not step past the access after a module's handler, "
              "so the handler would run for ever",
              "probe the functions or statements that use the variable");
}

}  // namespace

void add_watchpoint_probes(PatternTree& tree) {
  for (const char* length : {"", ".length(long)"}) {
    for (const char* access : {"write", "rw"}) {
      const auto add = [&](const char* start, const Resolver& resolver) {
        tree.add(fmt::format("{}{}.{}", start, length, access), [resolver](const Request& request, Targets& targets) {
          require_watchpoints(*targets.settings().architecture);
          return resolver(request, targets);
        });
      };
      for (const char* start : {"kernel.data(long)", "kernel.data(string)", "module(string).data(string)"})
        add(start, resolve_in_kernel);
      for (const char* start :
           {"process.data(long)", "process.data(string)", "process(long).data(long)", "process(long).data(string)",
            "process(string).data(long)", "process(string).data(string)"}) {
        add(start, resolve_in_process);
      }
    }
  }
}

}  // namespace spile::probes
