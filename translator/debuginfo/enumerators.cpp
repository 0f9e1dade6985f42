#include "debuginfo/enumerators.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <span>

#include "debuginfo/plain_object.hpp"
#include "ir/build.hpp"

namespace spile::debuginfo {
namespace {

class ConstantObject : public PlainObject {
 public:
  ConstantObject(std::string name, Constant constant) : name_(std::move(name)), constant_(std::move(constant)) {}

  std::string type_name() const override { return spelling(constant_.enumeration); }
  TypePtr enumeration() const override { return constant_.enumeration; }
  ir::Node read() const override { return ir::number(constant_.value); }
  ir::Node write(ir::Node /*value*/) const override { throw refusal("cannot be written"); }
  ir::Node pretty(bool /*is_deep*/) const override {
    const auto& list = constant_.enumeration->enumerators;
    for (const Enumerator& one : list ? list() : std::vector<Enumerator>()) {
      if (one.value == constant_.value) return ir::string(one.name);
    }
    return ir::string(std::to_string(constant_.value));
  }

 private:
  Error has_no(const std::string& part) const override { return refusal("has no " + part); }
  Error refusal(const std::string& why) const {
    return {"not-a-variable", fmt::format("'{}' {}", name_, why), "it is a constant of " + type_name()};
  }

  std::string name_;
  Constant constant_;
};

ir::Node search_by_halves(std::span<const Enumerator> sorted, const ir::Node& value) {
  if (sorted.empty()) return ir::string("");
  const size_t half = sorted.size() / 2;
  const auto test = [&](BinaryOperator op) { return ir::binary(op, value, ir::number(sorted[half].value)); };
  if (half == 0) return ir::select(test(BinaryOperator::equal), ir::string(sorted[0].name), ir::string(""));
  return ir::select(test(BinaryOperator::less), search_by_halves(sorted.first(half), value),
                    search_by_halves(sorted.subspan(half), value));
}

}  // namespace

std::optional<Constant> sole_constant(const std::string& name, const std::vector<Constant>& candidates) {
  if (candidates.empty()) return std::nullopt;
  std::set<int64_t> values;
  for (const Constant& candidate : candidates) values.insert(candidate.value);
  if (values.size() == 1) return candidates.front();
  const std::string& example = candidates.front().full_name;
  throw Error("ambiguous-enumerator", fmt::format("'{}' has {} different values", name, values.size()),
              example.empty() ? "name its source file, which needs DWARF: @enum(\"NAME@FILE\")"
                              : fmt::format("choose one, as in @enum(\"{}\")", example));
}

ObjectPtr make_constant(std::string name, Constant constant) {
  return std::make_shared<const ConstantObject>(std::move(name), std::move(constant));
}

ir::Node name_among(std::vector<Enumerator> enumerators, const ir::Node& value) {
  std::set<int64_t> seen;
  std::erase_if(enumerators, [&](const Enumerator& one) { return !seen.insert(one.value).second; });
  std::sort(enumerators.begin(), enumerators.end(), [](const auto& a, const auto& b) { return a.value < b.value; });
  return search_by_halves(enumerators, value);
}

}  // namespace spile::debuginfo
