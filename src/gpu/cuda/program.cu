// One program of the shared kernels, as CUDA. SIDES is 0 for pooling.
// clang-format off
#include "../kernels/dialect.cl"
#include "../../device/formula_fields.h"
#include "../kernels/parameters.h"
#include "../kernels/elements.cl"
#if SIDES == 0
#include "../kernels/pool.cl"
#else
#include "../kernels/reduce.cl"
#endif
