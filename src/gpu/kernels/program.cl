// The source of one program, which holds the kernels of one FAMILY. The kernels for special cases
// are only in the 32-bit programs.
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
