// A program that makes one call, so that its size shows what that call links.
#include <argpeak/argpeak.h>

#include <array>
#include <cstdio>
#include <exception>

int main() try {
  const std::array<float, 8> numbers{4, 1, 8, 2, 0, 7, 3, 5};
  const argpeak::View x(numbers.data(), {2, 2, 2});
#if defined(CALLS_SAMPLE)
  const std::array uniform{0.1, 0.3, 0.5, 0.7};
  argpeak::sample(x, argpeak::View(uniform.data(), {2, 2}), {.top_p = 0.9});
#elif defined(CALLS_ARGMAX_RESIZED)
  argpeak::argmax_resized(x, {5, 5});
#elif defined(CALLS_MAX_POOL)
  argpeak::max_pool(x, {.kernel = {2, 2}});
#else
  argpeak::argmax(x, {.axes = 0});
#endif
  return 0;
} catch (const std::exception& error) {
  std::puts(error.what());
  return 1;
}
