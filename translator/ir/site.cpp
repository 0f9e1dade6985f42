#include "ir/site.hpp"

namespace spile::ir {

int64_t number_field(const Site& site, const std::string& name) {
  for (const SiteField& field : site.fields) {
    if (field.name == name) return std::get<int64_t>(field.value);
  }
  return 0;
}

}  // namespace spile::ir
