#include "debuginfo/value.hpp"

#include <fmt/core.h>

#include "debuginfo/plain_object.hpp"

#include "base/text.hpp"
#include "debuginfo/pretty.hpp"

namespace spile::debuginfo {
namespace {

using Kind = Type::Kind;

constexpr int max_anonymous_depth = 32;

uint64_t bits_of(const Value& value, const Type& type) {
  const uint64_t bits = value.bit_size != 0 ? value.bit_size : type.size * byte_bits;
  if (bits == 0) throw Unavailable{"has no size"};
  if (bits > word_bits) throw Unavailable{"is wider than the 64 bits of a script's numbers"};
  return bits;
}

bool is_single_precision(const Type& type) {
  return type.kind == Kind::floating && type.size == sizeof(float);
}

ir::Node convert(const char* native, ir::Node value) {
  return ir::call_native(native, ir::Type::number, ir::list(std::move(value)));
}

/// Anonymous members and base classes lend their members to the whole, but its own come first.
std::optional<Value> find_member(const Value& whole, const std::string& name, int depth,
                                 std::vector<std::string>& seen) {
  const TypePtr type = underlying(whole.type);
  if (!type->members || depth > max_anonymous_depth) return std::nullopt;
  const std::vector<Member> members = type->members();
  for (const Member& member : members) {
    if (member.name == name) return whole.member(member);
    if (!member.name.empty()) seen.push_back(member.name);
  }
  for (const StaticMember& member : type->static_members ? type->static_members() : std::vector<StaticMember>()) {
    if (member.name == name) return Value{member.type, member.locate()};
    seen.push_back(member.name);
  }
  for (const Member& member : members) {
    if (!member.name.empty()) continue;
    if (std::optional<Value> found = find_member(whole.member(member), name, depth + 1, seen)) return found;
  }
  return std::nullopt;
}

class TypedObject : public Object {
 public:
  TypedObject(std::string name, Value value, bool is_cast = false)
      : name_(std::move(name)), value_(std::move(value)), is_cast_(is_cast) {}

  std::string type_name() const override { return spelling(value_.type); }

  TypePtr enumeration() const override {
    const TypePtr type = underlying(value_.type);
    return type->enumerators ? type : nullptr;
  }

  ir::Node read() const override {
    return explained([&] {
      const Kind kind = underlying(value_.type)->kind;
      if (kind == Kind::array || kind == Kind::function) return value_.place.address();
      require_scalar();
      return value_.read_scalar();
    });
  }

  ir::Node write(ir::Node value) const override {
    return explained([&] {
      require_scalar();
      const TypePtr type = underlying(value_.type);
      const uint64_t bits = bits_of(value_, *type);
      if (!is_single_precision(*type)) return value_.place.write(bits, type->is_signed, std::move(value));
      return convert("fp32_to_fp64", value_.place.write(bits, false, convert("__fp64_to_fp32", std::move(value))));
    });
  }

  ObjectPtr member(const std::string& name) const override {
    return explained([&] {
      const Value whole = pointee_or_self();
      const TypePtr type = underlying(whole.type);
      if (!type->has_members()) {
        throw Error("not-a-structure",
                    fmt::format("'{}' is of type {}, which has no member '{}'", name_, type_name(), name),
                    "say what it points to with @cast(VALUE, \"TYPE\")");
      }
      if (!type->members) throw undefined(whole.type);
      std::vector<std::string> seen;
      const std::optional<Value> found = find_member(whole, name, 0, seen);
      if (!found) {
        NearNames near(name);
        for (const std::string& other : seen) near.consider(other);
        throw Error({.tag = "unknown-member",
                     .message = fmt::format("{} has no member '{}'", spelling(whole.type), name),
                     .hint = near.hint("its members are: " + join(seen, ", ")),
                     .choices = seen});
      }
      return make_object(name_ + "->" + name, *found);
    });
  }

  ObjectPtr element(ir::Node index) const override {
    return explained([&] {
      const Value whole = referent_or_self();
      const TypePtr type = underlying(whole.type);
      if (type->kind != Kind::array && type->kind != Kind::pointer) {
        throw Error("not-an-array", fmt::format("'{}' is of type {}, which cannot be indexed", name_, type_name()),
                    "only arrays and pointers take [ ]");
      }
      const std::optional<uint64_t> stride = size_of(type->target());
      if (!stride) throw undefined(type->target());
      const Place first = type->kind == Kind::array ? whole.place : whole.place.follow(type->size);
      return make_object(name_ + "[...]", {type->target(), place_of_element(first, std::move(index), *stride)});
    });
  }

  ObjectPtr address() const override {
    if (is_cast_) return make_object(name_, value_);
    return explained([&] {
      if (value_.bit_size != 0) throw Unavailable{"is a bit-field, so it has no address"};
      const Value whole = referent_or_self();
      return make_object("&" + name_,
                         {pointer_to(whole.type), {whole.place.space(), Piece::computed(whole.place.address())}});
    });
  }

  ir::Node pretty(bool is_deep) const override { return pretty_print(value_, is_deep); }

  ObjectPtr with_value(ir::Node value) const override {
    const TypePtr type = underlying(value_.type);
    if (!type->is_pointer() && type->kind != Kind::array) return nullptr;
    return make_object(name_, {pointer_to(type->target()), {value_.place.space(), Piece::computed(std::move(value))}});
  }

 private:
  template <typename Access>
  std::invoke_result_t<Access> explained(const Access& access) const {
    try {
      return access();
    } catch (const Unavailable& unavailable) {
      throw Error("unavailable-variable", fmt::format("'{}' {}", name_, unavailable.why),
                  "test for it with @defined(), or probe another place");
    }
  }

  void require_scalar() const {
    const TypePtr type = underlying(value_.type);
    if (!type->has_members() && type->kind != Kind::array && type->kind != Kind::none) return;
    throw Error("not-a-number", fmt::format("'{}' is a whole {}, not a number", name_, type_name()),
                "pick a part with -> or [ ], take its address with &, or print it all with a '$' suffix");
  }

  Error undefined(const TypePtr& type) const {
    return {"incomplete-type", fmt::format("'{}' leads to {}, whose layout is not known here", name_, spelling(type)),
            "name a type, and a module or header that defines it, with @cast(VALUE, \"TYPE\", \"MODULE\")"};
  }

  Value referent_or_self() const {
    const TypePtr type = underlying(value_.type);
    return type->kind == Kind::reference ? Value{type->target(), value_.place.follow(type->size)} : value_;
  }

  Value pointee_or_self() const {
    Value whole = referent_or_self();
    const TypePtr type = underlying(whole.type);
    if (type->kind == Kind::array) return {type->target(), whole.place};
    if (type->kind == Kind::pointer) return {type->target(), whole.place.follow(type->size)};
    return whole;
  }

  static Place place_of_element(const Place& first, ir::Node index, uint64_t stride) {
    const bool is_constant = index.op == ir::Op::number;
    const uint64_t offset = static_cast<uint64_t>(index.number) * stride;
    if (is_constant && !first.is_in_memory()) return first.part_at(offset * byte_bits);
    if (is_constant) return {first.space(), Piece::in_memory(ir::plus(first.address(), static_cast<int64_t>(offset)))};
    ir::Node scaled = ir::binary(BinaryOperator::multiply, std::move(index), ir::number(static_cast<int64_t>(stride)));
    return {first.space(), Piece::in_memory(ir::binary(BinaryOperator::add, first.address(), std::move(scaled)))};
  }

  std::string name_;
  Value value_;
  bool is_cast_;
};

class TextObject : public PlainObject {
 public:
  TextObject(std::string name, std::function<ir::Node(Detail)> make) : name_(std::move(name)), make_(std::move(make)) {}

  std::string type_name() const override { return "string"; }
  ir::Node read() const override { return make_(Detail::plain); }
  ir::Node write(ir::Node /*value*/) const override { throw refusal("cannot be written"); }
  ir::Node pretty(bool is_deep) const override { return make_(is_deep ? Detail::deep : Detail::shallow); }

 private:
  Error has_no(const std::string& part) const override { return refusal("has no " + part); }
  Error refusal(const std::string& why) const {
    return {"not-a-variable", fmt::format("'{}' {}", name_, why), "it is a string that the probe offers"};
  }

  std::string name_;
  std::function<ir::Node(Detail)> make_;
};

}  // namespace

Value Value::member(const Member& member) const {
  if (!member.virtual_table_slot) return {member.type, place.part_at(member.bit_offset), member.bit_size};
  const uint64_t size = member.virtual_table_word_bytes;
  ir::Node slot = ir::plus(place.read(size * byte_bits, false), -*member.virtual_table_slot);
  ir::Node offset = ir::load(place.space(), std::move(slot), static_cast<int>(size), true);
  return {member.type,
          {place.space(), Piece::in_memory(ir::binary(BinaryOperator::add, place.address(), std::move(offset)))}};
}

ir::Node Value::read_scalar() const {
  const TypePtr scalar = underlying(type);
  ir::Node bits = place.read(bits_of(*this, *scalar), scalar->is_signed);
  return is_single_precision(*scalar) ? convert("fp32_to_fp64", std::move(bits)) : bits;
}

ObjectPtr make_object(std::string name, Value value) {
  return std::make_shared<const TypedObject>(std::move(name), std::move(value));
}

ObjectPtr make_cast(ir::Node pointer, const TypePtr& type, ir::Space space) {
  const TypePtr pointer_type = underlying(type)->kind == Kind::pointer ? type : pointer_to(type);
  return std::make_shared<const TypedObject>("@cast(...)",
                                             Value{pointer_type, {space, Piece::computed(std::move(pointer))}}, true);
}

ObjectPtr make_text(std::string name, std::function<ir::Node(Detail)> make) {
  return std::make_shared<const TextObject>(std::move(name), std::move(make));
}

Variable variable_in_memory(std::string name, TypePtr type, ir::Space space, std::function<ir::Node()> address) {
  const auto locate = [space, address = std::move(address)]() -> Place {
    try {
      return {space, Piece::in_memory(address())};
    } catch (const Unavailable& unavailable) {
      return {space, Piece::missing(unavailable.why)};
    }
  };
  return {.name = std::move(name), .type = std::move(type), .locate = locate};
}

ObjectPtr make_object(const std::string& name, const Variable& variable) {
  Place place = variable.locate();
  if (const std::string why = place.why_missing(); !why.empty()) {
    throw Error("unavailable-variable", fmt::format("'{}' {}", name, why),
                variable.advice ? variable.advice() : "test for it with @defined(), or probe another place");
  }
  return make_object(name, {variable.type, std::move(place)});
}

}  // namespace spile::debuginfo
