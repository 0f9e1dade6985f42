#include "staprun/images/perf_map.hpp"

#include <fmt/core.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <fstream>

namespace spile::staprun {
namespace {

constexpr size_t plenty = size_t{1} << 20;

TEST(CodeNames, ALaterRangeHidesThoseItOverlaps) {
  CodeNames names;
  for (const char* line : {"1000 100 old", "1100 10 kept", "0x1080 0x20 JS:*new file.js:1\n"}) names.add_line(line);
  EXPECT_EQ(names.name_at(0x1000), "");
  EXPECT_EQ(names.name_at(0x109f), "new file.js:1");
  EXPECT_EQ(names.name_at(0x10a0), "");
  EXPECT_EQ(names.name_at(0x1100), "kept");
}

TEST(CodeNames, PassesOverWhatIsNoEntry) {
  CodeNames names;
  for (const char* line : {"", "10", "10 10", "10 10 ", "10 0 empty", "-1 10 x", "ffffffffffffffff 2 wraps", "1g 1 x"})
    names.add_line(line);
  EXPECT_TRUE(names.entries().empty());
}

class OwnPerfMap : public testing::Test {
 protected:
  ~OwnPerfMap() override { unlink(path_.c_str()); }
  void write(const std::string& text, std::ios::openmode mode = std::ios::app) { std::ofstream(path_, mode) << text; }

  std::string path_ = fmt::format("/tmp/perf-{}.map", getpid());
  PerfMap map_{getpid(), 0};
};

TEST_F(OwnPerfMap, FollowsGrowthAndRewriting) {
  EXPECT_FALSE(map_.refresh(plenty));
  write("10 10 one\n20 10 tw", std::ios::trunc);
  EXPECT_TRUE(map_.refresh(plenty));
  EXPECT_EQ(map_.names().name_at(0x20), "");
  write("o\n" + std::string(200'000, '5') + " 1 too long\n30 10 three\n");
  EXPECT_TRUE(map_.refresh(plenty));
  EXPECT_FALSE(map_.refresh(plenty));
  EXPECT_EQ(map_.names().name_at(0x20), "two");
  EXPECT_EQ(map_.names().entries().size(), 3U);
  write("10 10 anew\n", std::ios::trunc);
  EXPECT_TRUE(map_.refresh(plenty));
  EXPECT_EQ(map_.names().name_at(0x10), "anew");
}

TEST_F(OwnPerfMap, FollowsNoLink) {
  const TemporaryDirectory folder;
  write_file(folder.path() + "/secret", "10 10 secret\n");
  unlink(path_.c_str());
  ASSERT_EQ(symlink((folder.path() + "/secret").c_str(), path_.c_str()), 0);
  EXPECT_FALSE(map_.refresh(plenty));
}

}  // namespace
}  // namespace spile::staprun
