// The rules that choose a winner. docs/semantics.md defines them.
#pragma once

#include <cstdint>

namespace argpeak {

/// The abs orders compare magnitudes.
enum class Order : std::uint8_t { max, min, absmax, absmin };

enum class Nan : std::uint8_t {
  propagate,  ///< A NaN beats every number.
  omit,       ///< NaNs do not compete. A set of only NaNs gives NaN and the index -1.
};

/// Which index wins among equal elements.
enum class Ties : std::uint8_t { first, last };

}  // namespace argpeak
