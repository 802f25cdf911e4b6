// The families of kernels. A program holds one. The build reads this list too.
// NOLINTBEGIN(modernize-macro-to-enum): the kernels' #if needs them.
#define FAMILY_REDUCE 0
#define FAMILY_REDUCE_BOTH 1
#define FAMILY_POOL 2
#define FAMILY_UNPOOL 3
#define FAMILY_TOPK 4
#define FAMILY_RESIZE 5
// NOLINTEND(modernize-macro-to-enum)
