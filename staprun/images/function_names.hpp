// Names for the frames of a script's stacks, which come as a file's key and an offset.
#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <tuple>

#include "staprun/images/image_tables.hpp"

namespace spile::staprun {

/// A function, and where in it. What is not known is empty or 0.
struct Frame {
  std::string name;
  std::string image;  ///< The path of the program or library.
  std::string build_id;
  std::string source;
  uint64_t offset = 0;  ///< In the image's file.
  uint32_t line = 0;

  /// Its name is "function (file:line)".
  static Frame of_python(const std::string& function, const std::string& file, uint32_t line);
  /// The name, less any file and line.
  std::string_view function() const;

  bool operator<(const Frame& other) const {
    return std::tie(offset, name, image, build_id, source, line) <
           std::tie(other.offset, other.name, other.image, other.build_id, other.source, other.line);
  }
};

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
  /// Lines take long to read, so that waits for a file's first frame here. One that is gone by then has none.
  Frame frame_at(uint64_t key, uint64_t offset, const Identify& identify);

 private:
  struct File {
    std::vector<stp_symbol_row> symbols;
    std::string text;  ///< It starts with the path.
    std::string build_id;

    size_t bytes() const { return symbols.size() * sizeof(stp_symbol_row) + text.size(); }
  };

  void store(uint64_t key, File file);

  mutable std::mutex mutex_;
  std::map<uint64_t, File> files_;
  size_t bytes_ = 0;
  std::map<uint64_t, ImageTables> lines_;  ///< Only for the thread that calls frame_at().
};

/// As a module or a --runtime=user script knows the file.
uint64_t key_in_module(int control, int descriptor);
uint64_t key_in_program(int descriptor);

}  // namespace spile::staprun
