#include "debuginfo/dwarf_calls.hpp"

namespace spile::debuginfo {
namespace {

void add_calls(const Entry& scope, const std::optional<Entry>& caller, bool is_nested, int depth,
               std::vector<Call>& calls) {
  if (depth > max_entry_depth) return;
  for (const Entry& entry : scope.children()) {
    switch (entry.tag()) {
      case DW_TAG_call_site:
        calls.push_back({entry, entry.own_reference(DW_AT_call_origin), caller, entry.address(DW_AT_call_return_pc),
                         entry.has_own(DW_AT_call_tail_call), false, is_nested});
        break;
      case DW_TAG_GNU_call_site:
        calls.push_back({entry, entry.own_reference(DW_AT_abstract_origin), caller, entry.address(DW_AT_low_pc),
                         entry.has_own(DW_AT_GNU_tail_call), false, is_nested});
        break;
      case DW_TAG_inlined_subroutine:
        calls.push_back({entry, entry, caller, std::nullopt, false, true, is_nested});
        add_calls(entry, caller, true, depth + 1, calls);
        break;
      case DW_TAG_subprogram: add_calls(entry, entry, true, depth + 1, calls); break;
      case DW_TAG_lexical_block:
      case DW_TAG_namespace: add_calls(entry, caller, is_nested, depth + 1, calls); break;
      default: break;
    }
  }
}

}  // namespace

std::vector<Call> calls_in(const Entry& scope) {
  std::vector<Call> calls;
  add_calls(scope, scope.tag() == DW_TAG_subprogram ? std::optional(scope) : std::nullopt, false, 0, calls);
  return calls;
}

std::string symbol_name_of(const Entry& function) {
  const std::string linkage_name = function.text(DW_AT_linkage_name);
  return linkage_name.empty() ? function.name() : linkage_name;
}

}  // namespace spile::debuginfo
