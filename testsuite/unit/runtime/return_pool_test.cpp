// The expected sizes follow lib/objpool.c, and kernel/kprobes.c before it.
#include "platform.hpp"

extern "C" {
#include "linux/probes/return_pool.h"
}

namespace spile::test {
namespace {

constexpr stp_u64 page = 4096;
constexpr stp_u64 megabyte = 1 << 20;
constexpr stp_u64 budget = 64 * megabyte;

TEST(ReturnPoolTest, WithRingsEveryCpuHasRoomForAllInstances) {
  const stp_return_pool pool{.cpus = 256, .page_bytes = page, .instance_bytes = 48, .has_rings = true};
  // 1,536 instances need a ring of 2,048 pointers, which with its head spills into a fifth page.
  EXPECT_EQ(stp_return_pool_bytes(&pool, 1536), 5 * megabyte);
  EXPECT_EQ(stp_return_pool_bytes(&pool, 1), megabyte);
}

TEST(ReturnPoolTest, WithoutRingsEachInstanceIsAllocatedAlone) {
  const stp_return_pool pool{.cpus = 256, .page_bytes = page, .instance_bytes = 48 + 520, .has_rings = false};
  EXPECT_EQ(stp_return_pool_bytes(&pool, 100), 100 * 1024);
}

TEST(ReturnPoolTest, AFewSitesGetPlenty) {
  const stp_return_pool small{.cpus = 2, .page_bytes = page, .instance_bytes = 48, .has_rings = true};
  EXPECT_EQ(stp_usual_return_instances(&small, 1, budget), 8192);
  EXPECT_EQ(stp_usual_return_instances(&small, 10'000, budget), 16);
  const stp_return_pool large{.cpus = 256, .page_bytes = page, .instance_bytes = 48, .has_rings = true};
  EXPECT_EQ(stp_usual_return_instances(&large, 4, budget), 4096) << "8,192 would take 17 pages on each CPU";
  const stp_return_pool middling{.cpus = 32, .page_bytes = page, .instance_bytes = 48, .has_rings = true};
  EXPECT_EQ(stp_usual_return_instances(&middling, 200, budget), 6 * 32);
}

TEST(ReturnPoolTest, ManySitesKeepToTheBudgetOrTakeTheLeastThatTheKernelAllows) {
  for (const stp_u64 cpus : {1, 2, 48, 256, 1024}) {
    for (const stp_u64 sites : {1, 30, 1000, 40'000}) {
      const stp_return_pool pool{.cpus = cpus, .page_bytes = page, .instance_bytes = 48, .has_rings = true};
      const stp_u64 instances = stp_usual_return_instances(&pool, sites, budget);
      const stp_u64 one_for_each_cpu = stp_return_pool_bytes(&pool, std::max<stp_u64>(cpus, 16));
      EXPECT_GE(instances, cpus);
      EXPECT_LE(sites * stp_return_pool_bytes(&pool, instances), std::max(budget, sites * one_for_each_cpu));
    }
  }
}

}  // namespace
}  // namespace spile::test
