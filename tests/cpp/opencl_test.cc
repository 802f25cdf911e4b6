// A caller's own OpenCL queue and buffers.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <array>

#include "gpu/launcher.h"
#include "gpu/opencl/opencl.h"
#include "support/fixtures.h"

namespace argpeak::test {
namespace {

class OwnOpenCl : public OnDevice<testing::Test> {
 protected:
  void SetUp() override {
    open(Backend::opencl);
    if (IsSkipped()) return;
    cl_device_id device = nullptr;
    ASSERT_EQ(clGetCommandQueueInfo(static_cast<cl_command_queue>(queue.handle()), CL_QUEUE_DEVICE,
                                    sizeof(void*), &device, nullptr),
              CL_SUCCESS);
    context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
    commands = clCreateCommandQueue(context, device, 0, nullptr);
    std::array<float, 4> numbers{2, 7, 5, 0};
    buffer =
        clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof(numbers), numbers.data(), nullptr);
    ASSERT_NE(buffer, nullptr);
  }

  void TearDown() override {
    if (buffer == nullptr) return;
    clReleaseMemObject(buffer);
    clReleaseCommandQueue(commands);
    clReleaseContext(context);
  }

  cl_context context = nullptr;
  cl_command_queue commands = nullptr;
  cl_mem buffer = nullptr;
};

TEST_F(OwnOpenCl, ACallOnlyEnqueues) {
  // The queue is held until after the call, so any wait inside it would never end.
  cl_event gate = clCreateUserEvent(context, nullptr);
  ASSERT_EQ(clEnqueueBarrierWithWaitList(commands, 1, &gate, nullptr), CL_SUCCESS);
  const Queue own = Queue::opencl(commands);
  max(View({own, buffer}, DType::float32, {3}), MutableView({own, buffer, 12}, DType::float32, {}));
  clSetUserEventStatus(gate, CL_COMPLETE);
  clReleaseEvent(gate);

  float largest = 0;
  ASSERT_EQ(clEnqueueReadBuffer(commands, buffer, CL_TRUE, 12, 4, &largest, 0, nullptr, nullptr),
            CL_SUCCESS);
  EXPECT_EQ(largest, 7);
}

TEST_F(OwnOpenCl, OffsetsOnlyEnqueue) {
  cl_event gate = clCreateUserEvent(context, nullptr);
  ASSERT_EQ(clEnqueueBarrierWithWaitList(commands, 1, &gate, nullptr), CL_SUCCESS);
  const std::array bounds{0, 3};
  const Tensor best = max(View({Queue::opencl(commands), buffer}, DType::float32, {3}),
                          {.over = Offsets{View(bounds.data(), 2)}});
  clSetUserEventStatus(gate, CL_COMPLETE);
  clReleaseEvent(gate);
  EXPECT_THAT(contents<float>(to_host(best)), testing::ElementsAre(7));
}

TEST_F(OwnOpenCl, AlignmentHoldsForTheHostsMemoryAndForACopyOfIt) {
  alignas(16) std::array<float, 16> numbers{};
  cl_mem wrapped = clCreateBuffer(context, CL_MEM_USE_HOST_PTR, 32, &numbers[1], nullptr);
  const Queue own = Queue::opencl(commands);
  auto& launcher = dynamic_cast<gpu::Launcher&>(own.driver());
  EXPECT_EQ(launcher.alignment(wrapped, 12), 4);
  EXPECT_EQ(launcher.alignment(wrapped, 0), 4);
  EXPECT_EQ(launcher.alignment(buffer, 0), 16);
  clReleaseMemObject(wrapped);
}

TEST(OpenClLanguage, OldAndNarrowDevicesAreNotUsable) {
  using gpu::opencl::check_language;
  EXPECT_THAT(refusal<DeviceError>([] { check_language("OpenCL C 1.1 ", "FULL_PROFILE", ""); }),
              testing::HasSubstr("need OpenCL C 1.2"));
  EXPECT_THAT(refusal<DeviceError>([] { check_language("OpenCL C 1.2", "EMBEDDED_PROFILE", ""); }),
              testing::HasSubstr("64-bit integers"));
  EXPECT_NO_THROW(check_language("OpenCL C 3.0", "EMBEDDED_PROFILE", "cl_khr_fp16 cles_khr_int64"));
}

TEST_F(OwnOpenCl, AViewMustLieInItsBufferAndContext) {
  EXPECT_THAT(refusal<ValueError>(
                  [&] { return View({Queue::opencl(commands), buffer, 4}, DType::float32, {4}); }),
              testing::HasSubstr("its buffer has 16"));
  EXPECT_THAT(refusal<ValueError>([&] { return View({queue, buffer}, DType::float32, {4}); }),
              testing::HasSubstr("another context"));
}

}  // namespace
}  // namespace argpeak::test
