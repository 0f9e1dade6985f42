#include "ir/site.hpp"

namespace spile::ir {

Member::Member(const char* name, const std::optional<std::string>& text) : name(name) {
  if (text) value = *text;
}

Member::Member(const char* name, const AnchorPtr& anchor) : name(name) {
  if (anchor) value = anchor;
}

Member::Member(const char* name, Table table) : name(name) {
  if (!table.rows.empty()) value = std::move(table);
}

Members UprobeSite::members() const {
  Member::Table table{"stp_waypoint"};
  for (const stp_waypoint& point : waypoints) {
    table.rows.push_back({{"file_offset", point.file_offset},
                          {"kind", point.kind},
                          {"is_in_callee", point.is_in_callee},
                          {"condition", point.condition},
                          {"base", point.base},
                          {"index", point.index},
                          {"scale", point.scale},
                          {"is_stored", point.is_stored},
                          {"tested", point.tested},
                          {"first_bit", point.first_bit},
                          {"last_bit", point.last_bit},
                          {"displacement", point.displacement}});
  }
  return {{"anchor", anchor},
          {"address", address},
          {"file_offset", file_offset},
          {"semaphore_offset", semaphore_offset},
          {"stray_semaphore", stray_semaphore},
          {"process", process},
          {"pid", pid},
          {"may_be_refused", may_be_refused},
          {"return_catch", return_catch},
          {"is_in_goroutine", is_in_goroutine},
          {"function_size", function_size},
          {"waypoint_count", waypoints.size()},
          {"waypoints", std::move(table)}};
}

const Family& Site::family() const {
  return std::visit([](const auto& own) -> const Family& { return own.family; }, details);
}

Members Site::members() const {
  return std::visit([](const auto& own) { return own.members(); }, details);
}

}  // namespace spile::ir
