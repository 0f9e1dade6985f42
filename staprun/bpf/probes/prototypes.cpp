#include "staprun/bpf/probes/prototypes.hpp"

#include <bpf/bpf.h>
#include <bpf/btf.h>

#include <array>
#include <span>

namespace spile::staprun::bpf {
namespace {

bool fits_a_register(const btf* types, uint32_t id) {
  const btf_type* type = btf__type_by_id(types, btf__resolve_type(types, id));
  return type && (btf_is_ptr(type) || ((btf_is_int(type) || btf_is_any_enum(type)) && type->size <= sizeof(uint64_t)));
}

}  // namespace

void Prototypes::Free::operator()(btf* types) const {
  btf__free(types);
}

Prototypes::Module Prototypes::open_module(const std::string& name) const {
  constexpr size_t longest_name = 64;
  for (uint32_t id = 0; bpf_btf_get_next_id(id, &id) == 0;) {
    FileDescriptor descriptor(bpf_btf_get_fd_by_id(id));
    std::array<char, longest_name> found{};
    bpf_btf_info info{};
    info.name = reinterpret_cast<uintptr_t>(found.data());
    info.name_len = found.size();
    uint32_t size = sizeof info;
    if (bpf_obj_get_info_by_fd(descriptor.get(), &info, &size) == 0 && info.kernel_btf != 0 && name == found.data())
      return {std::move(descriptor), Types(btf__load_from_kernel_by_id_split(id, kernel_.get()))};
  }
  return {};
}

std::optional<Prototypes::Prototype> Prototypes::find(const std::string& module, const std::string& function) {
  if (!kernel_) kernel_.reset(btf__parse_raw("/sys/kernel/btf/vmlinux"));
  if (!kernel_) return std::nullopt;
  if (!module.empty() && !modules_.contains(module)) modules_[module] = open_module(module);
  const btf* types = module.empty() ? kernel_.get() : modules_[module].types.get();
  if (!types) return std::nullopt;
  for (uint32_t id = module.empty() ? 1 : btf__type_cnt(kernel_.get()); id < btf__type_cnt(types); id++) {
    const btf_type* type = btf__type_by_id(types, id);
    if (!btf_is_func(type) || function != btf__name_by_offset(types, type->name_off)) continue;
    const btf_type* prototype = btf__type_by_id(types, type->type);
    for (const btf_param& parameter : std::span(btf_params(prototype), btf_vlen(prototype))) {
      if (!fits_a_register(types, parameter.type)) return std::nullopt;
    }
    return Prototype{id, module.empty() ? 0 : modules_[module].descriptor.get(), btf_vlen(prototype)};
  }
  return std::nullopt;
}

}  // namespace spile::staprun::bpf
