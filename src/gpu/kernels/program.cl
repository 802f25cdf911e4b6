// The top-level source of the GPU kernels. It is compiled separately for each FAMILY of kernels
// (families.h), element WIDTH, and INT_BITS, which is the width of sizes and offsets. Each such
// build is called a program. The kernels that only speed up special cases, such as short rows, are
// left out of the 64-bit programs, where the general kernels do their work.
// clang-format off
#include "families.h"
#include "dialect.cl"
#include "parameters.h"
#include "elements.cl"

#if FAMILY == FAMILY_REDUCE || FAMILY == FAMILY_REDUCE_BOTH
#include "steps.cl"
#include "reduce.cl"
#include "columns.cl"
#if INT_BITS == 32
#include "short_rows.cl"
#elif FAMILY == FAMILY_REDUCE
#include "sets.cl"
#endif

#elif FAMILY == FAMILY_POOL
#include "steps.cl"
#include "windows.cl"
#include "pool.cl"
#if INT_BITS == 32
#include "pool_strips.cl"
#endif

#elif FAMILY == FAMILY_UNPOOL
#include "windows.cl"
#include "unpool.cl"
#if INT_BITS == 32
#include "unpool_strips.cl"
#endif

#elif FAMILY == FAMILY_TOPK
#include "topk.cl"

#elif FAMILY == FAMILY_RESIZE
#include "resize.cl"
#endif
