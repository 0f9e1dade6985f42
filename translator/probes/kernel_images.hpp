// The kernel and its modules as things to probe.
#pragma once

#include <map>

#include "ir/line_table.hpp"
#include "probes/image.hpp"
#include "target/kernel_modules.hpp"

namespace spile::probes {

/// Code or data in the kernel's address space.
class KernelSpaceImage : public Image {
 public:
  struct Position {
    ir::AnchorPtr anchor;
    int64_t offset;
  };

  /// Throws Unavailable.
  virtual Position position_of(uint64_t address) = 0;
  /// How a probe point names it: `kernel` or `module("name")`.
  virtual std::string point() const = 0;
  /// False if it has no DWARF.
  bool add_line_tables(std::vector<ir::LineTable>& tables);

  ir::Space space() const override { return ir::Space::kernel; }
  ir::Node address_of(uint64_t address) override;
  bool is_exported(const target::Symbol& symbol) override;

 protected:
  struct Region {
    uint64_t start;
    uint64_t end;
    const char* name;
  };

  using Image::Image;

  /// The code that stays in memory.
  virtual std::vector<Region> lasting_code() const = 0;
};

class Kernel : public KernelSpaceImage {
 public:
  Kernel(const target::KernelFiles& files, const target::Workspace& workspace);

  const target::KernelFiles& files() const { return contents_.files(); }
  std::string stamp() const { return contents_.stamp(); }
  std::vector<target::Tracepoint> tracepoints() const { return contents_.tracepoints(); }
  const target::ModulePaths& module_paths();
  const target::ModuleCatalogue& module_catalogue();
  bool is_per_cpu(uint64_t address);

  const target::Architecture& architecture() const override { return *files().architecture; }
  std::string point() const override { return "kernel"; }
  std::string description() const override { return "kernel " + files().release; }
  std::string dwarf_advice() const override;
  const target::SymbolTable& symbols() override { return contents_.symbols(); }
  const debuginfo::Btf* btf() override;
  Position position_of(uint64_t address) override;
  ir::Node address_of(uint64_t address) override;
  ir::Node address_of_variable(uint64_t address) override;
  ir::Node address_of_thread_local(ir::Node offset) override;
  std::optional<Refusal> refusal(uint64_t address, bool is_return) override;
  std::string look_elsewhere(const std::string& function) override;

 private:
  std::vector<Region> lasting_code() const override { return {text_}; }
  const target::ElfFile* file_with_dwarf() override;
  uint64_t address_of_symbol(const std::string& name);

  target::Workspace workspace_;
  target::KernelImage contents_;
  ir::AnchorPtr anchor_;
  Region text_{};
  std::vector<Region> forbidden_;
  std::optional<std::unique_ptr<debuginfo::Btf>> btf_;
  std::unique_ptr<target::ElfFile> debug_file_;
  std::optional<target::ModulePaths> module_paths_;
  std::optional<target::ModuleCatalogue> module_catalogue_;
};

class Module : public KernelSpaceImage {
 public:
  /// `given` is the name or path by which a probe point can find it again.
  Module(const std::string& path, std::string given, Kernel& kernel, const target::Workspace& workspace);

  /// As the kernel knows it.
  const std::string& name() const { return name_; }
  std::vector<target::Tracepoint> tracepoints() const { return target::tracepoints_in(symbols_, &file_, name_); }

  const target::Architecture& architecture() const override { return file_.architecture(); }
  std::string point() const override { return "module(" + c_quote(given_) + ")"; }
  std::string description() const override { return "module " + name_; }
  std::string dwarf_advice() const override;
  const target::SymbolTable& symbols() override { return symbols_; }
  const debuginfo::Btf* btf() override;
  Position position_of(uint64_t address) override;
  ir::Node address_of_thread_local(ir::Node offset) override {
    return kernel_.address_of_thread_local(std::move(offset));
  }
  debuginfo::TypePtr find_type(const debuginfo::TypeName& name) override;
  std::optional<debuginfo::Variable> find_global(const std::string& name, const std::string& file,
                                                 const debuginfo::Instance* near) override;
  std::optional<debuginfo::Constant> find_constant(const std::string& name) override;
  std::optional<Refusal> refusal(uint64_t address, bool is_return) override;
  std::string look_elsewhere(const std::string& function) override;
  uint64_t address_from_script(uint64_t number) override;

 private:
  struct SectionAnchor {
    ir::AnchorPtr anchor;
    uint64_t address;
  };

  const target::ElfFile* file_with_dwarf() override;
  const target::ElfFile* file_with_code() override { return &file_; }
  std::vector<Region> lasting_code() const override;
  SectionAnchor anchor_of(const target::Section& section) const;

  Kernel& kernel_;
  std::string given_;
  target::ElfFile file_;
  std::string name_;
  target::SymbolTable symbols_;
  std::map<size_t, SectionAnchor> anchors_;
  std::optional<std::unique_ptr<debuginfo::Btf>> btf_;
  std::unique_ptr<debuginfo::Btf> distilled_base_;
  std::unique_ptr<target::ElfFile> debug_file_;
};

}  // namespace spile::probes
