// The readers of ELF files, symbol tables and marker notes.
#include <fmt/core.h>
#include <gmock/gmock.h>
#include <unistd.h>

#include "elf/dynamic_linking.hpp"
#include "elf/flat_table.hpp"
#include "target/kallsyms.hpp"
#include "target/kernel_modules.hpp"

extern "C" __attribute__((noinline)) int spile_test_landmark() {
  return 42;
}

namespace spile::target {
namespace {

using testing::Contains;
using testing::EndsWith;

TEST(ElfFile, FindsAFunctionsBytesByItsSymbol) {
  const ElfFile file("/proc/self/exe");
  const SymbolTable symbols(file.symbols());
  const Symbol landmark = symbols.find("spile_test_landmark").value();
  const std::string_view in_memory(reinterpret_cast<const char*>(&spile_test_landmark), landmark.size);
  EXPECT_EQ(file.bytes_at(landmark.address).substr(0, landmark.size), in_memory);
  EXPECT_EQ(file.image().substr(file.file_offset_of(landmark.address).value(), landmark.size), in_memory);
  EXPECT_EQ(symbols.function_containing(landmark.address + landmark.size - 1).value().name, landmark.name);
  EXPECT_THAT(needed_libraries(file, ""), Contains(EndsWith("/libc.so.6")));
  EXPECT_FALSE(is_shared_library(file));
}

TEST(ElfFile, RefusesAFileThatIsCutShort) {
  const std::string whole = read_file("/bin/true");
  for (size_t length = 0; length < whole.size(); length += length / 4 + 1) {
    EXPECT_THROW(ElfFile(whole.substr(0, length), "cut"), Error) << length;
  }
}

TEST(SymbolTable, SearchesByNamePatternAndAddress) {
  const SymbolTable table(std::vector<Symbol>{{"read", 0x20, 8, SymbolKind::function, false},
                                              {"read", 0x40, 8, SymbolKind::function, true},
                                              {"ready", 0x10, 8, SymbolKind::object, true},
                                              {"write", 0x30, 8, SymbolKind::function, true}});
  EXPECT_EQ(table.named("read").size(), 2);
  EXPECT_EQ(table.find("read").value().address, 0x40);
  EXPECT_EQ(table.matching("rea*").size(), 3);
  EXPECT_EQ(table.matching("*t?").size(), 1);
  EXPECT_EQ(table.function_containing(0x37).value().name, "write");
  EXPECT_FALSE(table.function_containing(0x38));
  EXPECT_FALSE(table.function_containing(0x10));
}

TEST(SymbolTable, DemanglesToTheBareName) {
  EXPECT_EQ(demangled_name("_ZNK8geometry3Box4areaEv"), "geometry::Box::area");
  EXPECT_EQ(demangled_name("_Z6largerIiET_S0_S0_"), "larger<int>");
  EXPECT_EQ(demangled_name("_ZN3FooclEi.isra.0"), "Foo::operator()");
  EXPECT_EQ(demangled_name("_Zfoo"), "_Zfoo");
}

enum class Layout { addresses_first, addresses_last, self_relative };
constexpr uint64_t text_address = 0xffffffff81000000;
constexpr uint64_t data_address = 0xffffffff82000000;

/// Lays out kallsyms tables in which each character is its own token. Symbol N is 16 N bytes into the text.
std::string kallsyms_tables(int count, Layout layout) {
  const size_t alignment = layout == Layout::self_relative ? 4 : 8;
  const auto padded = [&](std::string_view bytes) {
    return std::string(bytes).append(-bytes.size() % alignment, '\0');
  };
  std::string names;
  std::vector<uint32_t> markers;
  std::vector<int32_t> offsets;
  for (int i = 0; i < count; i++) {
    if (i % 256 == 0) markers.push_back(names.size());
    const std::string name = fmt::format("Tf{}", i);
    names += static_cast<char>(name.size()) + name;
    offsets.push_back(i == 0 ? 0x40 : -1 - i * 16);
  }
  std::string tokens;
  std::vector<uint16_t> index;
  for (int token = 0; token < 256; token++) {
    index.push_back(tokens.size());
    tokens += {static_cast<char>(token == 0 ? '_' : token), '\0'};
  }
  const std::string addresses = padded(bytes_of(offsets)).append(bytes_of(std::vector{text_address}));
  const std::string rest = padded(bytes_of(std::vector<int32_t>{count})) + padded(names) + padded(bytes_of(markers)) +
                           padded(tokens).append(bytes_of(index));
  if (layout != Layout::self_relative)
    return "leading." + (layout == Layout::addresses_first ? addresses + rest : rest + addresses);
  std::string tables = "lead" + rest;
  for (uint64_t i = 0; i < offsets.size(); i++)
    offsets[i] = static_cast<int32_t>(text_address + i * 16 - (data_address + tables.size() + i * 4));
  return tables.append(bytes_of(offsets));
}

TEST(Kallsyms, DecodesEveryLayoutOfTheTables) {
  for (const Layout layout : {Layout::addresses_first, Layout::addresses_last, Layout::self_relative}) {
    // Each count leaves other gaps before the tables that follow the names.
    for (size_t count = 601; count < 609; count++) {
      const std::string tables = kallsyms_tables(static_cast<int>(count), layout);
      const std::vector<KernelSymbol> symbols = decode_kallsyms(tables, data_address);
      ASSERT_EQ(symbols.size(), count);
      EXPECT_EQ(symbols[0].address, layout == Layout::self_relative ? text_address : 0x40);
      EXPECT_EQ(symbols[600].address, text_address + 0x2580);
      EXPECT_EQ(symbols[600].name, "f600");
      EXPECT_EQ(symbols[600].type, 'T');
      for (size_t length = 0; length < tables.size(); length += 97)
        EXPECT_TRUE(decode_kallsyms(tables.substr(0, length), data_address).empty());
    }
  }
}

TEST(Kallsyms, LeavesModulesOutOfTheText) {
  const std::vector<KernelSymbol> symbols =
      parse_kallsyms_text("ffffffff81000010 T one\nffffffffc0000000 t two\t[module]\n");
  ASSERT_EQ(symbols.size(), 1);
  EXPECT_EQ(symbols[0].address, 0xffffffff81000010);
  EXPECT_EQ(symbols[0].name, "one");
}

TEST(Modules, AreNamedAsTheKernelNamesThem) {
  EXPECT_EQ(module_name_of("kernel/sound/snd-pcm.ko.xz"), "snd_pcm");
  EXPECT_EQ(module_name_of("./my.ko.d/probe.ko"), "probe");
}

TEST(Paths, AbsoluteLinksStayUnderTheRoot) {
  const TemporaryDirectory root;
  make_directories(root.path() + "/usr/lib");
  ASSERT_EQ(symlink("/usr/lib", (root.path() + "/lib").c_str()), 0);
  ASSERT_EQ(symlink("../../../../real", (root.path() + "/usr/lib/link").c_str()), 0);
  EXPECT_EQ(real_path_under(root.path(), root.path() + "/lib/link"), root.path() + "/real");
}

}  // namespace
}  // namespace spile::target
