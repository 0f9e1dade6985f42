// Script text, and places in it.
#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <vector>

namespace spile {

/// Library code is trusted with embedded C, and is not blamed for errors that the user's code causes.
enum class Origin { user, library };

class SourceFile {
 public:
  /// Drops a byte-order mark and turns CRLF and lone CR line ends into LF.
  SourceFile(std::string name, std::string_view text, Origin origin);

  const std::string& name() const { return name_; }
  const std::string& text() const { return text_; }
  Origin origin() const { return origin_; }

  /// Lines count from 1.
  int line_of(uint32_t offset) const;
  uint32_t start_of_line(int line) const { return line_starts_[line - 1]; }
  std::string_view line_text(int line) const;

 private:
  std::string name_;
  std::string text_;
  Origin origin_;
  std::vector<uint32_t> line_starts_;
};

struct Expansion;

/// A range of bytes in a file. A default Location is nowhere.
struct Location {
  const SourceFile* file = nullptr;
  uint32_t offset = 0;
  uint32_t length = 0;
  const Expansion* expansion = nullptr;

  explicit operator bool() const { return file != nullptr; }
  int line() const { return file->line_of(offset); }
  /// Counts characters, not bytes, from 1.
  int column() const;
  std::string_view text() const { return std::string_view(file->text()).substr(offset, length); }
  /// "file:line:column"
  std::string describe() const;
  /// The outermost macro use that led here, or this place itself.
  Location outermost() const;
  bool in_user_code() const;
};

/// One use of a macro or script argument.
struct Expansion {
  std::string name;
  Location use;
  int depth = 1;
};

/// Owns everything that a Location points to.
class Sources {
 public:
  const SourceFile& add(std::string name, std::string_view text, Origin origin);
  const Expansion& add_expansion(std::string name, const Location& use);
  std::vector<std::string> names() const;

 private:
  std::deque<SourceFile> files_;
  std::deque<Expansion> expansions_;
};

}  // namespace spile
