// Feeds damaged files to everything that reads ELF, marker notes, kernel images and DWARF. The seeds are the test
// suite's fixtures, so run a test that builds those first.
// instrument: common/elf/elf_file.cpp translator/target/sdt_notes.cpp translator/target/kallsyms.cpp
// instrument: common/elf/dynamic_linking.cpp common/elf/symbol_table.cpp translator/debuginfo/dwarf_*.cpp
// instrument: translator/debuginfo/place.cpp translator/debuginfo/calling_convention.cpp
// seeds: /tmp/spile-fixtures/operands /tmp/spile-fixtures/optimised /tmp/spile-fixtures/classes
// seeds: /tmp/spile-fixtures/locations.d/clang-O2 /tmp/spile-fixtures/locations.d/gcc-dwarf4-fixed
#include <cstdint>

#include "debuginfo/dwarf_code.hpp"
#include "debuginfo/dwarf_scope.hpp"
#include "debuginfo/pretty.hpp"
#include "elf/dynamic_linking.hpp"
#include "target/boot_image.hpp"
#include "target/kallsyms.hpp"
#include "target/kernel_image.hpp"
#include "target/machine_code.hpp"
#include "target/marker_operand.hpp"
#include "target/sdt_notes.hpp"

namespace {

using namespace spile;

class PlainBinary : public debuginfo::Binary {
 public:
  explicit PlainBinary(const target::ElfFile& file) : architecture_(file.architecture()), symbols_(file.symbols()) {}

  const target::Architecture& architecture() const override { return architecture_; }
  ir::Space space() const override { return ir::Space::user; }
  const target::SymbolTable& symbols() override { return symbols_; }
  ir::Node address_of(uint64_t address) override { return ir::number(static_cast<int64_t>(address)); }
  ir::Node address_of_thread_local(ir::Node offset) override { return offset; }
  const debuginfo::DwarfInfo* dwarf() override { return nullptr; }
  debuginfo::TypePtr find_type(const debuginfo::TypeName& /*name*/) override { return nullptr; }

 private:
  const target::Architecture& architecture_;
  target::SymbolTable symbols_;
};

/// An Error is the right answer to damage.
void attempt(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error&) {
    return;
  }
}

void read_function(const debuginfo::DwarfInfo& dwarf, const debuginfo::Instance& instance) {
  debuginfo::labels_of(dwarf, instance);
  debuginfo::callees_of(dwarf, instance);
  std::vector<debuginfo::Statement> statements = debuginfo::first_statements(dwarf, instance);
  statements.resize(std::min<size_t>(statements.size(), 8));
  statements.push_back({0, instance.address, 0});
  for (const debuginfo::Statement& statement : statements) {
    print_variables(debuginfo::variables_at(dwarf, instance, statement.address, statement.view),
                    debuginfo::Detail::deep);
  }
}

void read_dwarf(const target::ElfFile& file) {
  if (!file.has_dwarf()) return;
  PlainBinary binary(file);
  const debuginfo::DwarfInfo dwarf(file, file, debuginfo::DwarfIndex(Blob(debuginfo::DwarfIndex::build(file))), binary);
  for (const debuginfo::Instance& instance : dwarf.index().instances) attempt([&] { read_function(dwarf, instance); });
  for (const debuginfo::DwarfIndex::Global& global : dwarf.index().globals) {
    attempt([&] {
      if (const auto found = dwarf.find_global(dwarf.index().text(global.name), "", nullptr))
        print_variables({*found}, debuginfo::Detail::deep);
    });
  }
}

void read_markers(const target::ElfFile& file) {
  for (const target::Marker& marker : target::markers_in(file)) {
    file.symbol_seen_from("table", marker.address);
    file.string_at(marker.semaphore);
    for (const std::string& operand : marker.operands)
      attempt([&] { target::operand_syntax_of(file.architecture()).parse(operand); });
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string bytes(data, data + size);
  for (const uint16_t machine : {EM_X86_64, EM_386, EM_AARCH64}) {
    const target::Architecture& architecture = *target::architecture_of_machine(machine);
    attempt([&] { target::operand_syntax_of(architecture).parse(bytes); });
    target::instruction_set_of(architecture).decode_whole(bytes, 0x1000);
  }
  attempt([&] { target::unpack_boot_image(bytes, "input"); });
  target::decode_kallsyms(bytes, 0xffffffff82000000);
  attempt([&] {
    const target::ElfFile file(bytes, "input");
    file.build_id();
    attempt([&] { read_markers(file); });
    attempt([&] { target::plt_entries(file); });
    attempt([&] { target::thread_local_slot(file); });
    attempt([&] { target::is_shared_library(file); });
    read_dwarf(file);
  });
  return 0;
}
