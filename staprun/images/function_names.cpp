#include "staprun/images/function_names.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>

#include "abi/control.h"
#include "abi/stack_records.h"
#include "elf/debuginfod.hpp"
#include "staprun/load/control_channel.hpp"

namespace spile::staprun {
namespace {

/// Past this, a file is read only once a printed stack has a frame in it.
constexpr size_t most_bytes_kept = size_t{512} << 20;

constexpr const char* python_image = "[python]";

/// They are empty if `path` no longer leads to the file of that key.
ImageTables read_tables(uint64_t key, const std::string& path, const TableNeeds& needs,
                        const FunctionNames::Identify& identify) {
  ImageTables tables(path);
  const FileDescriptor file(is_regular_file(path) ? open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1);
  try {
    if (key == STP_VDSO_KEY) tables.add(target::ElfFile(own_vdso(), path), needs, target::cached_debug_file);
    if (file && identify(file.get()) == key) tables.add(target::ElfFile(path), needs, target::cached_debug_file);
  } catch (const Error&) {
    // Its frames lack what could not be read.
  }
  return tables;
}

}  // namespace

Frame Frame::of_python(const std::string& function, const std::string& file, uint32_t line) {
  return {.name = fmt::format("{} ({}:{})", function, file, line), .image = python_image, .source = file, .line = line};
}

std::string_view Frame::function() const {
  const size_t suffix = image == python_image ? fmt::formatted_size(" ({}:{})", source, line) : 0;
  return std::string_view(name).substr(0, name.size() - suffix);
}

void FunctionNames::store(uint64_t key, File file) {
  const std::lock_guard lock(mutex_);
  bytes_ += file.bytes() - files_[key].bytes();
  files_[key] = std::move(file);
}

void FunctionNames::keep(uint64_t key, const ImageTables& tables) {
  if (const std::lock_guard lock(mutex_); key == 0 || bytes_ > most_bytes_kept) return;
  store(key, {tables.symbols, tables.text, tables.build_id});
}

void FunctionNames::look_for(uint64_t key, const std::string& path, const Identify& identify) {
  if (const std::lock_guard lock(mutex_); path.empty() || files_.contains(key)) return;
  ImageTables tables = read_tables(key, path, {.symbols = true}, identify);
  const std::lock_guard lock(mutex_);
  const auto [entry, is_new] =
      files_.try_emplace(key, File{std::move(tables.symbols), std::move(tables.text), std::move(tables.build_id)});
  if (is_new) bytes_ += entry->second.bytes();
}

std::string FunctionNames::name_at(uint64_t key, uint64_t offset) const {
  const std::lock_guard lock(mutex_);
  const auto file = files_.find(key);
  if (file == files_.end()) return {};
  const std::vector<stp_symbol_row>& symbols = file->second.symbols;
  const auto after =
      std::ranges::upper_bound(symbols, offset, {}, [](const stp_symbol_row& row) { return uint64_t{row.place}; });
  if (after == symbols.begin() || offset - after[-1].place >= after[-1].size) return {};
  return file->second.text.c_str() + after[-1].name;
}

Frame FunctionNames::frame_at(uint64_t key, uint64_t offset, const Identify& identify) {
  Frame frame{name_at(key, offset)};
  {
    const std::lock_guard lock(mutex_);
    const auto file = files_.find(key);
    if (file == files_.end()) return frame;
    const std::string& text = file->second.text;
    frame.image = text.substr(0, text.find('\0'));
    frame.build_id = file->second.build_id;
    frame.offset = offset;
  }
  auto tables = lines_.find(key);
  if (tables == lines_.end())
    tables = lines_.emplace(key, read_tables(key, frame.image, {.lines = true}, identify)).first;
  const std::vector<stp_line_row>& lines = tables->second.lines;
  const auto after =
      std::ranges::upper_bound(lines, offset, {}, [](const stp_line_row& row) { return uint64_t{row.place}; });
  if (after == lines.begin() || after[-1].line == 0) return frame;
  frame.line = after[-1].line;
  frame.source = tables->second.text.c_str() + after[-1].file_name;
  return frame;
}

uint64_t key_in_module(int control, int descriptor) {
  uint64_t key = 0;
  const stp_identify_image_message question{reinterpret_cast<uintptr_t>(&key), descriptor};
  return ControlChannel(control).send(STP_IDENTIFY_IMAGE, bytes_of(question)) ? key : 0;
}

uint64_t key_in_program(int descriptor) {
  struct stat status {};
  return fstat(descriptor, &status) == 0 ? STP_KEY_OF_STATUS(status) : 0;
}

}  // namespace spile::staprun
