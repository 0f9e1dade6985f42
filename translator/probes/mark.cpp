// process(...).mark: the static markers of <sys/sdt.h>.
#include <elf.h>
#include <fmt/core.h>

#include <climits>
#include <set>

#include "debuginfo/dwarf_code.hpp"
#include "debuginfo/pretty.hpp"
#include "probes/code_probe.hpp"
#include "probes/families.hpp"
#include "probes/process_site.hpp"
#include "target/marker_operand.hpp"
#include "target/sdt_notes.hpp"

namespace spile::probes {
namespace {

using debuginfo::Piece;
using debuginfo::Variable;
using target::Marker;
using target::MarkerOperand;

constexpr size_t max_markers_listed = 12;

/// A marker's name must be an identifier, so "__" stands for "-".
bool name_matches(const std::string& pattern, const std::string& name) {
  return glob_match(pattern, name) || glob_match(pattern, replace_all(name, "__", "-"));
}

ir::Node value_of(const target::RegisterPart& part) {
  return ir::extract_bits(ir::read_register(part.index), part.shift, part.bits, part.is_signed);
}

debuginfo::TypePtr type_of(const MarkerOperand& operand) {
  if (!operand.is_floating) return debuginfo::integer_type(operand.size, operand.is_signed);
  return std::make_shared<const debuginfo::Type>(
      debuginfo::Type{.kind = debuginfo::Type::Kind::floating,
                      .name = operand.size == sizeof(float) ? "float" : "double",
                      .size = static_cast<uint64_t>(operand.size)});
}

class MarkProbe : public ImageProbe {
 public:
  MarkProbe(ir::Site site, Program& program, Marker marker, Diagnostics& diagnostics)
      : ImageProbe(std::move(site)), program_(program), marker_(std::move(marker)), diagnostics_(diagnostics) {}

  debuginfo::ObjectPtr variable(const std::string& name) const override {
    if (name == "$$name") return site_label_object(name);
    if (name == "$$provider")
      return debuginfo::make_text(name, [](debuginfo::Detail /*detail*/) { return ir::site_group(); });
    if (name == "$$vars" || name == "$$parms") {
      return debuginfo::make_text(name, [named = arguments("$arg")](debuginfo::Detail detail) {
        return debuginfo::print_variables(named, detail);
      });
    }
    const bool is_argument = name.starts_with("$arg") && parse_integer(name.substr(std::string_view("$arg").size()));
    if (is_argument || !instance()) return variable_among(arguments("arg"), name, site());
    if (!code_) {
      const CodeSite code{.image = &program_, .address = marker_.address, .instance = innermost_instance()};
      code_ = std::make_unique<CodeProbe>(site(), code, CodeProbe::Moment::instruction, diagnostics_);
    }
    return code_->variable(name);
  }

  std::vector<std::string> list_variables() const override { return describe(arguments("arg")); }
  Image& image() const override { return program_; }
  const debuginfo::Instance* instance() const override {
    return program_.dwarf() ? program_.dwarf()->index().instance_containing(marker_.address) : nullptr;
  }

 private:
  const debuginfo::Instance* innermost_instance() const {
    return &debuginfo::innermost_at(*program_.dwarf(), *instance(), marker_.address);
  }

  /// An operand that cannot be read is an error only if the script uses it.
  std::vector<Variable> arguments(const char* prefix) const {
    std::vector<Variable> variables;
    for (const std::string& text : marker_.operands) {
      Variable variable{.name = fmt::format("{}{}", prefix, variables.size() + 1),
                        .type = debuginfo::integer_type(debuginfo::word_bytes, true)};
      try {
        const MarkerOperand operand = target::operand_syntax_of(program_.file().architecture()).parse(text);
        variable.type = type_of(operand);
        variable.locate = [this, operand] { return place_of(operand); };
      } catch (const Error& error) {
        variable.locate = [why = std::string(error.what())] {
          return debuginfo::Place(ir::Space::user, Piece::missing("is not available: " + why));
        };
        variable.advice = [hint = error.diagnostic().hint] { return hint; };
      }
      variables.push_back(std::move(variable));
    }
    return variables;
  }

  /// Of several static variables with one name, the marker can mean only that of its own source file.
  target::Symbol symbol_named(const std::string& name) const {
    const std::vector<target::Symbol> found = program_.symbols().named(name);
    if (found.empty())
      throw debuginfo::Unavailable{fmt::format("is at the symbol '{}', which has been stripped from the file", name)};
    if (found.size() == 1) return found[0];
    if (const std::optional<uint64_t> address = program_.file().symbol_seen_from(name, marker_.address))
      return {name, *address};
    throw debuginfo::Unavailable{fmt::format("is at one of {} symbols named '{}'", found.size(), name)};
  }

  uint64_t offset_table() const {
    const target::Section* lazy = program_.file().section(".got.plt");
    const std::optional<target::Symbol> symbol = program_.symbols().find("_GLOBAL_OFFSET_TABLE_");
    if (symbol) return symbol->address;
    if (lazy) return lazy->address;
    throw debuginfo::Unavailable{"counts from the global offset table, whose symbol has been stripped from the file"};
  }

  ir::Node sum_of(const MarkerOperand& operand) const {
    ir::Node sum = operand.is_thread_local ? program_.thread_pointer() : ir::number(0);
    if (operand.is_from_offset_table) {
      sum = ir::number(static_cast<int64_t>(symbol_named(operand.symbol).address - offset_table()));
    } else if (!operand.symbol.empty()) {
      const uint64_t address = symbol_named(operand.symbol).address;
      sum = operand.is_thread_local ? program_.address_of_thread_local(ir::number(static_cast<int64_t>(address)))
                                    : program_.address_of(address);
    }
    if (operand.base) sum = ir::binary(BinaryOperator::add, value_of(*operand.base), std::move(sum));
    if (operand.index)
      sum = ir::binary(BinaryOperator::add, std::move(sum),
                       ir::binary(BinaryOperator::multiply, value_of(*operand.index), ir::number(operand.scale)));
    return ir::plus(std::move(sum), operand.offset);
  }

  /// A negative index in a narrow register carries out of the address.
  ir::Node address_of(const MarkerOperand& operand) const {
    const unsigned word_bytes = program_.file().architecture().word_bytes;
    if (word_bytes == sizeof(uint64_t)) return sum_of(operand);
    return ir::extract_bits(sum_of(operand), 0, static_cast<int>(word_bytes * CHAR_BIT), false);
  }

  debuginfo::Place place_of(const MarkerOperand& operand) const {
    if (operand.kind == MarkerOperand::Kind::in_vector_register)
      return {ir::Space::user, Piece::in_vector_register(operand.vector_register)};
    if (operand.kind == MarkerOperand::Kind::in_register && operand.base) {
      Piece piece = Piece::in_register(operand.base->index);
      piece.skipped_bits = operand.base->shift;
      return {ir::Space::user, std::move(piece)};
    }
    try {
      return {ir::Space::user, operand.kind == MarkerOperand::Kind::constant ? Piece::computed(sum_of(operand))
                                                                             : Piece::in_memory(address_of(operand))};
    } catch (const debuginfo::Unavailable& unavailable) {
      return {ir::Space::user, Piece::missing(unavailable.why)};
    }
  }

  Program& program_;
  Marker marker_;
  Diagnostics& diagnostics_;
  mutable std::unique_ptr<CodeProbe> code_;
};

/// Only a file that is aligned for larger pages than the usual can run in a kernel that has them.
uint64_t page_bytes(const target::ElfFile& file, const Targets& targets) {
  constexpr uint64_t usual = 4096;
  if (file.segment(PT_LOAD)->alignment <= usual) return usual;
  const std::string config = targets.settings().kernel_files().config();
  if (contains(config, "_64K_PAGES=y")) return 16 * usual;
  return contains(config, "_16K_PAGES=y") ? 4 * usual : usual;
}

/// lld packs segments without padding. See stray_semaphore in abi/sites.h.
void follow_stray_semaphore(Program& program, const Marker& marker, uint64_t offset, uint64_t page, ir::Site& site) {
  const target::Section* init = program.file().section(".init");
  for (const target::Segment& segment : program.file().segments()) {
    if (segment.type != PT_LOAD || (segment.flags & PF_W) == 0 || offset / page < segment.file_offset / page ||
        offset / page > (segment.file_offset + segment.file_size - 1) / page)
      continue;
    const auto distance = static_cast<int64_t>(segment.address - segment.file_offset + offset - marker.semaphore);
    if (distance == 0 || !init) return;
    Waypoint start{.kind = STP_WAYPOINT_INIT, .address = init->address};
    start.operand.displacement = static_cast<int64_t>(marker.semaphore - init->address);
    std::get<ir::UprobeSite>(site.details).stray_semaphore = distance;
    program.call_planner().describe({.entry = marker.address, .waypoints = {start}}, site);
    return;
  }
}

std::unique_ptr<DerivedProbe> probe_on(const ProbedFile& probed, const Marker& marker, const Request& request,
                                       Targets& targets) {
  const target::ElfFile& file = probed.file->file();
  // A breakpoint anywhere but on the marker's own nop could split an instruction.
  const target::CodePart* part = probed.file->call_planner().map().part_at(marker.address);
  if (!target::instruction_set_of(file.architecture()).starts_with_nop(file.bytes_at(marker.address)) ||
      (part && !part->code.starts_instruction[marker.address - part->code.start]))
    throw file.damaged(fmt::format("the marker '{}' is not where its note says", marker.name));
  const std::string provider = request.has("provider") ? "provider(" + c_quote(marker.provider) + ")." : "";
  ir::Site site = uprobe_site(probed, marker.address, fmt::format("{}mark({})", provider, c_quote(marker.name)), false);
  site.label = marker.name;
  site.group = marker.provider;
  if (marker.semaphore != 0) {
    const std::optional<uint64_t> offset = file.file_offset_of(marker.semaphore);
    if (!offset) throw file.damaged(fmt::format("the semaphore of the marker '{}' is not in the file", marker.name));
    std::get<ir::UprobeSite>(site.details).semaphore_offset = *offset;
    follow_stray_semaphore(*probed.file, marker, *offset, page_bytes(file, targets), site);
  }
  return std::make_unique<MarkProbe>(std::move(site), *probed.file, marker, targets.diagnostics());
}

Error no_marker(const Request& request, const std::vector<ProbedFile>& files) {
  const std::string wanted = request.text("mark").value_or("");
  NearNames near(wanted);
  std::set<std::string> names;
  std::string hint;
  for (const ProbedFile& probed : files) {
    for (const Marker& marker : target::markers_in(probed.file->file())) {
      near.consider(*names.insert(marker.name).first);
      if (name_matches(wanted, marker.name)) hint = fmt::format("its provider is '{}'", marker.provider);
    }
  }
  if (hint.empty() && names.empty()) hint = "it has no markers; if a library has them, add .library(\"NAME\")";
  if (hint.empty()) {
    hint = near.hint(names.size() > max_markers_listed ? "stap -L with mark(\"*\") lists them"
                                                       : "it has " + join({names.begin(), names.end()}, ", "));
  }
  return {"no-match",
          fmt::format("no match for {} among the markers of {}", request.point(),
                      files.size() == 1 ? files[0].file->description() : count_of(files.size(), "file")),
          hint};
}

DerivedProbes resolve(const Request& request, Targets& targets) {
  const std::vector<ProbedFile> files = files_of(request, targets);
  const std::string name = request.text("mark").value_or("");
  const std::string provider = request.text("provider").value_or("*");
  DerivedProbes probes;
  std::vector<Error> failures;
  for (const ProbedFile& probed : files) {
    for (const Marker& marker : target::markers_in(probed.file->file())) {
      if (!name_matches(name, marker.name) || !name_matches(provider, marker.provider)) continue;
      try {
        probes.push_back(probe_on(probed, marker, request, targets));
      } catch (const Error& error) {
        failures.push_back(error);
      }
    }
  }
  if (!failures.empty()) {
    if (probes.empty()) throw Error(failures.front());
    targets.diagnostics().warning({.tag = "damaged-file",
                                   .message = fmt::format("{} leaves out {}: {}", request.point(),
                                                          count_of(failures.size(), "marker"), failures.front().what()),
                                   .where = request.where});
  }
  if (probes.empty()) throw no_marker(request, files);
  return probes;
}

}  // namespace

void add_mark_probes(PatternTree& tree) {
  for (const char* process : process_prefixes) {
    for (const char* library : {"", ".library(string)"}) {
      for (const char* provider : {"", ".provider(string)"})
        tree.add(fmt::format("{}{}{}.mark(string)", process, library, provider), resolve);
    }
  }
}

}  // namespace spile::probes
