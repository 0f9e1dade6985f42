#include "base/source.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace spile {

SourceFile::SourceFile(std::string name, std::string_view text, Origin origin)
    : name_(std::move(name)), origin_(origin), line_starts_{0} {
  constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
  if (text.starts_with(byte_order_mark)) text.remove_prefix(byte_order_mark.size());
  text_.reserve(text.size());
  for (size_t i = 0; i < text.size(); i++) {
    const bool is_return = text[i] == '\r';
    if (is_return && i + 1 < text.size() && text[i + 1] == '\n') continue;
    text_ += is_return ? '\n' : text[i];
    if (text_.back() == '\n') line_starts_.push_back(static_cast<uint32_t>(text_.size()));
  }
}

int SourceFile::line_of(uint32_t offset) const {
  return static_cast<int>(std::upper_bound(line_starts_.begin(), line_starts_.end(), offset) - line_starts_.begin());
}

std::string_view SourceFile::line_text(int line) const {
  const std::string_view rest = std::string_view(text_).substr(start_of_line(line));
  return rest.substr(0, rest.find('\n'));
}

int Location::column() const {
  const uint32_t start = file->start_of_line(line());
  // Counting along a generated line of megabytes for each place in it would take quadratic time.
  constexpr uint32_t longest_counted = 4096;
  if (offset - start > longest_counted) return static_cast<int>(offset - start) + 1;
  return 1 + static_cast<int>(count_characters(std::string_view(file->text()).substr(start, offset - start)));
}

std::string Location::describe() const {
  if (!file) return "<unknown>";
  return file->name() + ":" + std::to_string(line()) + ":" + std::to_string(column());
}

Location Location::outermost() const {
  Location place = *this;
  while (place.expansion) place = place.expansion->use;
  return place;
}

bool Location::in_user_code() const {
  const Location place = outermost();
  return place.file && place.file->origin() == Origin::user;
}

const SourceFile& Sources::add(std::string name, std::string_view text, Origin origin) {
  return files_.emplace_back(std::move(name), text, origin);
}

std::vector<std::string> Sources::names() const {
  std::vector<std::string> names;
  names.reserve(files_.size());
  for (const SourceFile& file : files_) names.push_back(file.name());
  return names;
}

const Expansion& Sources::add_expansion(std::string name, const Location& use) {
  expansions_.push_back({std::move(name), use, use.expansion ? use.expansion->depth + 1 : 1});
  return expansions_.back();
}

}  // namespace spile
