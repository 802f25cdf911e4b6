// The two forms of every public function: into the caller's views, and into new tensors.
// `check` makes the checked operation from the outputs.
#pragma once

#include <array>

#include "api/run.h"

namespace argpeak::api {

template <typename Check, typename... Views>
void into(const Check& check, const Views&... views) {
  const std::array<const MutableView*, sizeof...(Views)> outputs{&views...};
  run(check(outputs), outputs);
}

template <typename Check>
Tensor single(const Check& check) {
  const auto operation = check({});
  Tensor result = new_output(operation, 0);
  run(operation, std::array<const MutableView*, 1>{&result});
  return result;
}

template <typename Pair, typename Check>
Pair pair(const Check& check) {
  const auto operation = check({});
  Pair result{new_output(operation, 0), new_output(operation, 1)};
  const auto& [first, second] = result;
  run(operation, std::array<const MutableView*, 2>{&first, &second});
  return result;
}

}  // namespace argpeak::api
