// What lowering saw in the user's code, kept to tell what a mistaken script meant.
#pragma once

#include <map>

#include "library/library.hpp"
#include "probes/derived_probe.hpp"
#include "syntax/rewriter.hpp"

namespace spile::sema {

class Clues {
 public:
  /// Of a variable or a read from the probed program. Either pointer may be null.
  void note(const Location& where, const probes::DerivedProbe* site, debuginfo::ObjectPtr pointer);
  /// A syntax::Explainer. The sites must still exist.
  void explain(syntax::Report& report, const std::vector<syntax::Report>& all, syntax::Rewriter& rewriter,
               library::Library& library) const;

 private:
  struct Clue {
    const probes::DerivedProbe* site;
    debuginfo::ObjectPtr pointer;
  };
  const Clue* find(const Location& where) const;
  /// Of a pointer to characters with a string.
  void explain_mismatch(syntax::Report& report, syntax::Rewriter& rewriter) const;

  std::map<std::pair<const SourceFile*, uint32_t>, Clue> clues_;
};

}  // namespace spile::sema
