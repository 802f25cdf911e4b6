// One program. FAMILY is a gpu::Family. Only 32-bit programs have the specialised kernels.
// clang-format off
#include "dialect.cl"
#include "parameters.h"
#include "elements.cl"
#if FAMILY <= 2
#include "steps.cl"
#endif

#if FAMILY <= 1
#include "reduce.cl"
#include "columns.cl"
#if INT_BITS == 32
#include "short_rows.cl"
#elif FAMILY == 0
#include "sets.cl"
#endif

#elif FAMILY == 2
#include "windows.cl"
#include "pool.cl"
#if INT_BITS == 32
#include "pool_strips.cl"
#endif

#elif FAMILY == 3
#include "windows.cl"
#include "unpool.cl"
#if INT_BITS == 32
#include "unpool_strips.cl"
#endif

#else
#include "topk.cl"
#endif
