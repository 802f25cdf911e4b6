// The GPU kernels are grouped into families, and each build of program.cl compiles one family.
// REDUCE_BOTH finds the minimum and the maximum together. gpu/CMakeLists.txt also reads the
// definitions below, to learn which families to build for CUDA.
// NOLINTBEGIN(modernize-macro-to-enum): program.cl tests them with #if, which cannot see an enum.
#define FAMILY_REDUCE 0
#define FAMILY_REDUCE_BOTH 1
#define FAMILY_POOL 2
#define FAMILY_UNPOOL 3
#define FAMILY_TOPK 4
#define FAMILY_RESIZE 5
// NOLINTEND(modernize-macro-to-enum)
