#include "staprun/bpf/kernel_anchors.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <charconv>

#include "abi/sites.h"
#include "base/diagnostics.hpp"
#include "base/text.hpp"
#include "staprun/load/host_facts.hpp"

namespace spile::staprun::bpf {
namespace {

constexpr const char* symbols_path = "/proc/kallsyms";

/// The kernel takes tens of milliseconds to write it, so it is read only where nothing else will do, and once.
std::string_view all_symbols() {
  static const std::string text = try_read_file(symbols_path).value_or("");
  return text;
}

/// A line is as "ffffffffc0001000 t name\t[module]".
uint64_t address_in(std::string_view line) {
  constexpr int hexadecimal = 16;
  uint64_t address = 0;
  std::from_chars(line.data(), line.data() + line.size(), address, hexadecimal);
  return address;
}

bool is_loaded(const std::string& module) {
  return try_read_file(fmt::format("/sys/module/{}/initstate", module)) == "live\n";
}

bool is_other_build(const portable::Script& script, const portable::Record& anchor, const std::string& notes_path) {
  if (script.symbol("stp_script.skip_build_id_check") != 0) return false;
  const std::optional<std::string> notes = try_read_file(notes_path);
  return notes && !contains(to_hex(*notes), anchor.text("build_id"));
}

uint64_t shown(uint64_t address) {
  if (address != 0) return address;
  throw Error("hidden-addresses", "cannot tell where the kernel is loaded",
              "set the sysctl kernel.kptr_restrict below 2, and give this process CAP_SYSLOG");
}

uint64_t locate_kernel(const portable::Script& script, const portable::Record& anchor) {
  if (is_other_build(script, anchor, "/sys/kernel/notes")) {
    throw Error("wrong-build",
                fmt::format("build ID mismatch: the script was translated for the kernel with build ID {}, which is "
                            "not the one running; translate it again for this kernel",
                            anchor.text("build_id")));
  }
  return shown(find_kernel_symbol(symbols_path, anchor.text("symbol")).value_or(0));
}

uint64_t locate_in_module(const portable::Script& script, const portable::Record& anchor) {
  const std::string module = anchor.text("image");
  if (anchor.number("is_in_init") != 0 || !is_loaded(module)) return 0;
  std::vector<uint64_t> found = module_symbols_named(module, anchor.text("symbol"));
  // Some kernels keep only the symbols of code.
  if (const std::string section = anchor.text("data_section"); found.empty() && !section.empty()) {
    const std::string start = try_read_file(fmt::format("/sys/module/{}/sections/{}", module, section)).value_or("0");
    found.push_back(shown(std::stoull(start, nullptr, 0)) + anchor.number("offset_in_section"));
  }
  if (found.empty() || is_other_build(script, anchor, fmt::format("/sys/module/{}/notes/.note.gnu.build-id", module))) {
    throw Error("wrong-build", fmt::format("the loaded module {} is not the build that the script was translated for; "
                                           "reload it, or translate the script again",
                                           module));
  }
  return shown(found.front());
}

}  // namespace

void find_kernel_anchors(const portable::Script& script, const Heap& heap) {
  for (const portable::Record& anchor : script.anchors) {
    uint64_t& value = heap.at<uint64_t>(anchor.number("value_at"));
    if (anchor.number("kind") == STP_ANCHOR_KERNEL) value = locate_kernel(script, anchor);
    if (anchor.number("kind") == STP_ANCHOR_MODULE) value = locate_in_module(script, anchor);
  }
}

std::vector<std::string> forget_departed_modules(const portable::Script& script, const Heap& heap) {
  std::map<std::string, bool> has_gone;
  for (const portable::Record& anchor : script.anchors) {
    const std::atomic_ref value(heap.at<uint64_t>(anchor.number("value_at")));
    if (anchor.number("kind") != STP_ANCHOR_MODULE || value.load() == 0) continue;
    const auto [entry, is_new] = has_gone.try_emplace(anchor.text("image"));
    if (is_new) entry->second = !is_loaded(entry->first);
    if (entry->second) value.store(0);
  }
  std::vector<std::string> departed;
  for (const auto& [module, is_gone] : has_gone) {
    if (is_gone) departed.push_back(module);
  }
  return departed;
}

const portable::Record* anchor_of(const portable::Script& script, const portable::Record& site) {
  const auto found = std::ranges::find(script.anchors, site.number("anchor"),
                                       [](const portable::Record& anchor) { return anchor.number("self"); });
  return found == script.anchors.end() ? nullptr : &*found;
}

std::vector<uint64_t> module_symbols_named(const std::string& module, const std::string& name) {
  const std::string_view text = all_symbols();
  const std::string ending = fmt::format(" {}\t[{}]\n", name, module);
  std::vector<uint64_t> addresses;
  for (size_t at = text.find(ending, text.find('\t') == std::string::npos ? 0 : text.rfind('\n', text.find('\t')) + 1);
       at != std::string::npos; at = text.find(ending, at + 1))
    addresses.push_back(address_in(text.substr(text.rfind('\n', at) + 1)));
  return addresses;
}

std::string kernel_symbol_before(uint64_t address) {
  std::string_view best;
  for (std::string_view text = all_symbols(); !text.empty();) {
    const std::string_view line = take_line(text);
    if (address_in(line) <= address && address_in(line) > address_in(best)) best = line;
  }
  const std::vector<std::string> words = split(best, " \t\n");
  return words.size() > 2 ? words[2] : "";
}

}  // namespace spile::staprun::bpf
