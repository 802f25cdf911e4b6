// Finds memory for a call's results, and tells JavaScript where they are.
#pragma once

#include <array>
#include <cstddef>
#include <optional>

#include "api/run.h"
#include "argpeak/argpeak.h"

namespace argpeak::web {

/// The number of results. Each then has a handle, an address, a back end, a type, a rank and its
/// lengths. JavaScript must release every handle that is not 0.
inline std::array<double, 1 + 2 * (5 + kMaxRank)> reply;

class Results {
 public:
  /// With `need_handles`, JavaScript will keep the results as DeviceArrays.
  explicit Results(bool need_handles) : need_handles_(need_handles) {}

  std::optional<MutableView>& add_callers_output() { return views_[given_++]; }
  bool are_callers() const { return given_ != 0; }

  /// Checks the request, and returns the caller's outputs or new ones in C order.
  template <typename Request>
  core::Outputs outputs_for(const Request& request) {
    return complete_outputs(*request.x, check(request, callers_outputs()));
  }

  template <typename Request>
  void fill(const Request& request) {
    api::run(request, outputs_for(request));
  }

  /// For an operation that allocates its own results.
  void add(const Tensor& tensor) { tensors_[made_++].emplace(tensor); }

  void write_reply() const;

 private:
  core::Outputs callers_outputs();
  core::Outputs complete_outputs(const View& x, const core::Results& wanted);

  bool need_handles_;
  std::size_t given_ = 0;
  std::size_t made_ = 0;
  std::array<std::optional<MutableView>, 2> views_;
  std::array<std::optional<Tensor>, 2> tensors_;
  std::array<const MutableView*, 2> outputs_{};
};

}  // namespace argpeak::web
