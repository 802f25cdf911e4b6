// oneDNN's and XNNPACK's max pooling, prepared once so that the benchmark times only the kernels.
// Buffers are given channels last.
#include <nanobind/nanobind.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>
#include <xnnpack.h>

#include <array>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <memory>
#include <numeric>
#include <oneapi/dnnl/dnnl.hpp>
#include <stdexcept>
#include <string>
#include <unordered_map>
#include <vector>

namespace {

namespace nb = nanobind;
using Sizes = std::vector<std::int64_t>;

void* pointer(std::uintptr_t address) {
  return reinterpret_cast<void*>(address);  // NOLINT(performance-no-int-to-ptr)
}

nb::object onednn(std::uintptr_t input, std::uintptr_t output, const std::string& dtype,
                  const Sizes& shape, const Sizes& kernel, const Sizes& stride,
                  const Sizes& padding, bool with_indices, bool is_channels_last) {
  using dnnl::memory;
  using Tag = memory::format_tag;
  using Type = memory::data_type;
  const Type type = dtype == "float32" ? Type::f32 : dtype == "bfloat16" ? Type::bf16 : Type::u8;
  const std::size_t inner = kernel.size() - 1;
  const Tag last = std::array{Tag::nwc, Tag::nhwc, Tag::ndhwc}[inner];
  const Tag first = std::array{Tag::ncw, Tag::nchw, Tag::ncdhw}[inner];
  const Tag tag = is_channels_last ? last : first;
  Sizes pooled = shape;
  for (std::size_t i = 0; i <= inner; ++i)
    pooled[i + 2] = (shape[i + 2] + 2 * padding[i] - kernel[i]) / stride[i] + 1;

  const dnnl::engine engine(dnnl::engine::kind::cpu, 0);
  dnnl::stream stream(engine);
  memory source({shape, type, tag}, engine);
  memory result({pooled, type, tag}, engine);
  // Training keeps a workspace of window indices.
  const auto kind =
      with_indices ? dnnl::prop_kind::forward_training : dnnl::prop_kind::forward_inference;
  const dnnl::pooling_forward::primitive_desc description(
      {kind, dnnl::algorithm::pooling_max, source.get_desc(), result.get_desc(), stride, kernel,
       padding, padding},
      engine);
  const dnnl::pooling_forward pool(description);
  const std::unordered_map<int, memory> arguments{
      {DNNL_ARG_SRC, source},
      {DNNL_ARG_DST, result},
      {DNNL_ARG_WORKSPACE, memory(description.workspace_desc(), engine)}};
  const auto run = [engine, pool, stream, arguments] { pool.execute(stream, arguments); };

  memory given({shape, type, last}, engine, pointer(input));
  memory wanted({pooled, type, last}, engine, pointer(output));
  dnnl::reorder(given, source).execute(stream, given, source);
  run();
  dnnl::reorder(result, wanted).execute(stream, result, wanted);
  return nb::cpp_function(run);
}

void check(xnn_status status) {
  if (status != xnn_status_success)
    throw std::runtime_error("XNNPACK's status is " + std::to_string(status));
}

nb::object xnnpack(std::uintptr_t input, std::uintptr_t output, const std::string& dtype,
                   Sizes shape, Sizes kernel, Sizes stride, Sizes padding, bool with_indices,
                   int threads) {
  if (kernel.size() > 2 || dtype == "bfloat16" || (with_indices && stride != kernel)) {
    throw std::runtime_error("it has no 3-D, no bfloat16, and no indices for overlapping windows");
  }
  if (kernel.size() == 1) {
    shape.insert(shape.begin() + 2, 1);
    kernel.insert(kernel.begin(), 1);
    stride.insert(stride.begin(), 1);
    padding.insert(padding.begin(), 0);
  }
  const auto count = static_cast<std::size_t>(
      std::reduce(shape.begin(), shape.end(), std::int64_t{1}, std::multiplies()));
  // XNNPACK reads past the end of its input.
  const auto source = std::make_shared<std::vector<float>>(count + XNN_EXTRA_BYTES);
  const auto indices = std::make_shared<std::vector<std::uint32_t>>(count);
  std::memcpy(source->data(), pointer(input), count * (dtype == "uint8" ? 1 : 4));
  const std::shared_ptr<pthreadpool> pool(pthreadpool_create(threads), pthreadpool_destroy);

  check(xnn_initialize(nullptr));
  const std::vector<std::uint32_t> p(padding.begin(), padding.end());
  const std::vector<std::uint32_t> k(kernel.begin(), kernel.end());
  const std::vector<std::uint32_t> s(stride.begin(), stride.end());
  const std::vector<std::size_t> n(shape.begin(), shape.end());
  xnn_operator_t op = nullptr;
  if (with_indices) {
    check(xnn_create_argmax_pooling2d_nhwc_f32(p[0], p[1], p[0], p[1], k[0], k[1], n[1], n[1], n[1],
                                               0, &op));
    check(xnn_setup_argmax_pooling2d_nhwc_f32(op, n[0], n[2], n[3], source->data(),
                                              static_cast<float*>(pointer(output)), indices->data(),
                                              pool.get()));
  } else if (dtype == "uint8") {
    check(xnn_create_max_pooling2d_nhwc_u8(p[0], p[1], p[0], p[1], k[0], k[1], s[0], s[1], 1, 1,
                                           n[1], n[1], n[1], 0, 255, 0, &op));
    check(xnn_setup_max_pooling2d_nhwc_u8(op, n[0], n[2], n[3],
                                          reinterpret_cast<std::uint8_t*>(source->data()),
                                          static_cast<std::uint8_t*>(pointer(output)), pool.get()));
  } else {
    check(xnn_create_max_pooling2d_nhwc_f32(p[0], p[1], p[0], p[1], k[0], k[1], s[0], s[1], 1, 1,
                                            n[1], n[1], n[1], -INFINITY, INFINITY, 0, &op));
    check(xnn_setup_max_pooling2d_nhwc_f32(op, n[0], n[2], n[3], source->data(),
                                           static_cast<float*>(pointer(output)), pool.get()));
  }
  const std::shared_ptr<xnn_operator> owned(op, xnn_delete_operator);
  return nb::cpp_function(
      [owned, pool, source, indices] { check(xnn_run_operator(owned.get(), pool.get())); });
}

}  // namespace

NB_MODULE(pool_libraries, module) {
  module.def("onednn", onednn);
  module.def("xnnpack", xnnpack);
}
