// Device names, copies, placement errors and large offsets.
#include <numeric>
#include <thread>
#include <vector>

#include "support/fixtures.h"

namespace argpeak::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST(Devices, Names) {
  EXPECT_EQ(Device("cuda:2"), Device(Backend::cuda, 2));
  EXPECT_EQ(Device("opencl").name(), "opencl:0");
  EXPECT_EQ(devices().front().name(), "cpu");
  for (const char* bad : {"tpu", "cuda:", "cuda:-1", "cuda:1x", ""}) {
    EXPECT_THAT(refusal<ValueError>([&] { return Device(bad); }), HasSubstr("device must be"));
  }
}

TEST(Devices, AnAbsentOneIsNeverReplaced) {
  const float one = 1;
  for (const char* absent : {"cpu:1", "opencl:99", "cuda:99", "gl:99"}) {
    EXPECT_THAT(refusal<DeviceError>([&] { max(View(&one, {}), {.device = absent}); }),
                HasSubstr(std::string("device '").append(absent).append("' is not usable: ")));
  }
}

class DeviceTest : public OnDevice<testing::TestWithParam<Backend>> {
 protected:
  void SetUp() override { open(GetParam()); }

  const std::vector<std::int32_t> numbers{3, 9, 4, 8, 1, 8};
  const View matrix{numbers.data(), {2, 3}};
};

TEST_P(DeviceTest, ResultsStayWhereTheInputIs) {
  const Tensor indices = argmax(to_device(matrix, queue), {.axes = 1});
  EXPECT_EQ(indices.memory().queue.device(), queue.device());
  EXPECT_THAT(refusal<ValueError>([&] { indices.data<std::int64_t>(); }), HasSubstr("to_host()"));
  EXPECT_THAT(contents<std::int64_t>(to_host(indices)), ElementsAre(1, 0));
}

TEST_P(DeviceTest, AHostViewGoesThereAndBack) {
  const View reversed_ends(&numbers[5], {2, 2}, {-12, -8});
  std::vector<std::uint8_t> out(4, 7);
  argmin(reversed_ends, MutableView(out.data(), {2}, {2}),
         {.axes = 1, .ties = Ties::last, .device = queue.device()});
  EXPECT_THAT(out, ElementsAre(1, 7, 1, 7));
}

TEST_P(DeviceTest, RefusesViewsInDifferentPlaces) {
  const Tensor x = to_device(matrix, queue);
  EXPECT_THAT(refusal<ValueError>([&] { max(x, Tensor(DType::int32, {})); }),
              HasSubstr("out is on 'cpu'"));
  EXPECT_THAT(refusal<ValueError>([&] { max(x, {.device = "cpu"}); }), HasSubstr("to_device()"));
  EXPECT_THAT(refusal<ValueError>([&] { max(x, x, {.axes = Axes::none()}); }),
              HasSubstr("overlaps x"));
}

TEST_P(DeviceTest, ABadIndexIsSkippedOnlyWhereItCannotBeChecked) {
  if (GetParam() == Backend::gl) GTEST_SKIP() << "it has no unpooling";
  const std::vector<std::int64_t> bad{1, 0, 99, -1, 2, INT64_MIN};
  const View indices(bad.data(), {2, 3});
  const Tensor spread =
      max_unpool(to_device(matrix, queue), to_device(indices, queue), {6}, {.kernel = {2}});
  EXPECT_THAT(contents<std::int32_t>(to_host(spread)),
              ElementsAre(0, 3, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0));
  EXPECT_THROW(max_unpool(matrix, indices, {6}, {.kernel = {2}, .device = queue.device()}),
               ValueError);
}

TEST_P(DeviceTest, ExhaustedMemoryLeavesItUsable) {
  EXPECT_THROW(Tensor(queue, DType::int8, std::int64_t{1} << 50), DeviceMemoryError);
  EXPECT_THAT(contents<std::int32_t>(max(matrix, {.device = queue.device()})), ElementsAre(9));
}

TEST_P(DeviceTest, ConcurrentCallers) {
  const auto call = [&](std::int32_t first) {
    std::vector<std::int32_t> row(5000);
    std::iota(row.begin(), row.end(), first);
    const Tensor x = to_device(View(row.data(), row.size()), queue);
    for (int i = 0; i < 30; ++i)
      EXPECT_THAT(contents<std::int32_t>(to_host(min(x))), ElementsAre(first));
  };
  const std::jthread other(call, 1);
  call(2);
}

TEST_P(DeviceTest, OffsetsPastTwoToThe31) {
  constexpr std::int64_t kApart = std::int64_t{1} << 30;
  std::optional<Tensor> buffer;
  try {
    buffer.emplace(queue, DType::uint8, 2 * kApart + 64);
  } catch (const DeviceMemoryError& error) {
    GTEST_SKIP() << error.what();
  }
  // Only the pages of these elements are touched.
  const MutableView spread(buffer->memory(), DType::int32, {2, 3}, {4, kApart});
  max(to_device(matrix, queue), spread, {.axes = Axes::none()});
  EXPECT_THAT(contents<std::int64_t>(to_host(argmax(spread, {.axes = 1, .ties = Ties::last}))),
              ElementsAre(1, 2));
  EXPECT_THAT(contents<std::int32_t>(to_host(max_pool(spread, {.kernel = {2, 1}}))),
              ElementsAre(8, 9, 8));
}

INSTANTIATE_TEST_SUITE_P(, DeviceTest, testing::Values(Backend::opencl, Backend::cuda, Backend::gl),
                         [](const auto& test) { return name_of_backend(test.param); });

}  // namespace
}  // namespace argpeak::test
