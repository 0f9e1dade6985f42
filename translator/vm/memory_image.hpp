// A guest's memory in a form small enough to keep: only the pages that hold something, compressed.
#pragma once

#include <string>
#include <string_view>

namespace spile::vm {

/// `file` is sparse, and its size is a whole number of pages.
std::string save_memory(int file);
/// `file` holds only zeros. Throws Error if the image is damaged.
void load_memory(int file, std::string_view image);

}  // namespace spile::vm
