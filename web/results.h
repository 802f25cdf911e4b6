// Finds memory for the results of one call from JavaScript, and tells JavaScript where they are. A
// handle is a pointer to a Tensor on the heap, which keeps a result alive until JavaScript releases
// the handle. A DeviceArray is the JavaScript object that holds on to a handle.
#pragma once

#include <array>
#include <cstddef>
#include <optional>

#include "api/run.h"
#include "argpeak/argpeak.h"

namespace argpeak::web {

/// Describes the last call's results to JavaScript. The first number is the count of results. For
/// each result there follow its handle, address, back end, element type and rank, and then the
/// length of each axis. JavaScript must pass every handle that is not 0 to argpeak_release().
inline std::array<double, 1 + 2 * (5 + kMaxRank)> reply;

class Results {
 public:
  /// `need_handles` says that JavaScript will keep the results as DeviceArrays instead of copying
  /// them out. Even a small result then needs a Tensor of its own, rather than a reused buffer.
  explicit Results(bool need_handles) : need_handles_(need_handles) {}

  std::optional<MutableView>& add_callers_output() { return views_[given_++]; }
  bool are_callers() const { return given_ != 0; }

  /// Validates an operation's arguments, and returns the outputs to write to: those that the caller
  /// gave as `out`, or else new ones in C order.
  template <typename Request>
  core::Outputs outputs_for(const Request& request) {
    return complete_outputs(*request.x, check(request, callers_outputs()));
  }

  template <typename Request>
  void fill(const Request& request) {
    api::run(request, outputs_for(request));
  }

  /// Records a tensor as the next result. This serves operations that allocate their own results,
  /// and so do not use outputs_for().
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
