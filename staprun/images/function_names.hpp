// Names for the frames of a script's stacks, which come as a file's key and an offset.
#pragma once

#include <functional>
#include <list>
#include <map>
#include <mutex>
#include <set>
#include <tuple>

#include "staprun/images/image_tables.hpp"
#include "staprun/images/source_places.hpp"

namespace spile::staprun {

/// A function, and where in it. What is not known is empty or 0.
struct Frame {
  std::string name;
  std::string image;  ///< The path of the program or library.
  std::string build_id;
  std::string source;
  uint64_t offset = 0;  ///< In the image's file.
  uint32_t line = 0;
  bool is_inlined = false;  ///< Into the next frame outward, which has the same offset.

  /// Its name is "function (file:line)".
  static Frame of_python(const std::string& function, const std::string& file, uint32_t line);
  /// The name, less any file and line.
  std::string_view function() const;

  bool operator<(const Frame& other) const {
    return std::tie(offset, name, image, build_id, source, line, is_inlined) <
           std::tie(other.offset, other.name, other.image, other.build_id, other.source, other.line, other.is_inlined);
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
  /// The calls inlined at `offset` from the innermost, and then its function, whose name is empty if it is not known.
  /// A file that is gone by its first frame here has no lines or inlined calls. Without `wants_places` there are only
  /// names. Only one thread may call this.
  std::vector<Frame> frames_at(uint64_t key, uint64_t offset, const Identify& identify, bool wants_places);

 private:
  struct File {
    std::vector<stp_symbol_row> symbols;
    std::string text;  ///< It starts with the path.
    std::string build_id;
    std::optional<int64_t> text_delta;

    std::string name_at(uint64_t offset) const;
    size_t bytes() const { return symbols.size() * sizeof(stp_symbol_row) + text.size(); }
  };

  void store(uint64_t key, File file);
  Frame function_at(uint64_t key, uint64_t offset) const;
  SourcePlaces* sources_of(uint64_t key, const std::string& path, const Identify& identify);

  mutable std::mutex mutex_;
  std::map<uint64_t, File> files_;
  size_t bytes_ = 0;
  // Only for the thread that calls frames_at().
  std::list<std::pair<uint64_t, std::unique_ptr<SourcePlaces>>> sources_;  ///< The one last used comes first.
  std::set<uint64_t> without_sources_;
};

/// As a module or a --runtime=user script knows the file.
uint64_t key_in_module(int control, int descriptor);
uint64_t key_in_program(int descriptor);

}  // namespace spile::staprun
