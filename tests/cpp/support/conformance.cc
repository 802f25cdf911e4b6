#include "support/conformance.h"

#include <cstdlib>
#include <cstring>

#include "gpu/launcher.h"

#if ARGPEAK_HAS_GL
#include "gl/gl.h"
#include "gl/renderer.h"
#endif

namespace argpeak::test {
namespace {

Views views_of(const std::vector<Guarded>& tensors) {
  Views views;
  for (const Guarded& tensor : tensors) views.push_back(tensor.view());
  return views;
}

void stop_posing(const Queue& queue) {
  if (queue.is_host()) return;
#if ARGPEAK_HAS_GL
  if (queue.device().backend() == Backend::gl) return gl::renderer_of(queue).pretend(std::nullopt);
#endif
  dynamic_cast<gpu::Launcher&>(queue.driver()).pretend(std::nullopt);
}

}  // namespace

Conformance::Output Conformance::output(DType dtype, const Dims& shape) {
  return {dtype, shape,
          sometimes() ? any_order(random, dtype, shape, false) : c_order(random, dtype, shape)};
}

DType Conformance::index_dtype_for(std::int64_t count) {
  for (;;) {
    const DType dtype = random.one_in(3) ? DType::int64 : kDTypes[between(1, 8)];
    const Format format(dtype);
    if (static_cast<Bits>(count) <= (format.is_signed ? format.sign : format.all)) return dtype;
  }
}

void Conformance::expect_same(const std::vector<const Guarded*>& inputs,
                              const std::vector<Output>& outputs, const Call& reference,
                              const Call& call, int methods) {
  const auto new_outputs = [&] {
    std::vector<Guarded> tensors;
    tensors.reserve(outputs.size());
    for (const Output& one : outputs) tensors.emplace_back(one.dtype, one.shape, one.placement);
    return tensors;
  };
  Views given;
  for (const Guarded* input : inputs) given.push_back(input->view());
  const std::vector<Guarded> expected = new_outputs();
  reference(given, views_of(expected));

  const auto compare = [&](const std::vector<Guarded>& actual) {
    for (std::size_t i = 0; i < actual.size(); ++i) {
      EXPECT_EQ(difference(actual[i], expected[i]), "")
          << describe(given[0]) << ", output " << i << " " << describe(actual[i].view());
    }
  };

  if (!queue.is_host()) {
    const std::vector<Guarded> actual = new_outputs();
    run_on_device(inputs, actual, call);
    compare(actual);
    return;
  }
  const bool flushes = random.one_in(2);
  on_each_instruction_set([&] {
    for (method = 0; method < methods; ++method) {
      SCOPED_TRACE(testing::Message() << "method " << method);
      const std::vector<Guarded> actual = new_outputs();
      {
        const FlushingSubnormals flushing(flushes);
        call(given, views_of(actual));
      }
      compare(actual);
    }
  });
}

void Conformance::on_each_instruction_set(const std::function<void()>& check) {
  for (const std::string_view instruction_set : instruction_sets()) {
    const int workers = random.among({1, 1, 1, 2, 3, 4, 7, 16});
    SCOPED_TRACE(testing::Message() << instruction_set << " x " << workers);
    set_instruction_set(instruction_set);
    use_workers(workers);
    check();
  }
}

/// The views keep their strides and offsets, in buffers that hold their gaps too.
void Conformance::run_on_device(const std::vector<const Guarded*>& inputs,
                                const std::vector<Guarded>& outputs, const Call& call) {
  std::vector<Tensor> buffers;
  const auto upload = [&](const Guarded& host) {
    const View& view = host.view();
    const Tensor& buffer = buffers.emplace_back(
        to_device(View(host.bytes().data(), DType::uint8, host.bytes().size()), queue));
    const std::int64_t offset = static_cast<const std::byte*>(view.data()) - host.bytes().data();
    return MutableView({queue, buffer.memory().buffer, offset}, view.dtype(), view.shape(),
                       view.strides());
  };
  Views out;
  Views in;
  for (const Guarded& output : outputs) out.push_back(upload(output));
  for (const Guarded* input : inputs) in.push_back(upload(*input));

  queue.device().backend() == Backend::gl ? pose_as_another_gl() : pose_as_another_gpu();
  call(in, out);
  stop_posing(queue);
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    std::memcpy(outputs[i].bytes().data(), to_host(buffers[i]).data(), outputs[i].bytes().size());
  }
}

void Conformance::pose_as_another_gpu() {
  auto& launcher = dynamic_cast<gpu::Launcher&>(queue.driver());
  if (random.one_in(4)) return;
  // CUDA's shuffles need whole warps.
  const bool is_cuda = queue.device().backend() == Backend::cuda;
  const int small = is_cuda ? 32 : 16;
  const int group_size = random.among({small, 128});
  launcher.pretend(gpu::Limits{group_size, random.among<std::int64_t>({7, 1 << 20}),
                               random.among<std::int64_t>({1, 300, 1 << 18}),
                               !is_cuda && random.one_in(5), launcher.own_limits().has_float64,
                               random.among({group_size, 256}),
                               random.among<std::int64_t>({0, 1 << 14, 1 << 30, 1 << 30})});
}

void Conformance::pose_as_another_gl() {
#if ARGPEAK_HAS_GL
  if (random.one_in(3)) return;
  gl::renderer_of(queue).pretend(gl::Limits{random.among({300, 2048}), random.among({7, 32, 256}),
                                            random.among<std::int64_t>({1001, 1 << 20})});
#endif
}

bool Conformance::skips_case() {
  if (HasFailure() || (cases_run_ > 0 && !random.one_in(one_case_in_))) return true;
  ++cases_run_;
  return false;
}

void Conformance::TearDown() {
  EXPECT_TRUE(cases_run_ > 0 || IsSkipped()) << "no case ran";
  stop_posing(queue);
  CpuTest::TearDown();
}

void Conformance::SetUp() {
  open(std::get<Backend>(GetParam()));
  const char* sample = std::getenv("ARGPEAK_TEST_ONE_CASE_IN");
  one_case_in_ = sample != nullptr ? std::stoi(sample) : queue.is_host() ? 1 : 5;
}

bool Conformance::can_add() const {
  if (size_of(dtype()) == 1) return false;
  if (queue.is_host() || dtype() != DType::float64) return Format(dtype()).exponent != 0;
  return dynamic_cast<gpu::Launcher&>(queue.driver()).own_limits().has_float64;
}

std::string name_of_case(const testing::TestParamInfo<std::tuple<Backend, DType>>& test) {
  return name_of_backend(std::get<Backend>(test.param))
      .append("_")
      .append(name_of(std::get<DType>(test.param)));
}

}  // namespace argpeak::test
