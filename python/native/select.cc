// The Python bindings of topk, kth, topk_mask, quantile and the searches for peaks. Each struct
// holds the arguments of one call. Its options() maps the Python arguments' names to its fields,
// and its run() passes them to the C++ library.
#include "call.h"

namespace argpeak::python {
namespace {

using core::Returns;

struct TopK : CallOf<TopK>, TopKOptions, core::InputFlags {
  TopK() : CallOf(Returns::values_and_indices) {}

  static std::vector<Option> options() {
    return {option<&TopK::input>("x", is_plain_array),
            option<&TopK::k>("k"),
            option<&TopK::axis>("axis"),
            option<&TopK::order>("order"),
            option<&TopK::sorted>("sorted"),
            option<&TopK::over>("over", is_plain_over),
            option<&TopK::where>("where", is_plain_array),
            option<&TopK::nan>("nan"),
            option<&TopK::ties>("ties"),
            option<&TopK::index_dtype>("index_dtype"),
            option<&TopK::is_time>("is_time"),
            option<&TopK::where_hides>("where_hides")};
  }

  void run() { run_request(core::TopKRequest{&input.view(), k, *this, *this}); }

  std::int64_t k = 0;
};

struct Kth : CallOf<Kth>, KthOptions, core::InputFlags {
  Kth() : CallOf(Returns::values) {}

  static std::vector<Option> options() {
    return {option<&Kth::input>("x", is_plain_array),
            option<&Kth::k>("k"),
            option<&Kth::axes>("axis"),
            option<&Kth::order>("order"),
            option<&Kth::keepdims>("keepdims"),
            option<&Kth::gives_pair>("return_indices"),
            option<&Kth::where>("where", is_plain_array),
            option<&Kth::nan>("nan"),
            option<&Kth::ties>("ties"),
            option<&Kth::index_dtype>("index_dtype"),
            option<&Kth::is_time>("is_time"),
            option<&Kth::where_hides>("where_hides")};
  }

  void run() { run_request(core::KthRequest{&input.view(), k, gives_pair, *this, *this}); }

  std::int64_t k = 0;
};

struct TopKMask : CallOf<TopKMask>, TopKMaskOptions, core::InputFlags {
  TopKMask() : CallOf(Returns::indices) {}

  static std::vector<Option> options() {
    return {option<&TopKMask::input>("x", is_plain_array),
            option<&TopKMask::k>("k"),
            option<&TopKMask::axes>("axis"),
            option<&TopKMask::order>("order"),
            option<&TopKMask::where>("where", is_plain_array),
            option<&TopKMask::over>("over", is_plain_over),
            option<&TopKMask::nan>("nan"),
            option<&TopKMask::ties>("ties"),
            option<&TopKMask::is_time>("is_time"),
            option<&TopKMask::where_hides>("where_hides")};
  }

  void run() { run_request(core::TopKMaskRequest{&input.view(), k, *this, *this}); }

  std::int64_t k = 0;
};

struct Quantile : CallOf<Quantile>, QuantileOptions, core::InputFlags {
  Quantile() : CallOf(Returns::values) {}

  static std::vector<Option> options() {
    return {option<&Quantile::input>("x", is_plain_array),
            option<&Quantile::q>("q"),
            option<&Quantile::axes>("axis"),
            option<&Quantile::method>("method"),
            option<&Quantile::keepdims>("keepdims"),
            option<&Quantile::gives_pair>("return_indices"),
            option<&Quantile::where>("where", is_plain_array),
            option<&Quantile::over>("over", is_plain_over),
            option<&Quantile::nan>("nan"),
            option<&Quantile::ties>("ties"),
            option<&Quantile::index_dtype>("index_dtype"),
            option<&Quantile::is_time>("is_time"),
            option<&Quantile::where_hides>("where_hides")};
  }

  void run() { run_request(core::QuantileRequest{&input.view(), q, gives_pair, *this, *this}); }

  Quantiles q = std::vector<double>();
};

/// The base of the calls that search for peaks. Other calls allocate their results before they run,
/// but the number of peaks depends on the data. So the C++ library allocates these results, and
/// they are wrapped as Python arrays afterwards.
template <typename Own>
struct Search : CallOf<Own> {
  Search() : CallOf<Own>(Returns::values_and_indices) {}

  static nb::handle pair_type() { return classes().peaks; }

  template <typename Request>
  void search(const Request& request) {
    const bool is_on_device = request.options.device.value_or(Device()) != Device();
    const Peaks peaks = without_gil(is_on_device, [&] { return api::run(request); });
    this->outputs.add(peaks.values, this->input);
    this->outputs.add(peaks.coordinates, this->input);
  }

  DType index_dtype = DType::int64;
};

struct FindPeaks : Search<FindPeaks>, PeakOptions {
  static std::vector<Option> options() {
    return {option<&FindPeaks::input>("x", is_plain_array),
            option<&FindPeaks::window>("window"),
            option<&FindPeaks::threshold>("threshold"),
            option<&FindPeaks::k>("k"),
            option<&FindPeaks::per>("per"),
            option<&FindPeaks::layout>("layout"),
            option<&FindPeaks::ties>("ties"),
            option<&FindPeaks::index_dtype>("index_dtype")};
  }

  void run() { search(core::PeakRequest{&input.view(), window, *this, index_dtype}); }

  PerAxis window;
};

struct LocalExtrema : Search<LocalExtrema>, LocalOptions {
  static std::vector<Option> options() {
    return {option<&LocalExtrema::input>("x", is_plain_array),
            option<&LocalExtrema::order>("order"),
            option<&LocalExtrema::axes>("axis"),
            option<&LocalExtrema::threshold>("threshold"),
            option<&LocalExtrema::distance>("distance"),
            option<&LocalExtrema::prominence>("prominence"),
            option<&LocalExtrema::border>("border"),
            option<&LocalExtrema::k>("k"),
            option<&LocalExtrema::index_dtype>("index_dtype")};
  }

  void run() { search(core::LocalRequest{&input.view(), order, *this, index_dtype}); }

  Order order = Order::max;
};

}  // namespace

std::vector<Operation> selections() {
  return {TopK::operation("topk"),
          Kth::operation("kth"),
          Quantile::operation("quantile"),
          TopKMask::operation("topk_mask"),
          FindPeaks::operation("find_peaks"),
          LocalExtrema::operation("local_extrema")};
}

}  // namespace argpeak::python
