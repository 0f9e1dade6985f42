// From --kprobe to a probe.
#include "driver/kprobe_rules.hpp"

#include <gmock/gmock.h>

#include "base/diagnostics.hpp"

namespace spile::driver {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

TEST(KprobeOption, NamesTheEventAfterItsLocation) {
  const auto script = [](const char* argument) { return script_for_kprobe(argument, 20); };
  EXPECT_EQ(R"(probe kprobe.function("schedule+0x0") { __record_rule("schedule") })", script("schedule"));
  EXPECT_EQ(R"(probe kprobe.function("schedule+0x4c0") { __record_rule("schedule+0x4c0") })", script("schedule+1216"));
  EXPECT_EQ(R"(probe kprobe.function("0xffffffff814abc30") { __record_rule("0xffffffff814abc30") })",
            script("0XFFFFFFFF814ABC30"));
  EXPECT_EQ(R"(probe kprobe.function("f.isra.0+0x8") { __record_rule("a=\"b\") }") })",
            script("a=\"b\") }=f.isra.0+010"));
  EXPECT_THAT([&] { script("a_name_of_21_bytes___=f"); }, ThrowsMessage<Error>(HasSubstr("longer than 20")));
}

}  // namespace
}  // namespace spile::driver
