#include "debuginfo/btf.hpp"

#include <bpf/btf.h>
#include <bpf/libbpf.h>
#include <fmt/core.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstring>

#include "base/diagnostics.hpp"
#include "base/files.hpp"

namespace spile::debuginfo {
namespace {

using Kind = Type::Kind;

/// A table of all functions costs about as much to make as this many searches without it.
constexpr int searches_worth_a_table = 8;

/// libbpf reads split BTF only from a file.
btf* parse_split(std::string_view bytes, btf* base) {
  const FileDescriptor file(memfd_create("btf", MFD_CLOEXEC));
  if (!file || !write_all(file.get(), bytes)) throw system_error("cannot make a file in memory");
  return btf__parse_raw_split(fmt::format("/proc/self/fd/{}", file.get()).c_str(), base);
}

Kind kind_of(const btf_type* entry, std::string_view name) {
  switch (btf_kind(entry)) {
    case BTF_KIND_INT: return name.ends_with("char") ? Kind::character : Kind::integer;
    case BTF_KIND_FLOAT: return Kind::floating;
    case BTF_KIND_ENUM:
    case BTF_KIND_ENUM64: return Kind::enumeration;
    case BTF_KIND_PTR: return Kind::pointer;
    case BTF_KIND_ARRAY: return Kind::array;
    case BTF_KIND_STRUCT: return Kind::structure;
    case BTF_KIND_UNION: return Kind::union_type;
    case BTF_KIND_FWD: return btf_kflag(entry) ? Kind::union_type : Kind::structure;
    case BTF_KIND_FUNC_PROTO: return Kind::function;
    case BTF_KIND_TYPEDEF: return Kind::alias;
    case BTF_KIND_CONST:
    case BTF_KIND_VOLATILE:
    case BTF_KIND_RESTRICT:
    case BTF_KIND_TYPE_TAG: return Kind::qualified;
    default: return Kind::other;
  }
}

bool is_named_type(const btf_type* entry) {
  return !btf_is_fwd(entry) && !btf_is_type_tag(entry) && kind_of(entry, "") != Kind::other;
}

/// Older tools do not mark signed enumerations, but store their values as signed all the same.
bool is_signed_enumeration(const btf_type* entry) {
  if (btf_kflag(entry) || !btf_is_enum(entry)) return btf_kflag(entry);
  constexpr int32_t lowest_plausible = -65536;
  const struct btf_enum* values = btf_enum(entry);
  return std::any_of(values, values + btf_vlen(entry),
                     [](const struct btf_enum& value) { return value.val < 0 && value.val > lowest_plausible; });
}

/// Before BTF had a form for 64-bit constants, it kept their lower halves.
bool has_whole_enumerators(const btf_type* entry) {
  return btf_vlen(entry) > 0 && (btf_is_enum64(entry) || (btf_is_enum(entry) && entry->size < word_bytes));
}

uint32_t enumerator_name(const btf_type* entry, uint32_t position) {
  return btf_is_enum64(entry) ? btf_enum64(entry)[position].name_off : btf_enum(entry)[position].name_off;
}

}  // namespace

Btf::Btf(std::string_view bytes, const Btf* base, Binary& binary, const std::string& what) : binary_(binary) {
  libbpf_set_print(nullptr);
  handle_ = base ? parse_split(bytes, base->handle_) : btf__new(bytes.data(), bytes.size());
  if (libbpf_get_error(handle_) != 0) {
    throw Error("damaged-file", fmt::format("the BTF of {} cannot be read", what), "reinstall or rebuild it");
  }
  if (base) first_id_ = btf__type_cnt(base->handle_);
}

Btf::~Btf() {
  btf__free(handle_);
}

const char* Btf::text(uint32_t offset) const {
  const char* found = btf__name_by_offset(handle_, offset);
  return found ? found : "";
}

TypePtr Btf::type(uint32_t id) const {
  const btf_type* entry = btf__type_by_id(handle_, id);
  if (id == 0 || !entry) return void_type();
  Type made{.name = text(entry->name_off), .size = entry->size};
  made.kind = kind_of(entry, made.name);
  uint32_t target = entry->type;
  switch (made.kind) {
    case Kind::integer:
    case Kind::character: made.is_signed = (btf_int_encoding(entry) & BTF_INT_SIGNED) != 0; break;
    case Kind::enumeration: made.is_signed = is_signed_enumeration(entry); break;
    case Kind::pointer: made.size = word_bytes; break;
    case Kind::array:
      target = btf_array(entry)->type;
      if (btf_array(entry)->nelems != 0) made.length = btf_array(entry)->nelems;
      break;
    case Kind::qualified:
      if (btf_is_const(entry)) made.name = "const";
      if (btf_is_volatile(entry)) made.name = "volatile";
      if (btf_is_restrict(entry)) made.name = "restrict";
      break;
    default: break;
  }
  made.target = [this, target] { return type(target); };
  // A distilled base keeps only the names and sizes of the kernel's structures.
  const bool is_distilled = btf_is_composite(entry) && btf_vlen(entry) == 0 && entry->size > 0 && !made.name.empty();
  if (btf_is_composite(entry) && !is_distilled) made.members = [this, id] { return members(id); };
  if (has_whole_enumerators(entry)) made.enumerators = [this, id] { return enumerators(id); };
  if (btf_is_fwd(entry) || is_distilled)
    made.definition = [this, name = TypeName{made.kind, made.name}] { return binary_.definition_of(name); };
  return std::make_shared<const Type>(std::move(made));
}

std::vector<Member> Btf::members(uint32_t id) const {
  const btf_type* entry = btf__type_by_id(handle_, id);
  std::vector<Member> found;
  for (uint32_t i = 0; i < btf_vlen(entry); i++) {
    const btf_member& member = btf_members(entry)[i];
    found.push_back({text(member.name_off), type(member.type), btf_member_bit_offset(entry, i),
                     btf_member_bitfield_size(entry, i)});
  }
  return found;
}

std::vector<Enumerator> Btf::enumerators(uint32_t id) const {
  const btf_type* entry = btf__type_by_id(handle_, id);
  const bool is_signed = is_signed_enumeration(entry);
  std::vector<Enumerator> found;
  for (uint32_t i = 0; i < btf_vlen(entry); i++) {
    int64_t value =
        btf_is_enum64(entry) ? static_cast<int64_t>(btf_enum64_value(btf_enum64(entry) + i)) : btf_enum(entry)[i].val;
    if (btf_is_enum(entry) && !is_signed) value = static_cast<uint32_t>(value);
    found.push_back({text(enumerator_name(entry, i)), value});
  }
  return found;
}

const std::vector<Constant>& Btf::constants_named(const std::string& name) const {
  const auto [known, is_new] = found_constants_.try_emplace(name);
  for (uint32_t id = first_id_, count = btf__type_cnt(handle_); is_new && id < count; id++) {
    const btf_type* entry = btf__type_by_id(handle_, id);
    for (uint32_t i = 0; btf_is_any_enum(entry) && i < btf_vlen(entry); i++) {
      if (std::strcmp(name.c_str(), text(enumerator_name(entry, i))) == 0)
        known->second.push_back({enumerators(id)[i].value, type(id)});
    }
  }
  return known->second;
}

uint32_t Btf::find(const std::string& name, const std::function<bool(uint32_t)>& accepts) const {
  for (uint32_t id = first_id_, count = btf__type_cnt(handle_); id < count; id++) {
    const uint32_t offset = btf__type_by_id(handle_, id)->name_off;
    if (offset != 0 && name == text(offset) && accepts(id)) return id;
  }
  return 0;
}

TypePtr Btf::find_type(const TypeName& name) const {
  const auto [known, is_new] =
      found_types_.try_emplace(fmt::format("{} {}", static_cast<int>(name.kind.value_or(Kind::none)), name.name));
  if (is_new) {
    find(name.name, [&, &found = known->second](uint32_t candidate) {
      const btf_type* entry = btf__type_by_id(handle_, candidate);
      if (is_named_type(entry) && name.accepts(kind_of(entry, name.name))) found.push_back(type(candidate));
      return false;
    });
  }
  return sole_type(name, known->second);
}

TypePtr Btf::type_of_variable(const std::string& name) const {
  const uint32_t id = find(name, [&](uint32_t candidate) { return btf_is_var(btf__type_by_id(handle_, candidate)); });
  return id == 0 ? nullptr : type(btf__type_by_id(handle_, id)->type);
}

uint32_t Btf::find_function(const std::string& name) const {
  const auto is_function = [&](uint32_t id) { return btf_is_func(btf__type_by_id(handle_, id)); };
  if (++function_searches_ < searches_worth_a_table) return find(name, is_function);
  for (uint32_t id = first_id_; function_searches_ == searches_worth_a_table && id < btf__type_cnt(handle_); id++) {
    if (is_function(id)) functions_.try_emplace(text(btf__type_by_id(handle_, id)->name_off), id);
  }
  const auto found = functions_.find(name);
  return found == functions_.end() ? 0 : found->second;
}

std::optional<Signature> Btf::signature(const std::string& function) const {
  const uint32_t id = find_function(function);
  const btf_type* prototype = id == 0 ? nullptr : btf__type_by_id(handle_, btf__type_by_id(handle_, id)->type);
  if (!prototype || !btf_is_func_proto(prototype)) return std::nullopt;
  Signature signature{type(prototype->type)};
  for (uint32_t i = 0; i < btf_vlen(prototype); i++) {
    const btf_param& parameter = btf_params(prototype)[i];
    // A last parameter of type void stands for "...".
    signature.is_variadic = parameter.type == 0;
    if (!signature.is_variadic) signature.parameters.push_back({text(parameter.name_off), type(parameter.type)});
  }
  return signature;
}

void Btf::suggest_types(NearNames& near) const {
  for (uint32_t id = first_id_; id < btf__type_cnt(handle_); id++) {
    const btf_type* entry = btf__type_by_id(handle_, id);
    if (is_named_type(entry)) near.consider(text(entry->name_off));
  }
}

}  // namespace spile::debuginfo
