#include <gmock/gmock.h>

#include "elf/symbol_table.hpp"

namespace spile::target {
namespace {

TEST(RustNames, AreDemangledInBothSchemes) {
  EXPECT_EQ(demangled_name("_ZN4core3ptr23drop_in_place$LT$u8$GT$17h0123456789abcdefE.llvm.123"),
            "core::ptr::drop_in_place<u8>");
  EXPECT_EQ(demangled_name("_RNvNtCs1234_7mycrate3foo3bar"), "mycrate::foo::bar");
  EXPECT_EQ(demangled_name("_RNvCs1234_3pdf12PDFGenerator"), "pdf::PDFGenerator");
}

TEST(RustNames, StayMangledIfTheyWouldNeverEnd) {
  for (const char* name : {"_RNvMINvC1a1bFGzzzzzzzzzz_EuEu1c", "_RINvC1a1bFGzzzzzzzzzz_EuE", "_RNvB_1a"})
    EXPECT_EQ(demangled_name(name), name);
}

}  // namespace
}  // namespace spile::target
