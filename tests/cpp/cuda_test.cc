// A caller's own CUDA streams and graphs, and the faults that the stand-in driver must catch.
#include <numeric>

#include "../cuda/stand_in.h"
#include "api/devices.h"
#include "argpeak/c.h"
#include "gpu/cuda/context.h"
#include "support/fixtures.h"

namespace argpeak::test {
namespace {

using gpu::cuda::api;
using gpu::cuda::Context;
using testing::ElementsAre;
using testing::HasSubstr;

struct HostApi {
  device::Library file{system::DriverLibrary::cuda};
  ARGPEAK_IMPORT(cuGraphDestroy);
  ARGPEAK_IMPORT(cuGraphExecDestroy);
  ARGPEAK_IMPORT(cuGraphInstantiateWithFlags);
  ARGPEAK_IMPORT(cuGraphLaunch);
  ARGPEAK_IMPORT(cuStreamBeginCapture);
  ARGPEAK_IMPORT(cuStreamCreate);
  ARGPEAK_IMPORT(cuStreamDestroy);
  ARGPEAK_IMPORT(cuStreamEndCapture);
};

const HostApi& host() {
  static const HostApi functions;
  return functions;
}

class OwnCuda : public OnDevice<testing::Test> {
 protected:
  void SetUp() override {
    open(Backend::cuda);
    if (IsSkipped()) return;
    std::iota(numbers.begin(), numbers.end(), 0);
    const Context::Current current(Context::of(0));
    for (std::size_t i = 0; i < streams.size(); ++i) {
      ASSERT_EQ(host().cuStreamCreate(&streams[i], CU_STREAM_NON_BLOCKING), CUDA_SUCCESS);
      own[i] = Queue::cuda(streams[i]);
    }
  }

  void TearDown() override {
    for (CUstream stream : streams) {
      if (stream == nullptr) continue;
      const Context::Current current(Context::of(0));
      EXPECT_EQ(host().cuStreamDestroy(stream), CUDA_SUCCESS);
    }
  }

  /// Captures `work` on the first stream, and runs the graph after `prepare`.
  void replay(const std::function<void()>& work, const std::function<void()>& prepare) {
    const Context::Current current(Context::of(0));
    CUgraph graph = nullptr;
    CUgraphExec executable = nullptr;
    ASSERT_EQ(host().cuStreamBeginCapture(streams[0], CU_STREAM_CAPTURE_MODE_GLOBAL), CUDA_SUCCESS);
    work();
    ASSERT_EQ(host().cuStreamEndCapture(streams[0], &graph), CUDA_SUCCESS);
    ASSERT_EQ(host().cuGraphInstantiateWithFlags(&executable, graph, 0), CUDA_SUCCESS);
    prepare();
    EXPECT_EQ(host().cuGraphLaunch(executable, streams[0]), CUDA_SUCCESS);
    own[0].wait();
    EXPECT_EQ(host().cuGraphExecDestroy(executable), CUDA_SUCCESS);
    EXPECT_EQ(host().cuGraphDestroy(graph), CUDA_SUCCESS);
  }

  static View on(const Queue& other, const View& x) {
    return {{other, x.memory().buffer}, x.dtype(), x.shape()};
  }

  static constexpr int kLength = 100'000;
  std::vector<std::int32_t> numbers = std::vector<std::int32_t>(kLength);
  const View row{numbers.data(), kLength};
  std::array<CUstream, 2> streams{};
  std::array<Queue, 2> own;
};

TEST_F(OwnCuda, CallsWithOutputsCanBeCaptured) {
  const Tensor x = to_device(row, own[0]);
  const Tensor best(own[0], DType::int64, {});
  const Tensor values(own[0], DType::int32, {2});
  const Tensor indices(own[0], DType::int32, {2});
  const Tensor pooled(own[0], DType::int32, {2});
  const auto work = [&] {
    argmax(x, best);
    topk(x, 2, values, indices);
    max_pool(x, pooled, {.kernel = {kLength / 2}});
  };
  work();  // Before 12.3, a driver cannot load a kernel during a capture.
  replay(work, [&] {
    numbers[7] = 2 * kLength;
    api::copy(row, x);
  });
  EXPECT_THAT(contents<std::int64_t>(to_host(best)), ElementsAre(7));
  EXPECT_THAT(contents<std::int32_t>(to_host(indices)), ElementsAre(7, kLength - 1));
  EXPECT_THAT(contents<std::int32_t>(to_host(pooled)), ElementsAre(2 * kLength, kLength - 1));
}

TEST_F(OwnCuda, TheCApiEnqueuesOnTheGivenStream) {
  const Tensor x = to_device(row, own[0]);
  const Tensor best(own[0], DType::int32, {});
  auto* input = to_dlpack<DLManagedTensor>(x);
  auto* output = to_dlpack<DLManagedTensor>(best);
  argpeak_reduce_options options;
  ASSERT_EQ(argpeak_reduce_options_init(&options, sizeof(options)), ARGPEAK_OK);
  options.queue = streams[0];
  argmax(x, best);
  replay(
      [&] {
        EXPECT_EQ(argpeak_reduce(&input->dl_tensor, &options, nullptr, &output->dl_tensor),
                  ARGPEAK_OK);
      },
      [&] {
        numbers[9] = 2 * kLength;
        api::copy(row, x);
      });
  EXPECT_THAT(contents<std::int32_t>(to_host(best)), ElementsAre(9));
  input->deleter(input);
  output->deleter(output);
}

TEST_F(OwnCuda, AResultMayBeReplacedByOneFromAnotherStream) {
  const std::array rows{to_device(row, own[0]), to_device(row, own[1])};
  Tensor best = argmax(on(Queue::cuda(streams[0]), rows[0]));
  // Each queue lasts as long as its result, and a later queue gets its address.
  for (const int i : {1, 1, 0, 0, 1, 0, 1, 1, 0})
    best = argmax(on(Queue::cuda(streams[i]), rows[i]));
  EXPECT_THAT(contents<std::int64_t>(to_host(best)), ElementsAre(kLength - 1));
  own[1].wait();
}

TEST_F(OwnCuda, BoundsMayChangeOnceTheCallHasReturned) {
  const Tensor x = to_device(row, own[0]);
  std::vector<std::int64_t> bounds{0, 10, 30};
  const Tensor best = max(x, {.over = Offsets{View(bounds.data(), 3)}});
  bounds = {0, 1, 2};
  EXPECT_THAT(contents<std::int32_t>(to_host(best)), ElementsAre(9, 29));
}

TEST_F(OwnCuda, ResultsMayBeDroppedDuringACapture) {
  const Tensor x = to_device(row, own[0]);
  const Tensor best = max(x);
  std::vector<Tensor> dropped{max(x), max(to_device(row, own[1])), max(to_device(row, queue))};
  api::lend(dropped[2], streams[1]);
  replay(
      [&] {
        dropped.clear();
        max(x, best);
      },
      [] {});
  EXPECT_THAT(contents<std::int32_t>(to_host(best)), ElementsAre(kLength - 1));
}

TEST_F(OwnCuda, OffsetsAreRefusedDuringACapture) {
  const Tensor x = to_device(row, own[0]);
  const Tensor best(own[0], DType::int32, {1});
  const std::array bounds{0, 5};
  const ReduceOptions options{.over = Offsets{View(bounds.data(), 2)}};
  replay(
      [&] {
        EXPECT_THAT(refusal<DeviceError>([&] { max(x, best, options); }),
                    HasSubstr("cannot capture"));
      },
      [] {});
}

TEST_F(OwnCuda, TwoStreamsWorkApartUntilOneLendsItsResult) {
  const Tensor first = max(to_device(row, own[0]));
  const Tensor second = min(to_device(row, own[1]));
  api::lend(first, streams[1]);
  EXPECT_THAT(contents<std::int32_t>(to_host(max(on(own[1], first)))), ElementsAre(kLength - 1));
  EXPECT_THAT(contents<std::int32_t>(to_host(second)), ElementsAre(0));
}

class CudaStandIn : public OwnCuda {
 protected:
  struct Controls {
    device::Library file{system::DriverLibrary::cuda};
    ARGPEAK_IMPORT(stand_in_fail_call);
    ARGPEAK_IMPORT(stand_in_live_objects);
    ARGPEAK_IMPORT(stand_in_take_faults);
  };

  void SetUp() override {
    OwnCuda::SetUp();
    if (IsSkipped()) return;
    if (!queue.description().starts_with("Stand-in")) GTEST_SKIP() << "this is a real driver";
  }

  static const Controls& controls() {
    static const Controls functions;
    return functions;
  }

  template <typename Call>
  static std::string fault_of(const Call& call) {
    EXPECT_THAT(refusal<DeviceError>(call), HasSubstr("CUDA failed"));
    return controls().stand_in_take_faults();
  }

  gpu::Launcher& launcher() { return dynamic_cast<gpu::Launcher&>(own[0].driver()); }
};

TEST_F(CudaStandIn, WorkWaitsForAWait) {
  const Tensor x = to_device(row, own[0]);
  const Tensor best = max(x);
  const auto* seen = static_cast<const std::int32_t*>(best.memory().buffer);
  EXPECT_NE(*seen, kLength - 1);
  own[1].wait();
  EXPECT_NE(*seen, kLength - 1);
  own[0].wait();
  EXPECT_EQ(*seen, kLength - 1);
}

TEST_F(CudaStandIn, OffsetsWaitForNothing) {
  const Tensor x = to_device(row, own[0]);
  const Tensor earlier = max(x);
  const std::array bounds{0, 5, 9};
  const Tensor best = max(x, {.over = Offsets{View(bounds.data(), 3)}});
  EXPECT_NE(*static_cast<const std::int32_t*>(earlier.memory().buffer), kLength - 1);
  EXPECT_THAT(contents<std::int32_t>(to_host(best)), ElementsAre(4, 8));
}

TEST_F(CudaStandIn, LentResultsDoNotPileUp) {
  queue.wait();
  const int live = controls().stand_in_live_objects();
  for (int i = 0; i < 40; ++i) api::lend(Tensor(own[0], DType::int8, 8 << 20), streams[1]);
  EXPECT_LE(controls().stand_in_live_objects(), live + 5);
}

TEST_F(CudaStandIn, CatchesAMissingContext) {
  EXPECT_EQ(api().cuStreamSynchronize(streams[0]), CUDA_ERROR_INVALID_CONTEXT);
  EXPECT_THAT(controls().stand_in_take_faults(), HasSubstr("no context"));
  EXPECT_THAT(fault_of([&] { Queue::cuda(streams[0], 1).wait(); }), HasSubstr("another context"));
}

TEST_F(CudaStandIn, CatchesAUseAfterAFree) {
  const View dangling = on(own[0], to_device(row, own[0]));
  const Tensor best(own[0], DType::int32, {});
  EXPECT_THAT(fault_of([&] { max(dangling, best); }), HasSubstr("after its free"));
}

TEST_F(CudaStandIn, CatchesAnUnorderedStream) {
  const Tensor best = max(to_device(row, own[0]));
  EXPECT_THAT(fault_of([&] { max(on(own[1], best)); }), HasSubstr("unordered stream"));
}

TEST_F(CudaStandIn, CatchesALaunchBeyondTheLimits) {
  const gpu::Kernel kernel{"reduce_alone", {FAMILY_REDUCE, 4, 32}};
  EXPECT_THAT(
      fault_of([&] { launcher().launch_groups(kernel, 1, 2048, gpu::ReduceParameters{}, {}); }),
      HasSubstr("beyond the limits"));
}

TEST_F(CudaStandIn, CatchesAShuffleOfPartOfAWarp) {
  const Tensor x = to_device(row, own[0]);
  gpu::Limits limits = launcher().own_limits();
  limits.group_size = 16;
  limits.busy_items = 1;
  launcher().pretend(limits);
  EXPECT_THAT(fault_of([&] { to_host(max(x)); }), HasSubstr("only some lanes"));
  own[0].wait();
}

TEST_F(CudaStandIn, CatchesAWaitOrAnAllocationInACapture) {
  const Tensor x = to_device(row, own[0]);
  replay(
      [&] {
        EXPECT_THAT(fault_of([&] { own[0].wait(); }), HasSubstr("a wait during a capture"));
        EXPECT_THAT(fault_of([&] { max(x); }), HasSubstr("an allocation during a capture"));
      },
      [] {});
}

TEST_F(CudaStandIn, CatchesALeak) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto leak = [&] {
    static const Tensor* const kept = new Tensor(queue, DType::int8, {1});
    TearDown();
    std::exit(kept->size() == 1 ? 0 : 1);
  };
  EXPECT_EXIT(leak(), testing::ExitedWithCode(70), "ends with 1 leaks");
}

TEST_F(CudaStandIn, TheSecondDeviceIsAT4) {
  const Tensor x = to_device(to_device(row, queue), Queue("cuda:1"));
  EXPECT_EQ(x.memory().queue.description(), "Stand-in 75");
  EXPECT_THAT(contents<std::int64_t>(to_host(argmax(x))), ElementsAre(kLength - 1));
}

TEST_F(CudaStandIn, AnyOneCallMayFail) {
  queue.wait();
  const int live = controls().stand_in_live_objects();
  const View few(numbers.data(), 70'000);
  const auto job = [&] {
    const Tensor best = max(to_device(few, own[0]));
    api::lend(best, streams[1]);
    return contents<std::int32_t>(to_host(on(own[1], best)));
  };
  int refusals = 0;
  for (int call = 1;; ++call) {
    controls().stand_in_fail_call(call);
    try {
      EXPECT_THAT(job(), ElementsAre(69'999)) << "call " << call;
    } catch (const DeviceError& error) {
      EXPECT_THAT(error.what(), HasSubstr("CUDA failed with status 999"));
      ++refusals;
    }
    const bool has_failed = controls().stand_in_fail_call(0) == 0;
    EXPECT_THAT(job(), ElementsAre(69'999)) << "after call " << call;
    own[0].wait();
    queue.wait();
    EXPECT_STREQ(controls().stand_in_take_faults(), "") << "call " << call;
    ASSERT_EQ(controls().stand_in_live_objects(), live) << "call " << call;
    if (!has_failed) break;
  }
  EXPECT_GT(refusals, 20);
}

}  // namespace
}  // namespace argpeak::test
