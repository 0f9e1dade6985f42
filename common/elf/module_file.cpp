#include "elf/module_file.hpp"

#include <fmt/core.h>

#include "abi/control.h"
#include "base/diagnostics.hpp"
#include "base/text.hpp"
#include "elf/elf_file.hpp"

namespace spile::target {
namespace {

/// In struct module, a state and a list head come before the name.
constexpr size_t name_offset_in_module = 24;
constexpr std::string_view signature_marker = "~Module signature appended~\n";

Error not_a_module(const std::string& path, std::string_view why) {
  return {"bad-module", fmt::format("'{}' is not a built script: {}", path, why), "build one with 'stap -p4'"};
}

std::string_view up_to_nul(std::string_view text) {
  return text.substr(0, text.find('\0'));
}

}  // namespace

ModuleFile::ModuleFile(std::string path, std::string bytes) : path_(std::move(path)), bytes_(std::move(bytes)) {
  try {
    const ElfFile file(bytes_, path_);
    is_program_ = !file.is_relocatable();
    info_ = file.contents(".modinfo");
    const Section* module = file.section(".gnu.linkonce.this_module");
    if (module && file.contents(*module).size() == module->size &&
        module->size > name_offset_in_module + max_name_length)
      name_offset_ = module->file_offset + name_offset_in_module;
  } catch (const Error& error) {
    throw not_a_module(path_, replace_all(error.what(), fmt::format("'{}'", path_), "it"));
  }
  if (!is_program_ && name_offset_ == 0) throw not_a_module(path_, "it is an object file, but no kernel module");
}

std::vector<std::string> ModuleFile::info(std::string_view key) const {
  const std::string prefix = std::string(key) + "=";
  std::vector<std::string> values;
  for (const std::string& entry : split(info_, std::string_view("\0", 1))) {
    if (entry.starts_with(prefix)) values.push_back(entry.substr(prefix.size()));
  }
  return values;
}

bool ModuleFile::is_script() const {
  return is_program_ ? !info_.empty() : contains(info_, "description=" STP_DESCRIPTION);
}

std::string ModuleFile::name() const {
  return std::string(up_to_nul(std::string_view(bytes_).substr(name_offset_, max_name_length)));
}

bool ModuleFile::is_signed() const {
  return bytes_.ends_with(signature_marker);
}

void ModuleFile::rename(std::string_view name) {
  if (is_signed()) bytes_.resize(bytes_.size() - signature_marker.size());
  std::string field(name.substr(0, max_name_length));
  field.resize(max_name_length + 1);
  bytes_.replace(name_offset_, field.size(), field);
}

}  // namespace spile::target
