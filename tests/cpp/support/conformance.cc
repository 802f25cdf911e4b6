#include "support/conformance.h"

namespace argpeak::test {
namespace {

Views views_of(const std::vector<Guarded>& tensors) {
  Views views;
  for (const Guarded& tensor : tensors) views.push_back(tensor.view());
  return views;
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
                              const Call& call) {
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

  for (const std::string_view instruction_set : instruction_sets()) {
    const int workers = random.among({1, 1, 1, 2, 3, 4, 7, 16});
    set_instruction_set(instruction_set);
    use_workers(workers);
    const std::vector<Guarded> actual = new_outputs();
    call(given, views_of(actual));
    for (std::size_t i = 0; i < actual.size(); ++i) {
      ASSERT_EQ(difference(actual[i], expected[i]), "")
          << describe(given[0]) << ", output " << i << " " << describe(actual[i].view()) << " on "
          << instruction_set << " x " << workers;
    }
  }
}

}  // namespace argpeak::test
