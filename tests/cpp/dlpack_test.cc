#include <dlpack/dlpack.h>

#include <array>
#include <span>

#include "support/fixtures.h"
#include "support/reference.h"

namespace argpeak::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST(DLPack, ImportsWithOffsetAndNoStrides) {
  std::array<float, 5> data = {99, 1, 5, 7, 2};
  std::array<std::int64_t, 2> shape = {2, 2};
  DLTensor tensor{data.data(), {kDLCPU, 0}, 2, {kDLFloat, 32, 1}, shape.data(), nullptr, 4};
  EXPECT_THAT(contents<float>(max(from_dlpack(tensor), {.axes = 1})), ElementsAre(5, 7));

  tensor.dtype.code = kDLComplex;
  EXPECT_THAT(refusal<TypeError>([&] { from_dlpack(tensor); }), HasSubstr("complex"));
  tensor.device.device_type = kDLMetal;
  EXPECT_THAT(refusal<ValueError>([&] { from_dlpack(tensor); }), HasSubstr("device type 8"));
}

TEST(DLPack, AnExportKeepsItsTensorAlive) {
  const std::array<std::int8_t, 6> data = {1, 9, 3, 8, 2, 4};
  auto* managed = to_dlpack<DLManagedTensor>(argmax(View(data.data(), {3, 2}), {.axes = 1}));
  const DLTensor& tensor = managed->dl_tensor;
  EXPECT_EQ(tensor.dtype.code, kDLInt);
  EXPECT_EQ(tensor.dtype.bits, 64);
  EXPECT_EQ(tensor.strides[0], 1);
  EXPECT_THAT(contents<std::int64_t>(from_dlpack(tensor)), ElementsAre(1, 1, 1));
  managed->deleter(managed);
}

TEST(DLPack, OnlyAMutableViewIsExportedAsWritable) {
  // DLManagedTensorVersioned, which older headers lack.
  struct Versioned {
    struct {
      std::uint32_t major;
      std::uint32_t minor;
    } version;
    void* manager_ctx;
    void (*deleter)(Versioned*);
    std::uint64_t flags;
    DLTensor dl_tensor;
  };
  const auto flags_of = [](const auto& view) {
    auto* managed = to_dlpack<Versioned>(view);
    const std::uint64_t flags = managed->flags;
    managed->deleter(managed);
    return flags;
  };
  const Tensor tensor(DType::int8, 2);
  EXPECT_EQ(flags_of(tensor), 0U);
  EXPECT_EQ(flags_of(MutableView(tensor)), 0U);
  EXPECT_EQ(flags_of(View(tensor)), 1U);
}

TEST(DLPack, EveryTypeSurvivesARoundTrip) {
  const std::array<std::int64_t, 6> memory{};
  for (const DType dtype : kDTypes) {
    const View view(&memory[2], dtype, {2, 3}, {24, -8});
    auto* managed = to_dlpack<DLManagedTensor>(view);
    const View back = from_dlpack(managed->dl_tensor);
    managed->deleter(managed);
    EXPECT_EQ(back.dtype(), dtype);
    EXPECT_EQ(back.strides(), view.strides());
    EXPECT_EQ(back.data(), view.data());
  }
  const View field(memory.data(), {2}, {9});
  EXPECT_EQ(refusal<ValueError>([&] { to_dlpack<DLManagedTensor>(field); }),
            "strides (9,) must be multiples of 8 bytes for DLPack");
}

TEST(DLPack, ANegativeStrideMayComeDividedAsUnsigned) {
  std::array<float, 3> numbers{7, 1, 2};
  std::int64_t length = 3;
  std::int64_t stride = (std::int64_t{1} << 62) - 1;
  const DLTensor reversed{&numbers[2], {kDLCPU, 0}, 1, {kDLFloat, 32, 1}, &length, &stride, 0};
  EXPECT_THAT(contents<std::int64_t>(argmax(from_dlpack(reversed))), ElementsAre(2));
}

}  // namespace
}  // namespace argpeak::test
