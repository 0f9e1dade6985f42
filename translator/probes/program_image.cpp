#include "probes/program_image.hpp"

#include <elf.h>
#include <fmt/core.h>
#include <zlib.h>

#include <algorithm>

#include "elf/debug_file.hpp"
#include "elf/debuginfod.hpp"
#include "elf/dynamic_linking.hpp"
#include "target/packages.hpp"

namespace spile::probes {
namespace {

ir::Node add(ir::Node left, ir::Node right) {
  return ir::binary(BinaryOperator::add, std::move(left), std::move(right));
}

int64_t negated(int64_t value) {
  return static_cast<int64_t>(-static_cast<uint64_t>(value));
}

/// The code and data, by section where there are sections: `strip` rewrites the headers and the gaps between.
std::vector<ir::Anchor::FilePart> loaded_parts(const target::ElfFile& file) {
  std::vector<ir::Anchor::FilePart> parts;
  const auto add_part = [&](uint64_t offset, uint64_t size) {
    const std::string_view bytes = file.image().substr(std::min<uint64_t>(offset, file.image().size()), size);
    const auto crc = static_cast<uint32_t>(crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size()));
    if (!bytes.empty()) parts.push_back({offset, bytes.size(), crc});
  };
  for (const target::Section& section : file.sections()) {
    if (section.is_allocated() && section.type == SHT_PROGBITS) add_part(section.file_offset, section.size);
  }
  if (!parts.empty()) return parts;
  for (const target::Segment& segment : file.segments()) {
    if (segment.type == PT_LOAD) add_part(segment.file_offset, segment.file_size);
  }
  return parts;
}

}  // namespace

Program::Program(ProgramPath path, const target::Workspace& workspace)
    : Image(workspace), path_(std::move(path)), file_(path_.here) {
  if (!file_.segment(PT_LOAD)) {
    throw Error("not-a-program", fmt::format("'{}' is not a program or a shared library", path_.here),
                "link it first; or, if it is a kernel module, probe it with module(\"PATH\")");
  }
  for (const target::Segment& segment : file_.segments()) {
    const size_t size = file_.image().size();
    if (segment.type == PT_LOAD && (segment.file_offset > size || segment.file_size > size - segment.file_offset)) {
      throw file_.damaged("it is cut short");
    }
  }
  anchor_ =
      std::make_shared<const ir::Anchor>(ir::Anchor{.kind = ir::Anchor::Kind::program,
                                                    .image = path_.there,
                                                    .build_id = file_.build_id(),
                                                    .build_id_offset = static_cast<int64_t>(file_.build_id_offset()),
                                                    .text_delta = file_.text_delta(),
                                                    .parts = loaded_parts(file_)});
}

std::string Program::dwarf_advice() const {
  if (has_supplementary_dwarf_) return "libdw cannot read what 'dwz -5' makes (.debug_sup); run dwz without -5";
  return fmt::format("build it with -g, {}{}", target::how_to_install_debug_package(path_.root),
                     target::debug_server_advice());
}

const target::ElfFile* Program::file_with_dwarf() {
  if (!file_.has_dwarf() && !debug_file_) {
    debug_file_ = target::find_debug_file(file_, path_.root);
    // Those of a --sysroot may have their debug files outside it.
    if (!*debug_file_ && !path_.root.empty() && !path_.root.starts_with("/proc/"))
      debug_file_ = target::find_debug_file(file_.build_id(), {}, "");
  }
  const target::ElfFile* file = file_.has_dwarf() ? &file_ : debug_file_->get();
  has_supplementary_dwarf_ = file && file->section(".debug_sup");
  if (has_supplementary_dwarf_) return nullptr;
  if (file) target::attach_shared_dwarf(*file, path_.root);
  return file;
}

const target::SymbolTable& Program::symbols() {
  if (symbols_) return *symbols_;
  std::vector<target::Symbol> all = file_.symbols();
  if (const target::ElfFile* debug = file_with_dwarf(); debug && debug != &file_) {
    const std::vector<target::Symbol> more = debug->symbols();
    all.insert(all.end(), more.begin(), more.end());
  }
  return symbols_.emplace(std::move(all));
}

CallPlanner& Program::call_planner() {
  return call_planner_ ? *call_planner_ : call_planner_.emplace(file_, symbols());
}

ir::Node Program::address_of(uint64_t address) {
  const auto offset = static_cast<int64_t>(address);
  return ir::plus(ir::anchor_address(anchor_), offset);
}

ir::Node Program::thread_pointer() const {
  return ir::call_native("__thread_pointer", ir::Type::number);
}

ir::Node Program::load_word(ir::Node address, bool is_signed) const {
  return ir::load(ir::Space::user, std::move(address), static_cast<int>(abi().word_bytes), is_signed);
}

/// glibc's table has two words for each library.
ir::Node Program::block_of_library(ir::Node number) const {
  ir::Node table = load_word(ir::plus(thread_pointer(), abi().thread_table_offset));
  ir::Node stride = ir::number(static_cast<int64_t>(2 * abi().word_bytes));
  return load_word(add(std::move(table), ir::binary(BinaryOperator::multiply, std::move(number), std::move(stride))));
}

/// The argument is a distance from the thread pointer or, for a library that the loader found no room for beside
/// that, the address of the library's number. The function tells which.
ir::Node Program::block_by_descriptor(const ir::Node& descriptor, int64_t offset) const {
  const std::optional<uint32_t> plain_code = abi().plain_descriptor_code;
  if (!plain_code) throw debuginfo::Unavailable{"is thread-local, and its library does not record where"};
  const auto has_plain_code_at = [&](int64_t at) {
    ir::Node code = ir::load(ir::Space::user, ir::plus(load_word(descriptor), at), sizeof(uint32_t), false);
    return ir::binary(BinaryOperator::equal, std::move(code), ir::number(*plain_code));
  };
  const ir::Node argument = load_word(ir::plus(descriptor, static_cast<int64_t>(abi().word_bytes)));
  return ir::select(ir::binary(BinaryOperator::logical_or, has_plain_code_at(0), has_plain_code_at(sizeof(uint32_t))),
                    ir::plus(add(thread_pointer(), argument), negated(offset)), block_of_library(load_word(argument)));
}

ir::Node Program::thread_local_block() {
  const target::Segment* block = file_.segment(PT_TLS);
  if (block && !target::is_shared_library(file_)) {
    const uint64_t alignment = std::max<uint64_t>(block->alignment, 1);
    const std::optional<uint64_t> header = abi().thread_header_bytes;
    const auto distance =
        static_cast<int64_t>((header.value_or(block->memory_size) + alignment - 1) / alignment * alignment);
    return ir::plus(thread_pointer(), header ? distance : negated(distance));
  }
  using Kind = target::ThreadLocalSlot::Kind;
  const std::optional<target::ThreadLocalSlot> slot = target::thread_local_slot(file_);
  if (!slot) throw debuginfo::Unavailable{"is thread-local, and its library does not record where"};
  ir::Node address = address_of(slot->address);
  if (slot->kind == Kind::descriptor) return block_by_descriptor(address, slot->offset);
  if (slot->kind == Kind::number) return block_of_library(load_word(std::move(address)));
  return ir::plus(add(thread_pointer(), load_word(std::move(address), true)), negated(slot->offset));
}

ir::Node Program::address_of_thread_local(ir::Node offset) {
  // In split DWARF, gcc gives the address in the block's template in place of the offset.
  const target::Segment* block = file_.segment(PT_TLS);
  const auto given = static_cast<uint64_t>(offset.number);
  if (block && offset.op == ir::Op::number && given >= block->memory_size &&
      given - block->address < block->memory_size) {
    offset = ir::number(static_cast<int64_t>(given - block->address));
  }
  return add(thread_local_block(), std::move(offset));
}

std::optional<debuginfo::Variable> Program::find_global(const std::string& name, const std::string& file,
                                                        const debuginfo::Instance* near) {
  // C fixes the type of errno, so @errno needs no debug information for the C library.
  const std::optional<target::Symbol> symbol = name == "errno" ? symbols().find(name) : std::nullopt;
  if (!symbol || symbol->kind != target::SymbolKind::thread_local_object) return Image::find_global(name, file, near);
  const auto address = [this, offset = static_cast<int64_t>(symbol->address)] {
    return address_of_thread_local(ir::number(offset));
  };
  return debuginfo::variable_in_memory(name, debuginfo::integer_type(sizeof(int), true), space(), address);
}

std::optional<Refusal> Program::refusal(uint64_t address, bool /*is_return*/) {
  const target::Section* section = file_.section_at(address);
  if (!file_.file_offset_of(address) || (section && !section->is_code()))
    return Refusal{"is not in the file's code", true};
  return std::nullopt;
}

std::string Program::look_elsewhere(const std::string& function) {
  for (const std::string& library : target::needed_libraries(file_, path_.root)) {
    const target::ElfFile file(target::real_path_under(path_.root, library));
    const std::vector<target::Symbol> defined = file.symbols();
    if (std::any_of(defined.begin(), defined.end(),
                    [&](const target::Symbol& symbol) { return glob_match(function, std::string(symbol.name)); })) {
      return fmt::format("it is in a library; add .library({}) before .function", c_quote(base_name(library)));
    }
  }
  return {};
}

}  // namespace spile::probes
