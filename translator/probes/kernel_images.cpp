#include "probes/kernel_images.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "debuginfo/line_table.hpp"
#include "elf/debuginfod.hpp"
#include "elf/flat_table.hpp"
#include "target/packages.hpp"

namespace spile::probes {
namespace {

using debuginfo::Unavailable;
using target::Symbol;
using target::SymbolKind;

constexpr size_t max_modules_suggested = 3;

/// Stubs that the kernel patches or jumps into, which are not functions.
bool is_thunk(std::string_view name) {
  constexpr std::array prefixes = {
      "__pfx_", "__cfi_",    "__SCT__",          "__x86_indirect_",   "__x86_return_thunk",
      "srso_",  "retbleed_", "its_return_thunk", "entry_untrain_ret", "call_depth_return_thunk"};
  return std::any_of(prefixes.begin(), prefixes.end(), [&](const char* prefix) { return name.starts_with(prefix); });
}

/// A return probe on one of these would never fire, or would fire on another task's stack.
bool has_no_usable_return(std::string_view name) {
  constexpr std::array names = {"do_exit",
                                "do_group_exit",
                                "do_task_dead",
                                "make_task_dead",
                                "kthread_exit",
                                "kthread_complete_and_exit",
                                "__module_put_and_kthread_exit",
                                "panic",
                                "__x64_sys_exit",
                                "__x64_sys_exit_group",
                                "__ia32_sys_exit",
                                "__ia32_sys_exit_group",
                                "__arm64_sys_exit",
                                "__arm64_sys_exit_group",
                                "cpu_switch_to",
                                "__switch_to",
                                "__switch_to_asm",
                                "ret_from_fork",
                                "ret_from_fork_asm"};
  return std::find(names.begin(), names.end(), name) != names.end();
}

bool is_placed(const Symbol& symbol) {
  return symbol.kind == SymbolKind::function || symbol.kind == SymbolKind::object;
}

std::string name_of_module(const target::ElfFile& file) {
  for (const std::string& field : split(file.contents(".modinfo"), std::string_view("\0", 1))) {
    if (field.starts_with("name=")) return field.substr(field.find('=') + 1);
  }
  return target::module_name_of(file.path());
}

}  // namespace

ir::Node KernelSpaceImage::address_of(uint64_t address) {
  Position position = position_of(address);
  return ir::plus(ir::anchor_address(std::move(position.anchor)), position.offset);
}

bool KernelSpaceImage::is_exported(const Symbol& symbol) {
  return symbol.is_global && symbols().find("__ksymtab_" + std::string(symbol.name));
}

bool KernelSpaceImage::add_line_tables(std::vector<ir::LineTable>& tables) {
  const target::ElfFile* file = file_with_dwarf();
  if (!file) return false;
  for (const Region& code : lasting_code()) {
    const Blob bytes =
        derive(*file, fmt::format("{}-{:x}", debuginfo::line_table_format, code.start), "reading the source lines",
               [&] { return debuginfo::build_line_table(*file, code.start, code.end); });
    ir::LineTable table = debuginfo::read_line_table(bytes.bytes());
    if (table.rows.empty()) continue;
    try {
      const Position position = position_of(code.start);
      table.anchor = position.anchor;
      table.offset = position.offset;
      tables.push_back(std::move(table));
    } catch (const Unavailable&) {
      // A section with no symbol of its own cannot be found at run time, so its addresses have no lines.
    }
  }
  return true;
}

Kernel::Kernel(const target::KernelFiles& files, const target::Workspace& workspace)
    : KernelSpaceImage(workspace), workspace_(workspace), contents_(files, workspace) {
  anchor_ = std::make_shared<const ir::Anchor>(
      ir::Anchor{.kind = ir::Anchor::Kind::kernel,
                 .image = "kernel",
                 .symbol = "_stext",
                 .build_id = contents_.build_id_offset() == 0 ? "" : contents_.build_id(),
                 .build_id_offset = contents_.build_id_offset()});
  text_ = {address_of_symbol("_stext"), address_of_symbol("_etext"), "text"};
  for (const char* name : abi().unprobeable_texts) {
    forbidden_.push_back({address_of_symbol(fmt::format("__{}_text_start", name)),
                          address_of_symbol(fmt::format("__{}_text_end", name)), name});
  }
}

uint64_t Kernel::address_of_symbol(const std::string& name) {
  return contents_.symbols().find(name).value_or(Symbol()).address;
}

const target::ModulePaths& Kernel::module_paths() {
  if (!module_paths_) module_paths_ = target::installed_modules(files());
  return *module_paths_;
}

const target::ModuleCatalogue& Kernel::module_catalogue() {
  if (!module_catalogue_) module_catalogue_.emplace(files(), workspace_);
  return *module_catalogue_;
}

std::string Kernel::dwarf_advice() const {
  return target::how_to_install(target::Need::kernel_debug_file, files()) + target::debug_server_advice();
}

const debuginfo::Btf* Kernel::btf() {
  if (!btf_) {
    const Blob bytes = contents_.btf();
    btf_ = bytes.bytes().empty() ? nullptr
                                 : std::make_unique<debuginfo::Btf>(bytes.bytes(), nullptr, *this, description());
  }
  return btf_->get();
}

const target::ElfFile* Kernel::file_with_dwarf() {
  if (!debug_file_) debug_file_ = contents_.find_debug_file();
  return debug_file_.get();
}

bool Kernel::is_per_cpu(uint64_t address) {
  return address >= address_of_symbol("__per_cpu_start") && address < address_of_symbol("__per_cpu_end");
}

KernelSpaceImage::Position Kernel::position_of(uint64_t address) {
  return {anchor_, static_cast<int64_t>(address - text_.start)};
}

ir::Node Kernel::address_of(uint64_t address) {
  // Per-CPU offsets that count from 0 do not move with the kernel.
  if (address < text_.start && is_per_cpu(address)) return ir::number(static_cast<int64_t>(address));
  return KernelSpaceImage::address_of(address);
}

ir::Node Kernel::address_of_variable(uint64_t address) {
  const uint64_t offsets = address_of_symbol("__per_cpu_offset");
  if (!is_per_cpu(address) || offsets == 0) return address_of(address);
  ir::Node slot =
      ir::binary(BinaryOperator::multiply, ir::call_native("cpu", ir::Type::number), ir::number(debuginfo::word_bytes));
  ir::Node base = ir::load(space(), ir::binary(BinaryOperator::add, address_of(offsets), std::move(slot)),
                           debuginfo::word_bytes, false);
  return ir::binary(BinaryOperator::add, std::move(base), address_of(address));
}

ir::Node Kernel::address_of_thread_local(ir::Node /*offset*/) {
  throw Unavailable{"is thread-local, which the kernel does not support"};
}

std::optional<Refusal> Kernel::refusal(uint64_t address, bool is_return) {
  if (address < text_.start || address >= text_.end)
    return Refusal{"is start-up code, which the kernel frees after booting", true};
  const std::optional<Symbol> function = symbols().function_containing(address);
  if (!function || is_thunk(function->name)) return Refusal{"is not code that the kernel calls", true};
  for (const Region& region : forbidden_) {
    if (address >= region.start && address < region.end)
      return Refusal{fmt::format("is refused by the kernel: it lies in its {} text", region.name)};
  }
  if (contents_.is_marked_unprobeable(function->address))
    return Refusal{"is refused by the kernel, whose own probe handling needs it"};
  if (is_return && has_no_usable_return(function->name)) return Refusal{"never returns to its caller", true};
  return std::nullopt;
}

std::string Kernel::look_elsewhere(const std::string& function) {
  std::vector<std::string> modules = module_catalogue().modules_with_function(function);
  if (modules.empty()) return {};
  const std::string example = fmt::format("module({}).function({})", c_quote(modules[0]), c_quote(function));
  if (modules.size() > max_modules_suggested)
    return fmt::format("{} modules have it; probe, for instance, {}", modules.size(), example);
  return fmt::format("it is in module {}; probe {}", join(modules, " and in "), example);
}

Module::Module(const std::string& path, std::string given, Kernel& kernel, const target::Workspace& workspace)
    : KernelSpaceImage(workspace),
      kernel_(kernel),
      given_(std::move(given)),
      file_(path),
      name_(name_of_module(file_)),
      symbols_(file_.symbols()) {
  if (!file_.is_relocatable()) {
    throw Error("not-a-module", fmt::format("'{}' is not a kernel module", path),
                "probe a program with process(\"PATH\")");
  }
  require_kernel_for(file_, kernel.architecture());
}

std::string Module::dwarf_advice() const {
  return contains(given_, "/") ? "build the module with -g, and do not strip it" : kernel_.dwarf_advice();
}

const debuginfo::Btf* Module::btf() {
  if (btf_) return btf_->get();
  // A module that was built apart from its kernel brings the part of the base that it needs.
  if (const std::string_view base = file_.contents(".BTF.base"); !base.empty()) {
    distilled_base_ = std::make_unique<debuginfo::Btf>(base, nullptr, *this, description());
  }
  const std::string_view bytes = file_.contents(".BTF");
  const debuginfo::Btf* base = distilled_base_ || bytes.empty() ? distilled_base_.get() : kernel_.btf();
  btf_ = base ? std::make_unique<debuginfo::Btf>(bytes, base, *this, description()) : nullptr;
  return btf_->get();
}

const target::ElfFile* Module::file_with_dwarf() {
  if (file_.has_dwarf()) return &file_;
  if (!debug_file_) debug_file_ = target::find_module_debug_file(kernel_.files(), file_);
  return debug_file_.get();
}

std::vector<KernelSpaceImage::Region> Module::lasting_code() const {
  std::vector<Region> regions;
  for (const target::Section& section : file_.sections()) {
    if (section.is_code() && section.size > 0 && !section.name.starts_with(".init"))
      regions.push_back({section.address, section.address + section.size, section.name.c_str()});
  }
  return regions;
}

Module::SectionAnchor Module::anchor_of(const target::Section& section) const {
  std::vector<Symbol> placed = file_.symbols();
  std::erase_if(placed, [&](const Symbol& symbol) {
    return !is_placed(symbol) || symbol.address - section.address > section.size;
  });
  const auto origin = std::find_if(placed.begin(), placed.end(),
                                   [&](const Symbol& symbol) { return symbols_.named(symbol.name).size() == 1; });
  if (origin == placed.end())
    throw Unavailable{fmt::format("lies in the module's {}, which has no symbol to find it by", section.name)};
  ir::Anchor anchor{.kind = ir::Anchor::Kind::module,
                    .image = name_,
                    .symbol = std::string(origin->name),
                    .is_in_init = section.name.starts_with(".init"),
                    .build_id = file_.build_id()};
  if (!section.is_code()) {
    anchor.data_section = section.name;
    anchor.offset_in_section = static_cast<int64_t>(origin->address - section.address);
  }
  constexpr uint64_t offset_weight = 31;
  for (const Symbol& symbol : placed)
    anchor.layout_checksum += (symbol.address - origin->address) * offset_weight + symbol.size;
  return {std::make_shared<const ir::Anchor>(std::move(anchor)), origin->address};
}

KernelSpaceImage::Position Module::position_of(uint64_t address) {
  const target::Section* section = file_.section_at(address);
  if (!section) throw Unavailable{"lies outside the module"};
  if (contains(section->name, "percpu")) throw Unavailable{"is a module's per-CPU variable, which cannot be located"};
  auto known = anchors_.find(section->index);
  if (known == anchors_.end()) known = anchors_.emplace(section->index, anchor_of(*section)).first;
  return {known->second.anchor, static_cast<int64_t>(address - known->second.address)};
}

debuginfo::TypePtr Module::find_type(const debuginfo::TypeName& name) {
  // Its BTF leaves out just what the kernel's has, so with that its DWARF could add nothing.
  debuginfo::TypePtr type = btf() ? btf()->find_type(name) : Image::find_type(name);
  return type ? type : kernel_.find_type(name);
}

std::optional<debuginfo::Variable> Module::find_global(const std::string& name, const std::string& file,
                                                       const debuginfo::Instance* near) {
  std::optional<debuginfo::Variable> own = Image::find_global(name, file, near);
  if (own && (symbols_.find(name) || own->locate().why_missing().empty())) return own;
  if (!kernel_.symbols().find(name).value_or(Symbol()).is_global) return own;
  return kernel_.find_global(name, "", nullptr);
}

std::optional<debuginfo::Constant> Module::find_constant(const std::string& name) {
  std::optional<debuginfo::Constant> own = Image::find_constant(name);
  return own ? own : kernel_.find_constant(name);
}

std::optional<Refusal> Module::refusal(uint64_t address, bool /*is_return*/) {
  const target::Section* section = file_.section_at(address);
  const std::optional<Symbol> function = symbols_.function_containing(address);
  if (!section || !function || is_thunk(function->name)) return Refusal{"is not code that the kernel calls", true};
  const std::string_view marked = file_.contents("_kprobe_blacklist");
  bool is_marked = section->name == ".kprobes.text" || section->name == ".noinstr.text";
  for (size_t at = 0; at < marked.size(); at += sizeof(uint64_t))
    is_marked = is_marked || target::record_at<uint64_t>(marked, at) == function->address;
  if (is_marked) return Refusal{"is refused by the kernel: its module marks it as unsafe to probe"};
  return std::nullopt;
}

std::string Module::look_elsewhere(const std::string& function) {
  if (kernel_.symbols().matching(function).empty()) return kernel_.look_elsewhere(function);
  return fmt::format("it is in the kernel itself; probe kernel.function({})", c_quote(function));
}

uint64_t Module::address_from_script(uint64_t number) {
  const target::Section* text = file_.section(".text");
  return text ? text->address + number : number;
}

}  // namespace spile::probes
