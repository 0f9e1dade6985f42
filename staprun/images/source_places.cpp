#include "staprun/images/source_places.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>

#include "elf/debug_file.hpp"
#include "elf/debuginfod.hpp"

namespace spile::staprun {
namespace {

/// Whether the part that dwz moved out is there, if any was.
bool complete_dwarf(const target::ElfFile& file) {
  try {
    target::attach_shared_dwarf(file, "", target::cached_debug_file);
    return true;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

std::unique_ptr<SourcePlaces> SourcePlaces::of(std::unique_ptr<target::ElfFile> file) {
  auto places = std::make_unique<SourcePlaces>();
  places->go_ = target::GoTable::of(*file);
  if (!file->has_dwarf()) places->debug_file_ = target::find_debug_file(*file, "", target::cached_debug_file);
  places->file_ = std::move(file);
  if (!places->go_ && !places->debug_file_ && !places->file_->has_dwarf()) return nullptr;
  for (const target::ElfFile* part : {places->file_.get(), places->debug_file_.get()}) {
    if (!part) continue;
    FileDescriptor descriptor(open(part->path().c_str(), O_PATH | O_CLOEXEC));
    struct stat status {};
    if (fstat(descriptor.get(), &status) == 0) places->mapped_.emplace_back(std::move(descriptor), status.st_size);
  }
  return places;
}

/// As by a `cp` over it. To read what is no longer there would raise SIGBUS.
bool SourcePlaces::is_cut_short() const {
  return std::ranges::any_of(mapped_, [](const auto& part) {
    struct stat status {};
    return fstat(part.first.get(), &status) != 0 || static_cast<size_t>(status.st_size) != part.second;
  });
}

std::vector<SourcePlace> SourcePlaces::at(uint64_t offset, bool wants_lines) {
  const std::optional<uint64_t> address = file_->address_of_file_offset(offset);
  if (!address || is_cut_short()) return {};
  std::vector<SourcePlace> places;
  if (go_) {
    for (const target::GoTable::Place& place : go_->places_at(*address))
      places.push_back({std::string(place.function), std::string(place.file), place.line});
  }
  const target::ElfFile& described = debug_file_ ? *debug_file_ : *file_;
  if (!places.empty() || !described.has_dwarf()) return places;
  if (!dwarf_) dwarf_.emplace(described.dwarf(), complete_dwarf(described));
  return dwarf_->places_at(*address, wants_lines);
}

}  // namespace spile::staprun
