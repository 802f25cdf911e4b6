// The memory limit: reads an input and writes an output's worth of bytes, and computes nothing.
#include <hwy/highway.h>
#include <nanobind/nanobind.h>

#include <algorithm>
#include <cstdint>

namespace {

namespace hn = hwy::HWY_NAMESPACE;
namespace nb = nanobind;

using Bytes = hn::ScalableTag<std::uint8_t>;
constexpr auto kVector = static_cast<std::int64_t>(hn::MaxLanes(Bytes()));
constexpr std::int64_t kLine = 64;

/// The whole cache lines of a buffer.
struct Lines {
  static Lines of(std::uintptr_t address, std::int64_t bytes) {
    const auto skipped = static_cast<std::int64_t>(-address % kLine);
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    return {reinterpret_cast<std::uint8_t*>(address) + skipped,
            std::max<std::int64_t>(bytes - skipped, 0) / kLine};
  }

  Lines share(std::int64_t index, std::int64_t shares) const {
    const std::int64_t begin = count * index / shares;
    return {data + begin * kLine, count * (index + 1) / shares - begin};
  }

  std::uint8_t* data;
  std::int64_t count;
};

/// Which method is fastest depends on the machine and the size, so the benchmark tries them all.
struct Method {
  int threads;
  int streams;
  std::int64_t prefetch_bytes;
  bool bypasses_cache;
};

template <int kStreams>
hn::Vec<Bytes> read(const std::uint8_t* data, std::int64_t bytes, std::int64_t stream_bytes,
                    std::int64_t prefetch_bytes, hn::Vec<Bytes> seen) {
  const Bytes d;
  for (std::int64_t at = 0; at < bytes; at += kLine) {
    auto line = hn::Zero(d);
    for (int stream = 0; stream < kStreams; ++stream) {
      const std::uint8_t* address = data + stream * stream_bytes + at;
      if (prefetch_bytes != 0) __builtin_prefetch(address + prefetch_bytes);
      for (std::int64_t i = 0; i < kLine; i += kVector)
        line = hn::Or(line, hn::Load(d, address + i));
    }
    seen = hn::Or(seen, line);
  }
  return seen;
}

/// Reads and writes alternate in small rounds, as a kernel's do.
template <int kStreams>
void pass(const Lines& input, const Lines& output, const Method& method) {
  constexpr std::int64_t kRoundBytes = 8192 / kStreams;
  const Bytes d;
  const std::int64_t stream_bytes = input.count / kStreams * kLine;
  const std::int64_t rounds =
      std::max<std::int64_t>((stream_bytes + kRoundBytes - 1) / kRoundBytes, 1);
  const std::int64_t written_each = (output.count + rounds - 1) / rounds * kLine;
  auto seen = hn::Zero(d);
  for (std::int64_t round = 0; round < rounds; ++round) {
    const std::int64_t at = round * kRoundBytes;
    seen = read<kStreams>(input.data + at, std::min(kRoundBytes, stream_bytes - at), stream_bytes,
                          method.prefetch_bytes, seen);
    const std::int64_t end = std::min((round + 1) * written_each, output.count * kLine);
    for (std::int64_t i = round * written_each; i < end; i += kVector) {
      if (method.bypasses_cache) {
        hn::Stream(seen, d, output.data + i);
      } else {
        hn::Store(seen, d, output.data + i);
      }
    }
  }
  [[maybe_unused]] const volatile bool keep = hn::AllTrue(d, hn::Eq(seen, hn::Zero(d)));
}

void run(const Lines& input, const Lines& output, const Method& method) {
  const auto one = method.streams == 1 ? pass<1> : method.streams == 4 ? pass<4> : pass<8>;
  if (method.threads == 1) return one(input, output, method);
#pragma omp parallel for num_threads(method.threads) schedule(static, 1)
  for (int i = 0; i < method.threads; ++i) {
    one(input.share(i, method.threads), output.share(i, method.threads), method);
  }
}

}  // namespace

NB_MODULE(memory_limit, module) {
  module.def("prepare", [](std::uintptr_t input, std::int64_t input_bytes, std::uintptr_t output,
                           std::int64_t output_bytes, int threads, int streams,
                           std::int64_t prefetch_bytes, bool bypasses_cache) {
    const Method method{threads, streams, prefetch_bytes, bypasses_cache};
    return nb::cpp_function(
        [=] { run(Lines::of(input, input_bytes), Lines::of(output, output_bytes), method); });
  });
}
