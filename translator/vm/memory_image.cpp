#include "vm/memory_image.hpp"

#include <lz4.h>
#include <unistd.h>

#include <array>
#include <cstdint>
#include <cstring>

#include "base/diagnostics.hpp"

namespace spile::vm {
namespace {

constexpr size_t page_bytes = 4096;
/// Small enough to stay in the processor's cache between unpacking and writing.
constexpr size_t max_run_bytes = 64 * page_bytes;

/// Comes before each compressed run of pages.
struct RunHeader {
  int64_t offset;
  int64_t packed_bytes;
};

void append_run(std::string& image, off_t offset, std::string_view run) {
  if (run.empty()) return;
  std::string packed(LZ4_COMPRESSBOUND(run.size()), '\0');
  const RunHeader header{offset, LZ4_compress_default(run.data(), packed.data(), static_cast<int>(run.size()),
                                                      static_cast<int>(packed.size()))};
  image.append(reinterpret_cast<const char*>(&header), sizeof header).append(packed, 0, header.packed_bytes);
}

}  // namespace

std::string save_memory(int file) {
  std::string image;
  std::string run;
  off_t start = 0;
  std::array<char, page_bytes> page;
  for (off_t offset = 0; (offset = lseek(file, offset, SEEK_DATA)) >= 0; offset += page_bytes) {
    if (pread(file, page.data(), page.size(), offset) != std::ssize(page))
      throw system_error("cannot read the guest's memory");
    if (page == decltype(page){}) continue;
    if (offset != start + std::ssize(run) || run.size() == max_run_bytes) {
      append_run(image, start, run);
      run.clear();
      start = offset;
    }
    run.append(page.data(), page.size());
  }
  if (errno != ENXIO) throw system_error("cannot read the guest's memory");
  append_run(image, start, run);
  return image;
}

void load_memory(int file, std::string_view image) {
  const auto require = [](bool is_sound) {
    if (!is_sound) throw Error("damaged-file", "the snapshot of the guest is damaged");
  };
  std::string run(max_run_bytes, '\0');
  while (!image.empty()) {
    RunHeader header{};
    require(image.size() >= sizeof header);
    std::memcpy(&header, image.data(), sizeof header);
    image.remove_prefix(sizeof header);
    require(header.packed_bytes > 0 && header.packed_bytes <= std::ssize(image));
    const int size =
        LZ4_decompress_safe(image.data(), run.data(), static_cast<int>(header.packed_bytes), max_run_bytes);
    require(size > 0);
    if (pwrite(file, run.data(), size, header.offset) != size) throw system_error("cannot fill the guest's memory");
    image.remove_prefix(header.packed_bytes);
  }
}

}  // namespace spile::vm
