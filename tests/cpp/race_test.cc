// Another thread rewrites the input during each call. Any element may win, but every index is in
// range, and the guard pages show that nothing else is touched.
#include <array>
#include <atomic>
#include <cstring>
#include <thread>

#include "support/conformance.h"

namespace argpeak::test {
namespace {

/// Keeps setting a few elements to one value, and then to 0, while it lives.
class Rewriter {
 public:
  Rewriter(const MutableView& dense, std::int64_t every, Bits value)
      : thread_([=, this] {
          const std::int64_t width = size_of(dense.dtype());
          auto* bytes = static_cast<volatile std::uint8_t*>(dense.data());
          for (Bits bits = value; !is_done_; bits ^= value) {
            for (std::int64_t i = 0; i < dense.size(); i += every) {
              for (std::int64_t byte = 0; byte < width; ++byte)
                bytes[i * width + byte] = static_cast<std::uint8_t>(bits >> 8 * byte);
            }
          }
        }) {}
  ~Rewriter() {
    is_done_ = true;
    thread_.join();
  }

 private:
  std::atomic<bool> is_done_{false};
  std::thread thread_;
};

class Race : public Conformance {
 protected:
  /// `call` returns indices, which must lie from 0 to below `count`.
  template <typename Call>
  void check(const Dims& shape, std::int64_t count, const Call& call) {
    if (skips_case()) return;
    const Guarded x(dtype(), shape, c_order(random, dtype(), shape));
    std::memset(x.view().data(), 0, x.view().size() * size_of(dtype()));
    const Format format(dtype());
    for (const Bits value : {format.sign / 4, format.all / 2}) {
      const Rewriter rewriter(x.view(), random.among({131, 499, 4099}), value);
      for (const std::string_view instruction_set : instruction_sets()) {
        set_instruction_set(instruction_set);
        for (int i = 0; i < 12; ++i) {
          const Tensor indices = call(x.view(), i % 2 == 0 ? Ties::first : Ties::last);
          for (const std::int64_t index : contents<std::int64_t>(indices))
            ASSERT_TRUE(index >= 0 && index < count)
                << index << " " << describe(x.view()) << " " << instruction_set;
        }
      }
    }
  }

  void SetUp() override {
    Conformance::SetUp();
    set_num_threads(1);
  }
};

TEST_P(Race, Reductions) {
  for (const Dims& shape : {Dims(1, 40000, 1), Dims(60, 500, 1), Dims(200, 100, 1),
                            Dims(3000, 7, 1), Dims(2, 90, 150), Dims(1, 9000, 3)}) {
    check(shape, shape[1], [](const View& x, Ties ties) {
      return max_with_indices(x, {.axes = 1, .ties = ties}).indices;
    });
  }
}

TEST_P(Race, TopK) {
  for (const Dims& shape :
       {Dims(1, 60000, 1), Dims(100, 60, 1), Dims(20, 300, 1), Dims(1, 60, 100)}) {
    check(shape, shape[1],
          [](const View& x, Ties ties) { return topk(x, 12, {.axis = 1, .ties = ties}).indices; });
  }
}

TEST_P(Race, Cuts) {
  for (const std::int64_t length : {3000, 70000}) {
    check({length}, length + 1, [&](const View& x, Ties ties) {
      topk_mask(x, 40, {.ties = ties});
      const Tensor indices = topk(x, 400, {.ties = ties, .sorted = false}).indices;
      // A place may be left over.
      for (std::int64_t i = 0; i < indices.size(); ++i) ++indices.data<std::int64_t>()[i];
      return indices;
    });
  }
}

TEST_P(Race, Quantiles) {
  for (const Dims& shape : {Dims(9, 300), Dims(3000, 1), Dims(70000, 1)}) {
    check(shape, shape[0] + 1, [](const View& x, Ties ties) {
      const Tensor indices =
          quantile_with_indices(x, 0.999,
                                {.axes = 0, .method = QuantileMethod::higher, .ties = ties})
              .indices;
      // The element may have changed before its index is looked for, which gives -1.
      for (std::int64_t i = 0; i < indices.size(); ++i) ++indices.data<std::int64_t>()[i];
      return indices;
    });
  }
}

TEST_P(Race, TheInstructionSetChangesDuringACall) {
  if (skips_case()) return;
  const Dims shape(20, 20, 6);
  const Guarded x(dtype(), shape, c_order(random, dtype(), shape));
  std::memset(x.bytes().data(), 0, x.bytes().size());
  const PoolOptions options{.kernel = {2, 2}, .layout = Layout::channels_last};
  const auto [values, indices] = max_pool_with_indices(x.view(), options);
  const std::jthread changer([](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      for (const std::string_view name : instruction_sets()) set_instruction_set(name);
    }
  });
  for (int i = 0; i < 3000; ++i) {
    max_unpool(values, indices, 20, x.view(), options);
    ASSERT_THAT(contents<std::int64_t>(kth_with_indices(x.view(), 3, {.axes = 0}).indices),
                testing::Each(2));
  }
}

TEST_P(Race, Probabilities) {
  if (skips_case() || Format(dtype()).exponent == 0) return;
  for (const Dims& shape : {Dims(1, 9000, 1), Dims(1, 300, 20)}) {
    check(shape, shape[1], [](const View& x, Ties ties) {
      return most_likely(x, {.axis = 1, .k = ties == Ties::first ? 1 : 3}).indices;
    });
    check(shape, shape[1], [](const View& x, Ties ties) {
      const double uniform = 0.7;
      const View numbers(&uniform, {1, x.shape()[2]}, {0, 0});
      // A set that is caught with a NaN is refused.
      for (int tries = 0;; ++tries) {
        try {
          return sample(x, numbers,
                        {.axis = 1, .top_k = ties == Ties::first ? 9000 : 5, .top_p = 0.9});
        } catch (const ValueError&) {
          if (tries == 1'000'000) throw;
        }
      }
    });
  }
}

TEST_P(Race, MasksBoundsAndLabels) {
  if (skips_case()) return;
  constexpr std::int64_t kLength = 3000;
  for (const Dims& shape : {Dims(kLength, 1), Dims(kLength, 20)}) {
    const Guarded x(dtype(), shape, c_order(random, dtype(), shape));
    const Guarded mask(DType::boolean, shape, c_order(random, DType::boolean, shape));
    const Guarded list(DType::int32, kLength, c_order(random, DType::int32, kLength));
    for (const Guarded* zeros : {&x, &mask, &list})
      std::memset(zeros->bytes().data(), 0, zeros->bytes().size());
    const Rewriter truths(mask.view(), 499, 1);
    const Rewriter integers(list.view(), kLength - 1, 0x40000000);
    std::array<int, 5> accepted{};
    // A list that is caught with a bad entry is refused, so each form is tried until it has run.
    for (int i = 0; i < 300 || *std::min_element(accepted.begin(), accepted.end()) == 0; ++i) {
      ASSERT_LT(i, 1'000'000) << "one form is always refused";
      const std::array<Over, 4> forms{Over(), Offsets{list.view()}, Labels{list.view(), 5},
                                      Ranges{list.view(), list.view()}};
      std::vector<std::int64_t> indices;
      refusal<ValueError>([&] {
        indices = contents<std::int64_t>(
            i % 5 == 4 ? topk(x.view(), 9, {.axis = 0, .where = mask.view()}).indices
                       : argmax(x.view(), {.axes = 0, .where = mask.view(), .over = forms[i % 5]}));
      });
      accepted[i % 5] += indices.empty() ? 0 : 1;
      for (const std::int64_t index : indices) ASSERT_TRUE(index >= -1 && index < kLength) << index;
    }
  }
}

TEST_P(Race, PeaksAndPools) {
  constexpr std::int64_t kSide = 70;
  check({kSide, kSide}, kSide, [](const View& x, Ties ties) {
    return find_peaks(x, {11, 11}, {.ties = ties}).coordinates;
  });
  check({kSide, kSide}, kSide, [](const View& x, Ties ties) {
    return local_maxima(x, ties == Ties::first ? LocalOptions{.distance = 5, .k = 9}
                                               : LocalOptions{.axes = 1, .prominence = 1e-300})
        .coordinates;
  });
  for (const int kernel : {2, 3, 11, 35}) {
    for (const Layout layout : {Layout::channels_first, Layout::channels_last}) {
      const bool is_last = layout == Layout::channels_last;
      const std::int64_t side = is_last ? kSide / 2 : kSide;
      check(is_last ? Dims(side, side, 16) : Dims(2, side, side), side * side,
            [&](const View& x, Ties ties) {
              return max_pool_with_indices(x, {.kernel = {kernel, kernel},
                                               .stride = kernel == 11 ? 3 : kernel / 2 + 1,
                                               .padding = kernel == 35 ? 0 : kernel / 2,
                                               .layout = layout,
                                               .ties = ties})
                  .indices;
            });
    }
  }
}

TEST_P(Race, IndicesOfUnpooling) {
  for (const Layout layout : {Layout::channels_first, Layout::channels_last}) {
    for (const Index index : {Index::plane, Index::window}) {
      if (skips_case()) return;
      const Dims shape(20, 20, 20);
      const PoolOptions options{
          .kernel = {3, 3}, .stride = 1, .padding = 1, .layout = layout, .index = index};
      const Guarded x(dtype(), shape, c_order(random, dtype(), shape));
      const auto [values, indices] = max_pool_with_indices(x.view(), options);
      // One index is now its own, now far outside the tensor.
      std::atomic<bool> is_done{false};
      std::thread rewriter([&, last = indices.data<std::int64_t>() + 4321] {
        volatile std::int64_t& place = *last;
        for (const std::int64_t own = place; !is_done;) {
          place = own + (1 << 20);
          place = own;
        }
      });
      int accepted = 0;
      for (int i = 0; i < 60 || (accepted == 0 && i < 100'000); ++i) {
        const std::string problem = refusal<ValueError>(
            [&, v = values, at = indices] { max_unpool(v, at, 20, x.view(), options); });
        EXPECT_THAT(problem,
                    testing::AnyOf("nothing was thrown", testing::HasSubstr("own window")));
        accepted += problem == "nothing was thrown" ? 1 : 0;
      }
      is_done = true;
      rewriter.join();
      EXPECT_GT(accepted, 0);
    }
  }
}

INSTANTIATE_TEST_SUITE_P(, Race,
                         testing::Combine(testing::Values(Backend::cpu),
                                          testing::Values(DType::uint8, DType::float16,
                                                          DType::float32, DType::int64)),
                         name_of_case);

}  // namespace
}  // namespace argpeak::test
