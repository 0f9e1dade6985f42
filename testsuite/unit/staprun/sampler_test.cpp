// The parts of sampling that need no running program.
#include <elf.h>
#include <gmock/gmock.h>

#include <vector>

#include "base/files.hpp"
#include "staprun/collector/address_space.hpp"
#include "staprun/load/control_channel.hpp"
#include "staprun/sampler/loadable.hpp"
#include "staprun/sampler/report_queue.hpp"

namespace spile::staprun {
namespace {

using sampler::Report;
using testing::ElementsAre;
using testing::HasSubstr;

TEST(AddressSpace, ANewMappingCutsAnOlderOne) {
  AddressSpace space(1);
  space.add({0x1000, 0x5000, 0x100, "old"});
  space.add({0x2000, 0x3000, 0, "new"});
  EXPECT_EQ(space.find(0xfff), nullptr);
  EXPECT_EQ(space.find(0x1fff)->end, 0x2000);
  EXPECT_EQ(space.find(0x2000)->path, "new");
  EXPECT_EQ(space.find(0x3000)->file_offset, 0x2100);
  EXPECT_EQ(space.find(0x5000), nullptr);
}

class ReportQueueTest : public testing::Test {
 protected:
  bool push(pid_t process) {
    return queue.push([&](Report& report) { report.process = process; });
  }

  std::vector<pid_t> drain() {
    std::vector<pid_t> processes;
    queue.drain([&](const Report& report) { processes.push_back(report.process); });
    return processes;
  }

  std::vector<std::byte> memory{sampler::ReportQueue::usual_bytes()};
  sampler::ReportQueue queue{memory.data(), memory.size()};
};

TEST_F(ReportQueueTest, RefusesWhenFullAndKeepsTheOrderAcrossItsEnd) {
  push(0);
  drain();
  std::vector<pid_t> accepted;
  for (pid_t process = 1; push(process); process++) accepted.push_back(process);
  EXPECT_GT(accepted.size(), queue.sample_capacity());
  EXPECT_EQ(drain(), accepted);
  EXPECT_TRUE(push(1));
}

TEST_F(ReportQueueTest, AWriterThatStallsHoldsUpNobody) {
  queue.push([&](Report& stalled) {
    for (pid_t process = 1; process <= 3000; process++) {
      ASSERT_TRUE(push(process));
      ASSERT_THAT(drain(), ElementsAre(process));
    }
    stalled.process = 9999;
  });
  EXPECT_THAT(drain(), ElementsAre(9999));
}

TEST(Obstacle, AScriptIsJudgedByItsInterpreter) {
  const TemporaryDirectory folder;
  const std::string narrow = folder.path() + "/narrow";
  const std::string script = folder.path() + "/script";
  write_file(narrow, bytes_of(Elf32_Ehdr{.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS32}}));
  write_file(script, "#! " + narrow + " -x\n");
  EXPECT_THAT(sampler::find_obstacle(script.c_str()).reason, HasSubstr("32-bit"));
  EXPECT_TRUE(sampler::find_obstacle(script.c_str()).forbids_preloading);

  write_file(script, "#!/bin/sh\n");
  EXPECT_EQ(sampler::find_obstacle(script.c_str()).reason, nullptr);
  write_file(script, "#!" + script + "\n");
  EXPECT_EQ(sampler::find_obstacle(script.c_str()).reason, nullptr);
}

}  // namespace
}  // namespace spile::staprun
