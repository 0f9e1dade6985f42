#include "probes/image.hpp"

#include <fmt/core.h>

#include "debuginfo/dwarf_enumerators.hpp"
#include "debuginfo/pretty.hpp"

namespace spile::probes {
namespace {

using debuginfo::DwarfIndex;
using debuginfo::Variable;

/// A smaller file is indexed faster than the cache could be written.
constexpr size_t smallest_cached_file = size_t{512} << 10;

}  // namespace

Blob Image::derive(const target::ElfFile& file, const std::string& format, const std::string& activity,
                   const std::function<std::string()>& make) const {
  const std::string stamp = file_stamp(file.path());
  if (file.image().size() < smallest_cached_file || stamp.empty()) return Blob(make());
  return workspace_.cached(format, {file.path(), stamp}, activity + " of " + description(), make);
}

const debuginfo::DwarfInfo* Image::dwarf() {
  if (has_sought_dwarf_) return dwarf_.get();
  if (const target::ElfFile* file = file_with_dwarf()) {
    bool is_fresh = false;
    const auto build = [&] {
      is_fresh = true;
      return DwarfIndex::build(*file);
    };
    DwarfIndex index(derive(*file, DwarfIndex::format, "indexing the debug information", build));
    // A .dwo file that was missing may have come since.
    if (!is_fresh && !index.missing_units().empty()) index = DwarfIndex(Blob(build()));
    dwarf_ = std::make_unique<debuginfo::DwarfInfo>(*file, *file_with_code(), std::move(index), *this);
  }
  has_sought_dwarf_ = true;
  return dwarf_.get();
}

const debuginfo::DwarfInfo& Image::require_dwarf(const std::string& need) {
  if (!dwarf()) throw lacks_dwarf(need);
  return *dwarf_;
}

Error Image::lacks_dwarf(const std::string& need) const {
  return {"needs-dwarf",
          fmt::format("{} needs DWARF debug information, and none was found for {}", need, description()),
          dwarf_advice()};
}

debuginfo::TypePtr Image::find_type(const debuginfo::TypeName& name) {
  if (debuginfo::TypePtr type = btf() ? btf()->find_type(name) : nullptr) return type;
  return dwarf() ? dwarf()->find_type(name) : nullptr;
}

std::optional<Variable> Image::find_global(const std::string& name, const std::string& file,
                                           const debuginfo::Instance* near) {
  if (dwarf()) return dwarf()->find_global(name, file, near);
  const std::vector<target::Symbol> found = symbols().named(name);
  const debuginfo::TypePtr type = found.size() == 1 && btf() ? btf()->type_of_variable(name) : nullptr;
  if (!type) return std::nullopt;
  return debuginfo::variable_in_memory(name, type, space(),
                                       [this, address = found[0].address] { return address_of_variable(address); });
}

std::optional<debuginfo::Constant> Image::find_constant(const std::string& name) {
  // BTF is made from the DWARF, which can add only source files and the upper halves of wide values.
  if (btf()) {
    const std::vector<debuginfo::Constant>& found = btf()->constants_named(name.substr(0, name.find('@')));
    if (found.empty()) return std::nullopt;
    if (contains(name, "@") || !found.front().enumeration->enumerators) {
      require_dwarf(fmt::format("the {}enumerator '{}'", contains(name, "@") ? "" : "64-bit ", name));
    } else {
      return debuginfo::sole_constant(name, found);
    }
  }
  if (!dwarf()) return std::nullopt;
  if (!enumerator_index_) {
    enumerator_index_ = derive(dwarf()->file(), debuginfo::enumerator_index_format, "indexing the enumerators",
                               [&] { return debuginfo::build_enumerator_index(*dwarf()); });
  }
  return debuginfo::sole_constant(name, debuginfo::constants_in_index(*dwarf(), enumerator_index_->bytes(), name));
}

Error Image::unknown_global(const std::string& name) {
  if (!dwarf()) return lacks_dwarf(fmt::format("the variable '{}'", name));
  const size_t file = name.find('@');
  const DwarfIndex& index = dwarf()->index();
  NearNames near(name.substr(0, file));
  std::string hint;
  for (const DwarfIndex::Global& global : index.globals) {
    near.consider(index.text(global.name));
    if (name.substr(0, file) == index.text(global.name))
      hint = fmt::format("there is one in {}", index.text(index.units[global.entry.unit].path));
  }
  return {
      "unknown-variable", fmt::format("{} has no global variable '{}'", description(), name),
      hint.empty() ? near.hint("if another module or library has it, name that: @var(\"NAME\", \"MODULE\")") : hint};
}

void require_kernel_for(const target::ElfFile& file, const target::Architecture& kernel) {
  const target::Architecture& own = file.architecture();
  if (own.kernel_machine == kernel.elf_machine) return;
  throw Error("wrong-architecture",
              fmt::format("'{}' is for {}, which a kernel for {} does not run", file.path(), own.title, kernel.title),
              fmt::format("give -a {}", target::architecture_of_machine(own.kernel_machine)->name));
}

debuginfo::ObjectPtr variable_among(const std::vector<Variable>& variables, const std::string& name,
                                    const ir::Site& site) {
  if (name == "$$vars" || name == "$$parms") {
    return debuginfo::make_text(
        name, [variables](debuginfo::Detail detail) { return debuginfo::print_variables(variables, detail); });
  }
  for (const Variable& variable : variables) {
    if (name.substr(1) == variable.name) return debuginfo::make_object(name, variable);
  }
  throw Error("unknown-variable", fmt::format("{} has no variable '{}'", site.point, name),
              suggest_variable(variables, name));
}

std::vector<std::string> describe(const std::vector<Variable>& variables) {
  std::vector<std::string> descriptions;
  for (const Variable& variable : variables) {
    if (variable.locate().why_missing().empty())
      descriptions.push_back(fmt::format("${}:{}", variable.name, spelling(variable.type)));
  }
  return descriptions;
}

std::string suggest_variable(const std::vector<Variable>& variables, const std::string& name) {
  NearNames near(name);
  std::vector<std::string> names;
  for (const Variable& variable : variables) near.consider(names.emplace_back("$" + variable.name));
  return near.hint(names.empty() ? "it has no variables of its own" : "it has " + join(names, ", "));
}

}  // namespace spile::probes
