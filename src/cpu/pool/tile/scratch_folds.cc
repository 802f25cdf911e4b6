// Compiles, for each instruction set, the pooling kernels (folds, see fold.h) that read an earlier
// pass's results from scratch memory. input_folds.cc compiles those of the first pass.
#include "cpu/pool/tile/fold.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/pool/tile/scratch_folds.cc"
#include <hwy/foreach_target.h>

#include "cpu/pool/tile/fold-inl.h"

#if HWY_ONCE
namespace argpeak::cpu {

std::array<FoldKernel, 2> scratch_folds(Target target, const FoldChoice& choice) {
  return ARGPEAK_DISPATCH(target, select_folds<true>)(choice);
}

}  // namespace argpeak::cpu
#endif
