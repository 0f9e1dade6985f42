// Names for the frames of a script's stacks, which come as a file's key and an offset.
#pragma once

#include <functional>
#include <map>
#include <mutex>

#include "staprun/images/image_tables.hpp"

namespace spile::staprun {

/// Any thread may call it.
class FunctionNames {
 public:
  /// A file's key, from a descriptor of it; 0 if it has none.
  using Identify = std::function<uint64_t(int descriptor)>;

  /// Keeps the symbols of a file that the script has met, which may be gone by the time a stack is printed.
  void keep(uint64_t key, const ImageTables& tables);
  /// Reads the symbols of a file that was not kept, if `path` still leads to it.
  void look_for(uint64_t key, const std::string& path, const Identify& identify);
  /// Empty if it is not known.
  std::string name_at(uint64_t key, uint64_t offset) const;

 private:
  struct File {
    std::vector<stp_symbol_row> symbols;
    std::string text;

    size_t bytes() const { return symbols.size() * sizeof(stp_symbol_row) + text.size(); }
  };

  void store(uint64_t key, File file);

  mutable std::mutex mutex_;
  std::map<uint64_t, File> files_;
  size_t bytes_ = 0;
};

/// As a module or a --runtime=user script knows the file.
uint64_t key_in_module(int control, int descriptor);
uint64_t key_in_program(int descriptor);

}  // namespace spile::staprun
