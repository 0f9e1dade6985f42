// A program or shared library as a thing to probe.
#pragma once

#include "probes/call_plan.hpp"
#include "probes/image.hpp"

namespace spile::probes {

struct ProgramPath {
  /// What stands for / here: "", a --sysroot, or the root of a process in another mount namespace.
  std::string root;
  /// Starts with the root. Its links have been followed.
  std::string here;
  /// Where the script runs.
  std::string there;
};

class Program : public Image {
 public:
  Program(ProgramPath path, const target::Workspace& workspace);

  const ProgramPath& path() const { return path_; }
  const target::ElfFile& file() const { return file_; }
  const ir::AnchorPtr& anchor() const { return anchor_; }
  ir::Node thread_pointer() const;
  CallPlanner& call_planner();

  const target::Architecture& architecture() const override { return file_.architecture(); }
  ir::Space space() const override { return ir::Space::user; }
  std::string description() const override { return "'" + path_.here + "'"; }
  std::string dwarf_advice() const override;
  const target::SymbolTable& symbols() override;
  ir::Node address_of(uint64_t address) override;
  ir::Node address_of_thread_local(ir::Node offset) override;
  std::optional<debuginfo::Variable> find_global(const std::string& name, const std::string& file,
                                                 const debuginfo::Instance* near) override;
  std::optional<Refusal> refusal(uint64_t address, bool is_return) override;
  std::string look_elsewhere(const std::string& function) override;
  std::vector<uint64_t> implementations_of(const target::Symbol& indirect) override {
    return call_planner().map().choices_of(indirect.address);
  }

 private:
  const target::ElfFile* file_with_dwarf() override;
  const target::ElfFile* file_with_code() override { return &file_; }
  ir::Node load_word(ir::Node address, bool is_signed = false) const;
  ir::Node thread_local_block();
  ir::Node block_of_library(ir::Node number) const;
  ir::Node block_by_descriptor(const ir::Node& descriptor, int64_t offset) const;

  ProgramPath path_;
  target::ElfFile file_;
  ir::AnchorPtr anchor_;
  std::optional<std::unique_ptr<target::ElfFile>> debug_file_;
  bool has_supplementary_dwarf_ = false;
  std::optional<target::SymbolTable> symbols_;
  std::optional<CallPlanner> call_planner_;
};

}  // namespace spile::probes
