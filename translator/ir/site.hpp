// A place where a handler runs: one row of the script's table of struct stp_site.
#pragma once

#include <string>
#include <variant>
#include <vector>

#include "ir/node.hpp"

namespace spile::ir {

/// A member of the family's own structure in struct stp_site. Those left out are 0 or NULL.
struct SiteField {
  std::string name;
  std::variant<int64_t, std::string, AnchorPtr> value;
};

struct Site {
  /// The member of struct stp_site that the fields belong to, such as "kprobe". Empty for a site that never fires.
  std::string family;
  std::vector<SiteField> fields;
  std::string point;     ///< pp(): a probe point that names exactly this site.
  std::string function;  ///< ppfunc()
  std::string label;     ///< $$name
  std::string group;     ///< $$system or $$provider
};

/// 0 if the site has no such field.
int64_t number_field(const Site& site, const std::string& name);

}  // namespace spile::ir
