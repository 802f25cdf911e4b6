// Turns class scores into a mask of bytes, and finds each class's best pixel.
#include <argpeak/argpeak.h>

#include <cmath>
#include <cstdint>
#include <iostream>
#include <string_view>
#include <vector>

int main() {
  constexpr std::string_view kClasses = ".o#";
  constexpr std::int64_t kHeight = 6;
  constexpr std::int64_t kWidth = 36;

  // Each class scores highest near a centre of its own.
  std::vector<float> scores;
  for (const auto& [row, column] : {std::pair{1, 4}, {5, 17}, {0, 29}}) {
    for (std::int64_t y = 0; y < kHeight; ++y) {
      for (std::int64_t x = 0; x < kWidth; ++x) {
        scores.push_back(-static_cast<float>(std::hypot(2 * (y - row), x - column)));
      }
    }
  }
  const argpeak::View logits(scores.data(), {kClasses.size(), kHeight, kWidth});

  const argpeak::Tensor mask =
      argpeak::argmax(logits, {.axes = 0, .index_dtype = argpeak::DType::uint8});
  for (std::int64_t i = 0; i < mask.size(); ++i) {
    std::cout << kClasses[mask.data<std::uint8_t>()[i]] << (i % kWidth == kWidth - 1 ? "\n" : "");
  }

  const argpeak::Tensor best = argpeak::argmax(logits, {.axes = {1, 2}});
  for (std::size_t i = 0; i < kClasses.size(); ++i) {
    const std::int64_t pixel = best.data<std::int64_t>()[i];
    std::cout << "'" << kClasses[i] << "' peaks at row " << pixel / kWidth << ", column "
              << pixel % kWidth << "\n";
  }
}
