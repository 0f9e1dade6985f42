#include "base/compression.hpp"

#define ZLIB_CONST
#include <lz4.h>
#include <lzma.h>
#include <zlib.h>
#include <zstd.h>

#include <cstdint>
#include <cstring>
#include <optional>

#include "base/diagnostics.hpp"

namespace spile {
namespace {

using namespace std::string_view_literals;

constexpr size_t step = size_t{1} << 18;

/// Adds room at the end, and returns where it starts.
uint8_t* grow(std::string& output, size_t room) {
  output.resize(output.size() + room);
  return reinterpret_cast<uint8_t*>(output.data() + output.size() - room);
}

/// zlib and liblzma have streams of the same shape.
template <typename Stream, typename Advance>
int drain(Stream& stream, std::string_view input, std::string& output, int more_to_do, Advance advance) {
  stream.next_in = reinterpret_cast<const uint8_t*>(input.data());
  stream.avail_in = input.size();
  int status = more_to_do;
  while (status == more_to_do) {
    stream.next_out = grow(output, step);
    stream.avail_out = step;
    status = advance();
    output.resize(output.size() - stream.avail_out);
  }
  return status;
}

bool unpack_gzip(std::string_view input, std::string& output) {
  constexpr int expect_gzip_header = 16;
  z_stream stream{};
  if (inflateInit2(&stream, expect_gzip_header + MAX_WBITS) != Z_OK) return false;
  const int status = drain(stream, input, output, Z_OK, [&] { return inflate(&stream, Z_NO_FLUSH); });
  inflateEnd(&stream);
  return status == Z_STREAM_END;
}

bool unpack_xz(std::string_view input, std::string& output) {
  lzma_stream stream{};
  if (lzma_stream_decoder(&stream, UINT64_MAX, 0) != LZMA_OK) return false;
  const int status = drain(stream, input, output, LZMA_OK, [&] { return lzma_code(&stream, LZMA_FINISH); });
  lzma_end(&stream);
  return status == LZMA_STREAM_END;
}

bool unpack_zstd(std::string_view input, std::string& output) {
  ZSTD_DCtx* context = ZSTD_createDCtx();
  ZSTD_inBuffer from{input.data(), input.size(), 0};
  size_t remaining = 1;
  bool stalled = false;
  while (remaining != 0 && ZSTD_isError(remaining) == 0 && !stalled) {
    ZSTD_outBuffer to{grow(output, step), step, 0};
    remaining = ZSTD_decompressStream(context, &to, &from);
    output.resize(output.size() - (step - to.pos));
    stalled = to.pos == 0 && from.pos == from.size;
  }
  ZSTD_freeDCtx(context);
  return remaining == 0;
}

/// After the magic number come blocks, each with its length first. Nothing marks the end.
bool unpack_legacy_lz4(std::string_view input, std::string& output) {
  constexpr int block_size = 8 << 20;
  uint32_t length = 0;
  for (input.remove_prefix(sizeof length); input.size() > sizeof length; input.remove_prefix(length)) {
    std::memcpy(&length, input.data(), sizeof length);
    input.remove_prefix(sizeof length);
    if (length > input.size()) return false;
    char* room = reinterpret_cast<char*>(grow(output, block_size));
    const int made = LZ4_decompress_safe(input.data(), room, static_cast<int>(length), block_size);
    if (made < 0) return false;
    output.resize(output.size() - (block_size - made));
  }
  return true;
}

}  // namespace

std::string decompress(std::string_view bytes, const std::string& what) {
  std::string output;
  bool intact = true;
  if (bytes.starts_with("\x1f\x8b")) {
    intact = unpack_gzip(bytes, output);
  } else if (bytes.starts_with("\3757zXZ\0"sv)) {
    intact = unpack_xz(bytes, output);
  } else if (bytes.starts_with("\x28\xb5\x2f\xfd")) {
    intact = unpack_zstd(bytes, output);
  } else if (bytes.starts_with("\x02\x21\x4c\x18")) {
    intact = unpack_legacy_lz4(bytes, output);
  } else {
    output = bytes;
  }
  if (!intact) throw Error("damaged-file", "cannot decompress '" + what + "'", "the file is damaged; reinstall it");
  return output;
}

}  // namespace spile
