// Compiles, for each instruction set, the pooling kernels (folds, see fold.h) that make the first
// pass over the input tensor. scratch_folds.cc compiles those of the later passes.
#include "cpu/pool/tile/fold.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/pool/tile/input_folds.cc"
#include <hwy/foreach_target.h>

#include "cpu/pool/tile/fold-inl.h"

#if HWY_ONCE
namespace argpeak::cpu {

std::array<FoldKernel, 2> input_folds(Target target, const FoldChoice& choice) {
  return ARGPEAK_DISPATCH(target, select_folds<false>)(choice);
}

}  // namespace argpeak::cpu
#endif
