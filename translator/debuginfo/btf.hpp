// The compact type information that a kernel and its modules carry.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>

#include "base/text.hpp"
#include "debuginfo/binary.hpp"
#include "debuginfo/enumerators.hpp"

struct btf;

namespace spile::debuginfo {

/// Its types refer to it, so it must outlive them. Searches by name leave out the base.
class Btf {
 public:
  /// A module's BTF continues that of its kernel, the `base`. Throws, naming `what`, if the bytes are damaged.
  Btf(std::string_view bytes, const Btf* base, Binary& binary, const std::string& what);
  Btf(const Btf&) = delete;
  Btf& operator=(const Btf&) = delete;
  ~Btf();

  /// Null if there is none. Throws if there are several.
  TypePtr find_type(const TypeName& name) const;
  TypePtr type_of_variable(const std::string& name) const;
  std::optional<Signature> signature(const std::string& function) const;
  /// One that BTF has cut to 32 bits has an enumeration with no `enumerators`.
  const std::vector<Constant>& constants_named(const std::string& name) const;
  void suggest_types(NearNames& near) const;

 private:
  TypePtr type(uint32_t id) const;
  std::vector<Member> members(uint32_t id) const;
  std::vector<Enumerator> enumerators(uint32_t id) const;
  const char* text(uint32_t offset) const;
  uint32_t find_function(const std::string& name) const;
  /// The first of this BTF's own types with that name, of a kind that `accepts`; 0 if there is none.
  uint32_t find(const std::string& name, const std::function<bool(uint32_t id)>& accepts) const;

  struct btf* handle_ = nullptr;
  Binary& binary_;
  uint32_t first_id_ = 1;
  mutable std::unordered_map<std::string, std::vector<TypePtr>> found_types_;
  mutable std::unordered_map<std::string, std::vector<Constant>> found_constants_;
  mutable int function_searches_ = 0;
  mutable std::unordered_map<std::string_view, uint32_t> functions_;
};

}  // namespace spile::debuginfo
