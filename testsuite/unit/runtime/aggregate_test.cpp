#include <algorithm>
#include <numeric>
#include <random>

#include "platform.hpp"

namespace spile::test {
namespace {

class AggregateTest : public RuntimeTest {
 protected:
  AggregateTest() { stp_aggregate_clear(aggregate, &global); }

  stp_s64 extract(stp_statistic statistic) { return stp_aggregate_extract(c, aggregate, statistic); }

  // -20 to 40 in steps of 7, and a logarithmic one.
  const std::array<stp_histogram_shape, 2> shapes{{{-20, 7, 0, 11}, {0, 0, 11, STP_LOG_BUCKETS}}};
  const stp_global global{
      .kind = STP_AGGREGATE, .histograms = shapes.data(), .histogram_count = 2, .tracks_variance = 1};
  std::vector<stp_u64> memory = std::vector<stp_u64>(stp_aggregate_bytes(&global) / 8);
  stp_aggregate* aggregate = reinterpret_cast<stp_aggregate*>(memory.data());
};

int logarithmic_bucket(stp_s64 sample) {
  int bucket = STP_LOG_BUCKETS / 2;
  for (; sample != 0; sample /= 2) bucket += sample > 0 ? 1 : -1;
  return bucket;
}

TEST_F(AggregateTest, AgreesWithItsSamples) {
  std::mt19937_64 random(2);
  for (int round = 0; round < 300; round++) {
    stp_aggregate_clear(aggregate, &global);
    std::vector<stp_s64> samples(2 + random() % 50);
    const stp_s64 centre = round % 3 == 0 ? stp_s64{1} << 50 : 0;
    std::vector<stp_s64> counts(shapes[1].first_bucket + STP_LOG_BUCKETS);
    for (stp_s64& sample : samples) {
      sample = centre + (static_cast<stp_s64>(random()) >> (36 + round % 24));
      stp_aggregate_add(aggregate, &global, sample);
      counts[sample < -20 ? 0 : std::min<stp_s64>((sample + 20) / 7 + 1, 10)]++;
      counts[shapes[1].first_bucket + logarithmic_bucket(sample)]++;
    }
    const auto count = static_cast<stp_s64>(samples.size());
    const stp_s64 sum = std::accumulate(samples.begin(), samples.end(), stp_s64{0});
    __int128 squared_differences = 0;
    for (const stp_s64 one : samples) {
      for (const stp_s64 other : samples) squared_differences += static_cast<__int128>(one - other) * (one - other);
    }
    EXPECT_EQ(extract(STP_COUNT), count);
    EXPECT_EQ(extract(STP_SUM), sum);
    EXPECT_EQ(extract(STP_AVERAGE), sum / count);
    EXPECT_EQ(extract(STP_MIN), *std::min_element(samples.begin(), samples.end()));
    EXPECT_EQ(extract(STP_MAX), *std::max_element(samples.begin(), samples.end()));
    EXPECT_EQ(extract(STP_VARIANCE), static_cast<stp_s64>(squared_differences / (2 * count * (count - 1))));
    for (const stp_histogram_shape& shape : shapes) {
      for (stp_u32 i = 0; i < shape.bucket_count; i++) {
        ASSERT_EQ(stp_histogram_bucket(c, aggregate, &shape, i), counts[shape.first_bucket + i]);
      }
    }
  }
}

TEST_F(AggregateTest, TakesTheExtremes) {
  stp_aggregate_add(aggregate, &global, INT64_MIN);
  stp_aggregate_add(aggregate, &global, INT64_MAX);
  EXPECT_EQ(extract(STP_VARIANCE), INT64_MAX);
  stp_histogram_print(c, nullptr, aggregate, &shapes[1]);
  const std::string text = take_output();
  EXPECT_NE(text.find("\n-9223372036854775808 |@ "), std::string::npos);
  EXPECT_NE(text.find("\n 4611686018427387904 |@ "), std::string::npos);
}

TEST_F(AggregateTest, WithNoSamplesHasOnlyACountAndASum) {
  EXPECT_EQ(extract(STP_COUNT) + extract(STP_SUM), 0);
  EXPECT_EQ(take_error(), "");
  for (const stp_statistic statistic : {STP_MIN, STP_MAX, STP_AVERAGE, STP_VARIANCE}) {
    extract(statistic);
    EXPECT_EQ(take_error(), "empty aggregate (test its @count first)");
  }
}

}  // namespace
}  // namespace spile::test
