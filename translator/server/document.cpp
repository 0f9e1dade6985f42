#include "server/document.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"
#include "syntax/token.hpp"

namespace spile::server {
namespace {

constexpr std::string_view file_scheme = "file://";
constexpr int64_t most_arguments = 100;

int utf16_units_of(char byte) {
  return (byte & 0xc0) == 0x80 ? 0 : (byte & 0xf8) == 0xf0 ? 2 : 1;
}

std::string path_of(std::string_view uri) {
  if (!uri.starts_with(file_scheme)) return std::string(uri);
  std::string path;
  for (size_t at = file_scheme.size(); at < uri.size(); at++) {
    const std::optional<int64_t> escaped =
        uri[at] == '%' ? parse_integer("0x" + std::string(uri.substr(at + 1, 2))) : std::nullopt;
    path += escaped ? static_cast<char>(*escaped) : uri[at];
    at += escaped ? 2 : 0;
  }
  return path;
}

std::string uri_of(const std::string& path) {
  std::string uri(file_scheme);
  for (const char& byte : path) {
    const bool is_plain = std::isalnum(static_cast<unsigned char>(byte)) != 0 || contains("/-._~", {&byte, 1});
    uri += is_plain ? std::string(1, byte) : fmt::format("%{:02X}", static_cast<unsigned char>(byte));
  }
  return uri;
}

/// To the editor it is a character like any other, so something as wide takes its place.
std::string without_byte_order_mark(std::string text) {
  constexpr std::string_view mark = "\xef\xbb\xbf";
  return text.starts_with(mark) ? text.replace(0, mark.size(), " ") : text;
}

Json position_of(const SourceFile& file, uint32_t offset) {
  const int line = file.line_of(offset);
  int units = 0;
  for (uint32_t at = file.start_of_line(line); at < offset; at++) units += utf16_units_of(file.text()[at]);
  return Json::object({{"line", line - 1}, {"character", units}});
}

}  // namespace

Document::Document(std::string uri, std::string text, driver::Options options)
    : uri_(std::move(uri)),
      source_(path_of(uri_), without_byte_order_mark(std::move(text)), Origin::user),
      options_(std::move(options)) {
  // Only these two: the others could have a file that is merely opened read or run things.
  for (const std::string& word :
       source_.text().starts_with("#!") ? split(source_.line_text(1), " \t") : split("", "")) {
    if (word == "-g") options_.sema.guru_mode = true;
    if (word == "--runtime=user") options_.sema.backend = ir::user_backend;
    if (word == "--runtime=bpf" || word == "--bpf") options_.sema.backend = ir::bpf_backend;
  }
}

uint32_t Document::offset_of(const Json& position) const {
  const auto size = static_cast<uint32_t>(source_.text().size());
  const int64_t line = std::max<int64_t>(position["line"].number(), 0);
  if (line >= source_.line_of(size)) return size;
  uint32_t offset = source_.start_of_line(static_cast<int>(line) + 1);
  int64_t units_left = position["character"].number();
  while (offset < size && source_.text()[offset] != '\n' && (units_left -= utf16_units_of(source_.text()[offset])) >= 0)
    offset++;
  return offset;
}

Json Document::range(size_t start, size_t end) const {
  return range_of({&source_, static_cast<uint32_t>(start), static_cast<uint32_t>(end - start)});
}

bool Document::holds(const Location& where) const {
  return where && where.file->origin() == Origin::user && where.file->name() == source_.name();
}

void Document::inspect(std::string_view text, const driver::Inspector& look, const Diagnostics::Sink& see) const {
  // Arguments that are not known pass for both numbers and strings.
  driver::Options options = options_;
  const SourceFile script("", text, Origin::user);
  for (const syntax::Token& token : tokens_of(script)) {
    const int64_t number =
        token.kind == syntax::TokenKind::argument ? parse_decimal(token.text().substr(1)).value_or(0) : 0;
    if (number <= most_arguments) options.arguments.resize(std::max<size_t>(options.arguments.size(), number), "1");
  }
  Diagnostics diagnostics(see ? see : [](const Diagnostic&, bool) {});
  try {
    driver::inspect_script(options, source_.name(), text, diagnostics, look);
  } catch (const TooManyErrors&) {
    // Those so far are enough.
  }
}

std::vector<syntax::Token> tokens_of(const SourceFile& file) {
  try {
    return syntax::tokenize(file);
  } catch (const Error&) {
    return {};
  }
}

std::vector<Location> macro_names_in(const SourceFile& file) {
  const std::vector<syntax::Token> tokens = tokens_of(file);
  std::vector<Location> names;
  for (size_t i = 1; i < tokens.size(); i++) {
    if (tokens[i - 1].is("@define")) names.push_back(tokens[i].where);
  }
  return names;
}

Json range_of(const Location& where) {
  const auto size = static_cast<uint32_t>(where.file->text().size());
  return Json::object({{"start", position_of(*where.file, std::min(where.offset, size))},
                       {"end", position_of(*where.file, std::min(where.offset + where.length, size))}});
}

Json location_of(const Location& where, const Document& document) {
  return Json::object({{"uri", document.holds(where) ? document.uri() : uri_of(real_path(where.file->name()))},
                       {"range", range_of(where)}});
}

}  // namespace spile::server
