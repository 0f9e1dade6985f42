// A script in an editor, and the protocol's names for places in it.
#pragma once

#include "driver/passes.hpp"
#include "server/json.hpp"
#include "syntax/token.hpp"

namespace spile::server {

class Document {
 public:
  /// The script's #! line adds to `options`.
  Document(std::string uri, std::string text, driver::Options options);

  const std::string& uri() const { return uri_; }
  const SourceFile& source() const { return source_; }
  const driver::Options& options() const { return options_; }

  /// The nearest that the text has.
  uint32_t offset_of(const Json& position) const;
  Json range(size_t start, size_t end) const;
  /// Whether a place is in this script, as one of the next function's runs has read it.
  bool holds(const Location& where) const;

  /// As driver::inspect_script(), for any text in this script's place. `see` is told of each diagnostic.
  void inspect(std::string_view text, const driver::Inspector& look, const Diagnostics::Sink& see = {}) const;

 private:
  std::string uri_;
  SourceFile source_;
  driver::Options options_;
};

/// None if the lexer refuses the file, which the diagnostics say.
std::vector<syntax::Token> tokens_of(const SourceFile& file);
/// The names that follow `@define`, which have no `@`. The file need not parse.
std::vector<Location> macro_names_in(const SourceFile& file);
/// Columns count UTF-16 units.
Json range_of(const Location& where);
/// A file's URI, and a range.
Json location_of(const Location& where, const Document& document);

}  // namespace spile::server
