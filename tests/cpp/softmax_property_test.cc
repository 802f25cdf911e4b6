// The calls on logits give the same bits however a set is reached, and those are right.
#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>

#include "support/conformance.h"
#include "support/select_reference.h"
#include "support/softmax_reference.h"

namespace argpeak::test {
namespace {

class SoftmaxProperty : public Conformance {
 protected:
  struct Case {
    Guarded logits;
    std::optional<Guarded> mask;
    std::int64_t axis;

    std::vector<const Guarded*> inputs() const {
      return mask ? std::vector{&logits, &*mask} : std::vector{&logits};
    }
    std::optional<View> where() const {
      return mask ? std::optional<View>(mask->view()) : std::nullopt;
    }
  };

  /// Magnitudes from 1/16 up to 2, 16 or 128, with many ties or few.
  Case any_case(bool is_awkward) {
    const std::int64_t length =
        random.among({between(1, 40), near_boundary(5, 9), between(1, 9000)});
    const std::int64_t most = std::clamp<std::int64_t>(12000 / length, 1, 600);
    const Dims shape = random.one_in(2) ? Dims(between(1, 3), length, between(1, most))
                                        : Dims(between(1, most), length, 1);
    Case made{
        {dtype(), shape,
         sometimes() ? any_order(random, dtype(), shape, true) : c_order(random, dtype(), shape)},
        std::nullopt,
        1};
    if (sometimes()) made.mask.emplace(any_mask(random, shape));
    if (is_awkward || size_of(dtype()) == 1 || dtype() == DType::int16)
      fill_awkwardly(random, made.logits.view());
    if (size_of(dtype()) == 1 || dtype() == DType::int16) return made;
    const Format format(dtype());
    const Bits binade = format.quiet * 2;
    const Bits one = (format.exponent >> 1) & format.exponent;
    const Bits range = binade * random.among({5, 8, 11});
    const Bits grain = random.one_in(2) ? 1 : binade / 2;
    const int kept_one_in = is_awkward ? random.among({1, 30, 3000}) : 0;
    Dims at = origin_of(shape);
    do {
      if (kept_one_in != 0 && random.one_in(kept_one_in)) continue;
      const Bits size = one - 4 * binade + random.bits() % range / grain * grain;
      write(made.logits.view(), at, size | (random.one_in(2) ? format.sign : 0));
    } while (advance(at, shape));
    return made;
  }

  /// One of the choices or, sometimes, an array with one of them for each set.
  Setting any_setting(const View& x, std::initializer_list<double> choices) {
    if (!sometimes()) return random.among(choices);
    const Tensor each(DType::float64, {x.shape()[0], x.shape()[2]});
    std::generate_n(each.data<double>(), each.size(), [&] { return random.among(choices); });
    return View(each);
  }

  Setting any_temperature(const View& x) {
    return any_setting(x, {1.0, 1.0, 0.7, 0.05, 9.0, 1e-35, 1e35});
  }

  static void use_plainest_settings() {
    set_instruction_set(instruction_sets().back());
    use_workers(1);
    cpu::force_likely_method(cpu::LikelyMethod::rows);
  }
};

TEST_P(SoftmaxProperty, MostLikely) {
  for (int i = 0; i < 40 && !skips_case(); ++i) {
    const Case given = any_case(sometimes());
    const View& x = given.logits.view();
    Dims result = x.shape();
    const std::int64_t length = result[1];
    result[1] = std::min(random.among<std::int64_t>({1, 1, 2, 7}), length);
    const LikelyOptions options{.axis = 1,
                                .k = result[1],
                                .temperature = any_temperature(x),
                                .log = sometimes(),
                                .where = given.where(),
                                .ties = random.among({Ties::first, Ties::last})};
    expect_same(
        given.inputs(), {output(DType::float32, result), output(index_dtype_for(length), result)},
        [&](const Views&, const Views& out) {
          use_plainest_settings();
          most_likely(x, out[0], out[1], options);
          EXPECT_EQ(wrong_probability(x, options, out[0], out[1]), "");
          sort_and_cut(x, {.axis = 1, .ties = options.ties, .where = options.where},
                       Tensor(dtype(), result), out[1]);
        },
        [&](const Views&, const Views& out) {
          cpu::force_likely_method(static_cast<cpu::LikelyMethod>(method));
          most_likely(x, out[0], out[1], options);
        },
        2);
  }
}

TEST_P(SoftmaxProperty, LogProbabilities) {
  for (int i = 0; i < 16 && !skips_case(); ++i) {
    const Case given = any_case(sometimes());
    const View& x = given.logits.view();
    const Dims result(x.shape()[0], between(1, 4), x.shape()[2]);
    const DType index_dtype = index_dtype_for(x.shape()[1] + 1);
    const Guarded indices(index_dtype, result, any_order(random, index_dtype, result, false));
    Dims at = origin_of(result);
    do write(indices.view(), at, between(-1, x.shape()[1] - 1));
    while (advance(at, result));
    const LogProbabilityOptions options{1, any_temperature(x), given.where()};
    const LikelyOptions same{1, std::nullopt, options.temperature, true, options.where};
    std::vector outputs{output(DType::float32, result)};
    if (random.one_in(2)) outputs.push_back(output(index_dtype, result));
    expect_same(
        given.inputs(), outputs,
        [&](const Views&, const Views& out) {
          use_plainest_settings();
          log_probabilities(x, indices.view(), out[0], options);
          EXPECT_EQ(wrong_probability(x, same, out[0], indices.view()), "");
          if (out.size() == 2) ranks_by_sorting(x, indices.view(), options.where, out[1]);
        },
        [&](const Views&, const Views& out) {
          cpu::force_likely_method(static_cast<cpu::LikelyMethod>(method));
          out.size() == 1
              ? log_probabilities(x, indices.view(), out[0], options)
              : log_probabilities_with_ranks(x, indices.view(), out[0], out[1], options);
        },
        2);
  }
}

TEST_P(SoftmaxProperty, Sample) {
  for (int i = 0; i < 40 && !skips_case(); ++i) {
    const Case given = any_case(random.one_in(6));
    const View& x = given.logits.view();
    SampleOptions options{.axis = 1,
                          .temperature = any_setting(x, {1, 1, 0.7, 0.05, 9, 1e-35, 1e35, 0}),
                          .where = given.where()};
    if (random.one_in(2)) options.top_k = any_setting(x, {-1, 0, 1, 2, 3, 40, 59, 700, 4000});
    if (random.one_in(2)) options.top_p = any_setting(x, {0, 1e-9, 0.5, 0.9, 0.99999, 1});
    if (sometimes()) options.min_p = any_setting(x, {0, 1e-6, 0.1, 1});
    const Dims result(x.shape()[0], x.shape()[2]);
    const Tensor uniform(DType::float64, result);
    std::generate_n(uniform.data<double>(), uniform.size(),
                    [&] { return static_cast<double>(random.bits() >> 11) * 0x1p-53; });
    if (!sample_by_sorting(x, uniform, options, Tensor(DType::int64, result))) {
      EXPECT_THROW(sample(x, uniform, options), ValueError);
      options.check = false;
    }
    expect_same(
        given.inputs(), {output(index_dtype_for(x.shape()[1]), result)},
        [&](const Views&, const Views& out) { sample_by_sorting(x, uniform, options, out[0]); },
        [&](const Views&, const Views& out) { sample(x, uniform, out[0], options); });
  }
}

INSTANTIATE_TEST_SUITE_P(, SoftmaxProperty,
                         testing::Combine(testing::Values(Backend::cpu),
                                          testing::Values(DType::int8, DType::uint8, DType::int16,
                                                          DType::float16, DType::bfloat16,
                                                          DType::float32, DType::float64)),
                         name_of_case);

}  // namespace
}  // namespace argpeak::test
