// Finds which instruction sets ("targets") the processor can run, among those that the kernels were
// compiled for with the Highway SIMD library, and keeps the choice of the one in use.
#include "cpu/simd/targets.h"

#include <hwy/highway.h>
#include <hwy/targets.h>

#include <atomic>
#include <cstdlib>
#include <string>

#include "argpeak/cpu.h"
#include "argpeak/errors.h"
#include "core/message.h"

namespace argpeak {
namespace {

using cpu::Target;

struct TargetInfo {
  std::string_view name;
  std::int64_t highway_bit;
  std::int64_t vector_bytes;
};

// The last target, the fallback, is the instruction set that the compiler's flags guarantee, so it
// needs no check at run time. With the default flags on x86, it is plain scalar code.
constexpr bool kFallbackIsScalar = HWY_STATIC_TARGET == HWY_SCALAR;
constexpr std::string_view kSimdFallbackName = HWY_ARCH_ARM ? "neon" : "simd";

constexpr std::array<TargetInfo, cpu::kTargetCount> kTargets = {{
    {"avx512", HWY_AVX3, 64},
    {"avx2", HWY_AVX2, 32},
    {"sse4", HWY_SSE4, 16},
    {"neon", HWY_NEON, 16},
    {kFallbackIsScalar ? "scalar" : kSimdFallbackName, HWY_STATIC_TARGET,
     kFallbackIsScalar ? 0 : 16},
}};

const TargetInfo& info(Target target) { return kTargets[static_cast<std::size_t>(target)]; }

const std::vector<Target>& usable_targets() {
  // This is never destroyed, because another thread may still be in a call while the process exits.
  static const auto& usable = *new std::vector<Target>([] {
    std::vector<Target> targets;
#ifdef ARGPEAK_BASELINE_MAY_BE_MISSING
    const std::int64_t supported = hwy::SupportedTargets() & HWY_TARGETS;
#else
    const std::int64_t supported = (HWY_SUPPORTED_TARGETS & HWY_TARGETS) | HWY_STATIC_TARGET;
#endif
    for (std::size_t i = 0; i < kTargets.size(); ++i) {
      const bool is_repeat =
          !targets.empty() && (info(targets.back()).highway_bit == kTargets[i].highway_bit ||
                               info(targets.back()).name == kTargets[i].name);
      if ((supported & kTargets[i].highway_bit) == 0 || is_repeat) continue;
      targets.push_back(static_cast<Target>(i));
      if (kTargets[i].highway_bit == HWY_STATIC_TARGET) break;
    }
    return targets;
  }());
  if (usable.empty()) {
    throw DeviceError(
        "this processor has none of the instruction sets that argpeak was built for: add 'scalar' "
        "to ARGPEAK_INSTRUCTION_SETS, and build it again");
  }
  return usable;
}

Target target_named(const char* argument, std::string_view name) {
  std::string allowed;
  for (const Target target : usable_targets()) {
    if (info(target).name == name) return target;
    allowed += core::message(allowed.empty() ? "'" : ", '", info(target).name, "'");
  }
  core::fail<ValueError>(argument, " is '", name, "', but this machine runs ", allowed);
}

constexpr int kNotChosen = -1;
std::atomic<int> chosen_target{kNotChosen};

}  // namespace

Target cpu::active_target() {
  int target = chosen_target.load(std::memory_order_relaxed);
  if (target == kNotChosen) {
    constexpr const char* kVariable = "ARGPEAK_INSTRUCTION_SET";
    const char* forced = std::getenv(kVariable);
    const bool is_forced = forced != nullptr && *forced != '\0';
    const auto initial =
        static_cast<int>(is_forced ? target_named(kVariable, forced) : usable_targets().front());
    if (chosen_target.compare_exchange_strong(target, initial)) target = initial;
  }
  return static_cast<Target>(target);
}

std::int64_t cpu::vector_lanes(Target target, std::int64_t width) {
  const auto log2_width = __builtin_ctzll(static_cast<std::uint64_t>(width));
  return std::max<std::int64_t>(info(target).vector_bytes >> log2_width, 1);
}

std::vector<std::string_view> instruction_sets() {
  std::vector<std::string_view> names;
  for (const Target target : usable_targets()) names.push_back(info(target).name);
  return names;
}

std::string_view get_instruction_set() { return info(cpu::active_target()).name; }

void set_instruction_set(std::string_view name) {
  chosen_target = static_cast<int>(target_named("name", name));
}

}  // namespace argpeak
