// A kernel, module or program, with whatever debug information it has.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "debuginfo/btf.hpp"
#include "debuginfo/dwarf_info.hpp"
#include "probes/derived_probe.hpp"
#include "target/workspace.hpp"

namespace spile::probes {

/// Why no probe can go at some address.
struct Refusal {
  /// Follows the function's name.
  std::string why;
  /// The code is gone before any script runs, so a wildcard passes over it in silence.
  bool is_absent = false;
};

/// Each part is read when it is first needed.
class Image : public debuginfo::Binary {
 public:
  /// For messages, such as "module overlay".
  virtual std::string description() const = 0;
  /// How to get its DWARF.
  virtual std::string dwarf_advice() const = 0;
  virtual const debuginfo::Btf* btf() { return nullptr; }
  virtual std::optional<Refusal> refusal(uint64_t address, bool is_return) = 0;
  virtual bool is_exported(const target::Symbol& symbol) { return symbol.is_global; }
  /// A hint that names another image with a function that fits the pattern; empty if there is none.
  virtual std::string look_elsewhere(const std::string& /*function*/) { return {}; }
  /// The address that a number in a probe point stands for.
  virtual uint64_t address_from_script(uint64_t number) { return number; }

  /// The functions that an indirect one may pick.
  virtual std::vector<uint64_t> implementations_of(const target::Symbol& /*indirect*/) { return {}; }

  const debuginfo::DwarfInfo* dwarf() override;
  /// `need` says what is asked for, as in "a statement probe".
  const debuginfo::DwarfInfo& require_dwarf(const std::string& need);
  Error lacks_dwarf(const std::string& need) const;

  debuginfo::TypePtr find_type(const debuginfo::TypeName& name) override;
  /// See DwarfInfo::find_global.
  virtual std::optional<debuginfo::Variable> find_global(const std::string& name, const std::string& file,
                                                         const debuginfo::Instance* near);
  Error unknown_global(const std::string& name);
  /// An enumerator of any source file; see constants_in_index() for `name`. Throws if it is ambiguous.
  virtual std::optional<debuginfo::Constant> find_constant(const std::string& name);

 protected:
  explicit Image(target::Workspace workspace) : workspace_(std::move(workspace)) {}

  /// Null if there is no such file.
  virtual const target::ElfFile* file_with_dwarf() = 0;
  virtual const target::ElfFile* file_with_code() { return file_with_dwarf(); }
  /// What `make` derives from a file, from the cache if the file is large.
  Blob derive(const target::ElfFile& file, const std::string& format, const std::string& activity,
              const std::function<std::string()>& make) const;

 private:
  target::Workspace workspace_;
  bool has_sought_dwarf_ = false;
  std::unique_ptr<debuginfo::DwarfInfo> dwarf_;
  std::optional<Blob> enumerator_index_;
};

/// A probe that lies in an image, which @cast and @var then search when they name none.
class ImageProbe : public DerivedProbe {
 public:
  using DerivedProbe::DerivedProbe;

  virtual Image& image() const = 0;
  /// The function around the probe; null if there is none, or no DWARF.
  virtual const debuginfo::Instance* instance() const { return nullptr; }
  /// Whether `$name` means a variable of the source, as @var("name") does.
  virtual bool has_source_variables() const { return false; }
};

/// Throws unless a kernel of that architecture can run the file.
void require_kernel_for(const target::ElfFile& file, const target::Architecture& kernel);

/// For probes whose variables are a fixed list. Adds $$vars and $$parms, and throws for an unknown name.
debuginfo::ObjectPtr variable_among(const std::vector<debuginfo::Variable>& variables, const std::string& name,
                                    const ir::Site& site);
/// "$name:type" for each that has a place.
std::vector<std::string> describe(const std::vector<debuginfo::Variable>& variables);
/// Offers the nearest of the variables' names, or else all of them.
std::string suggest_variable(const std::vector<debuginfo::Variable>& variables, const std::string& name);

}  // namespace spile::probes
