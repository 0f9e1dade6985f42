// Compressed streams and archives.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace spile {

/// Unpacks gzip, xz, zstd or LZ4. Anything else is returned as it is. Throws, naming `what`, if it is damaged.
std::string decompress(std::string_view bytes, const std::string& what);
std::string gzip(std::string_view bytes);

struct ArchiveMember {
  std::string name;
  unsigned mode;         ///< With the kind of file.
  std::string contents;  ///< Of a link, its target.
};

/// In the form that the kernel unpacks as it boots.
std::string make_cpio(const std::vector<ArchiveMember>& members);

}  // namespace spile
