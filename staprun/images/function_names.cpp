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

/// Each holds some descriptors, and its unpacked DWARF.
constexpr size_t most_open_sources = 64;

/// Null if `path` no longer leads to the file of that key.
std::unique_ptr<target::ElfFile> open_image(uint64_t key, const std::string& path,
                                            const FunctionNames::Identify& identify) {
  if (key == STP_VDSO_KEY) return std::make_unique<target::ElfFile>(own_vdso(), path);
  const FileDescriptor file(is_regular_file(path) ? open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1);
  return file && identify(file.get()) == key ? std::make_unique<target::ElfFile>(path) : nullptr;
}

ImageTables read_symbols(uint64_t key, const std::string& path, const FunctionNames::Identify& identify) {
  ImageTables tables(path);
  try {
    if (const auto file = open_image(key, path, identify))
      tables.add(*file, {.symbols = true}, target::cached_debug_file);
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
  const size_t suffix = image == python_image ? fmt::format(" ({}:{})", source, line).size() : 0;
  return std::string_view(name).substr(0, name.size() - suffix);
}

void FunctionNames::store(uint64_t key, File file) {
  const std::lock_guard lock(mutex_);
  bytes_ += file.bytes() - files_[key].bytes();
  files_[key] = std::move(file);
}

void FunctionNames::keep(uint64_t key, const ImageTables& tables) {
  if (const std::lock_guard lock(mutex_); key == 0 || bytes_ > most_bytes_kept) return;
  store(key, {tables.symbols, tables.text, tables.build_id, tables.text_delta});
}

void FunctionNames::look_for(uint64_t key, const std::string& path, const Identify& identify) {
  if (const std::lock_guard lock(mutex_); path.empty() || files_.contains(key)) return;
  ImageTables tables = read_symbols(key, path, identify);
  const std::lock_guard lock(mutex_);
  const auto [entry, is_new] = files_.try_emplace(
      key, File{std::move(tables.symbols), std::move(tables.text), std::move(tables.build_id), tables.text_delta});
  if (is_new) bytes_ += entry->second.bytes();
}

std::string FunctionNames::File::name_at(uint64_t offset) const {
  const auto after =
      std::ranges::upper_bound(symbols, offset, {}, [](const stp_symbol_row& row) { return uint64_t{row.place}; });
  if (after != symbols.begin()) {
    const stp_symbol_row& row = after[-1];
    if ((row.size == 0 || offset - row.place < row.size) && text[row.name] != '\0') return text.c_str() + row.name;
  }
  // Nothing says where this function starts.
  return text_delta ? name_by_address(text.substr(0, text.find('\0')), offset + *text_delta) : "";
}

Frame FunctionNames::function_at(uint64_t key, uint64_t offset) const {
  const std::lock_guard lock(mutex_);
  const auto entry = files_.find(key);
  if (entry == files_.end()) return {};
  const File& file = entry->second;
  return {.name = file.name_at(offset),
          .image = file.text.substr(0, file.text.find('\0')),
          .build_id = file.build_id,
          .offset = offset};
}

SourcePlaces* FunctionNames::sources_of(uint64_t key, const std::string& path, const Identify& identify) {
  if (path.empty() || without_sources_.contains(key)) return nullptr;
  const auto known = std::ranges::find_if(sources_, [&](const auto& entry) { return entry.first == key; });
  if (known != sources_.end()) {
    sources_.splice(sources_.begin(), sources_, known);
    return known->second.get();
  }
  std::unique_ptr<target::ElfFile> file = open_image(key, path, identify);
  std::unique_ptr<SourcePlaces> sources = file ? SourcePlaces::of(std::move(file)) : nullptr;
  if (!sources) {
    without_sources_.insert(key);
    return nullptr;
  }
  if (sources_.size() == most_open_sources) sources_.pop_back();
  return sources_.emplace_front(key, std::move(sources)).second.get();
}

std::vector<Frame> FunctionNames::frames_at(uint64_t key, uint64_t offset, const Identify& identify,
                                            bool wants_places) {
  const Frame function = function_at(key, offset);
  std::vector<SourcePlace> places;
  try {
    if (SourcePlaces* sources = sources_of(key, function.image, identify)) places = sources->at(offset, wants_places);
  } catch (const Error&) {
    without_sources_.insert(key);
  }
  if (places.empty()) places.emplace_back();
  places.back().function = function.name;
  std::vector<Frame> frames;
  for (const SourcePlace& place : places) {
    frames.push_back(wants_places ? Frame{place.function, function.image, function.build_id, place.file,
                                          function.offset, place.line, &place != &places.back()}
                                  : Frame{place.function});
  }
  return frames;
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
