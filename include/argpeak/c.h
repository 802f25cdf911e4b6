/* argpeak for C99, and for any language that can call it. docs/c.md has an example and the rules.
 *
 * Arrays are DLPack tensors, in host (CPU), CUDA or OpenCL memory. x is the input. A call with a
 * bad argument returns an error status and writes no result.
 *
 * A pointer to options may be null, which gives the defaults, except for pooling, resizing and
 * find_peaks. An optional field has a flag, as `k` has `has_k`, and must be 0 unless its flag is
 * set. A field that a call does not use must keep its default.
 *
 * A function whose name ends in _shape gives the shape of an operation's results, so that you can
 * allocate them. It does not read the input's elements, so the input's `data` may be null. Its
 * `shape` argument needs room for the input's ndim lengths, or for one more in the case of
 * quantiles and of top-k with `has_over`. */
#ifndef ARGPEAK_C_H
#define ARGPEAK_C_H

/* NOLINTBEGIN(modernize-*, readability-identifier-naming, performance-enum-size): this is C. */
#include <stddef.h>
#include <stdint.h>

/* To use your own copy of dlpack.h, include it before this file. Any version from 0.2 on works. */
#ifndef DLPACK_VERSION
#ifndef DLPACK_MAJOR_VERSION
#include <dlpack/dlpack.h>
#endif
#endif

#include "argpeak/export.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef int32_t argpeak_status;
enum {
  ARGPEAK_OK,
  ARGPEAK_TYPE_ERROR,   /* An element type that the argument may not have. */
  ARGPEAK_VALUE_ERROR,  /* Any other bad argument. */
  ARGPEAK_MEMORY_ERROR, /* The host or a device has too little memory. */
  ARGPEAK_DEVICE_ERROR  /* The device is absent, lacks the operation or has failed. */
};

/* Returns the message of this thread's last failed call. The text is valid until another call
 * fails on the same thread. */
ARGPEAK_API const char* argpeak_last_error(void);

/* Returns the library's version, such as "0.3.0". */
ARGPEAK_API const char* argpeak_version(void);

/* Sets the most threads that one call may use. 0 restores the default. */
ARGPEAK_API argpeak_status argpeak_set_num_threads(int32_t n);

/* The values of the option fields order, nan, ties, layout, index, padding, per and over. The first
 * constant of each enum is 0, which is the field's default. */
enum { ARGPEAK_ORDER_MAX, ARGPEAK_ORDER_MIN, ARGPEAK_ORDER_ABSMAX, ARGPEAK_ORDER_ABSMIN };
enum { ARGPEAK_NAN_PROPAGATE, ARGPEAK_NAN_OMIT };
enum { ARGPEAK_TIES_FIRST, ARGPEAK_TIES_LAST };
enum { ARGPEAK_LAYOUT_CHANNELS_FIRST, ARGPEAK_LAYOUT_CHANNELS_LAST };
enum { ARGPEAK_INDEX_PLANE, ARGPEAK_INDEX_SAMPLE, ARGPEAK_INDEX_TENSOR, ARGPEAK_INDEX_WINDOW };
enum { ARGPEAK_PADDING_LISTED, ARGPEAK_PADDING_SAME, ARGPEAK_PADDING_SAME_LOWER };
enum { ARGPEAK_PER_PLANE, ARGPEAK_PER_SAMPLE };
enum {
  ARGPEAK_OVER_BLOCKS,
  ARGPEAK_OVER_OFFSETS,
  ARGPEAK_OVER_LABELS,
  ARGPEAK_OVER_ROLLING,
  ARGPEAK_OVER_RUNNING,
  ARGPEAK_OVER_RANGES
};

/* Reductions. Start each options struct with its _init function, which sets the defaults. Pass
 * that function the struct's sizeof, so that your program keeps working with a later version of
 * the library, whose struct may have more fields. */

typedef struct argpeak_reduce_options {
  size_t size;
  void* queue; /* x's cudaStream_t (null: the default stream) or in-order cl_command_queue. */
  int32_t order;
  int32_t nan;
  int32_t ties;
  int32_t keepdims;
  int32_t has_axes; /* If 0, all axes are reduced. */
  int32_t axis_count;
  const int64_t* axes;
  const DLTensor* where; /* Null, or bools that broadcast to x. False leaves an element out. */
  int32_t has_over;      /* If 1, the one axis is divided into sets, each with a result. */
  int32_t over;
  int64_t over_n;            /* The length of a block or a rolling window. */
  const DLTensor* over_list; /* Bounds (OFFSETS), labels (LABELS) or starts (RANGES). */
  int32_t over_center;       /* If 1, a rolling window is centred on its result's position. */
  int32_t has_over_count;    /* If 0, LABELS has as many groups as the largest label + 1. */
  int64_t over_count;
  const DLTensor* over_stops; /* For RANGES: where each range ends. On the host, as over_list is. */
} argpeak_reduce_options;

ARGPEAK_API argpeak_status argpeak_reduce_options_init(argpeak_reduce_options* options,
                                                       size_t size);
ARGPEAK_API argpeak_status argpeak_reduce_shape(const DLTensor* x,
                                                const argpeak_reduce_options* options,
                                                int32_t* ndim, int64_t* shape);
/* Finds the best elements and their indices. Either output may be null. The indices may have any
 * integer type that is wide enough. */
ARGPEAK_API argpeak_status argpeak_reduce(const DLTensor* x, const argpeak_reduce_options* options,
                                          const DLTensor* values, const DLTensor* indices);
/* These two find both the smallest and the largest element, or their indices. They refuse the
 * orders ABSMAX and ABSMIN. */
ARGPEAK_API argpeak_status argpeak_minmax(const DLTensor* x, const argpeak_reduce_options* options,
                                          const DLTensor* min, const DLTensor* max);
ARGPEAK_API argpeak_status argpeak_argminmax(const DLTensor* x,
                                             const argpeak_reduce_options* options,
                                             const DLTensor* min, const DLTensor* max);

/* Top-k finds the k best elements along an axis. Neither output may be null. If fewer than k
 * elements compete, the rest is padding, with the index -1 and the order's worst value, such as
 * -inf. */

typedef struct argpeak_topk_options {
  size_t size;
  void* queue;
  int64_t axis; /* By default -1. */
  const DLTensor* where;
  int32_t order;
  int32_t nan;
  int32_t ties;
  int32_t unsorted; /* If 1, the k results come by rising index, rather than best first. */
  /* If 1, the axis is divided into groups, and the k best of each group are found. `over` must be
   * BLOCKS, OFFSETS or LABELS. In the results, the axis is replaced by two axes, (groups, k). */
  int32_t has_over;
  int32_t over;
  int64_t over_n;
  const DLTensor* over_list;
  int32_t has_over_count;
  int32_t reserved; /* Must be 0. */
  int64_t over_count;
} argpeak_topk_options;

ARGPEAK_API argpeak_status argpeak_topk_options_init(argpeak_topk_options* options, size_t size);
ARGPEAK_API argpeak_status argpeak_topk_shape(const DLTensor* x, int64_t k,
                                              const argpeak_topk_options* options, int32_t* ndim,
                                              int64_t* shape);
ARGPEAK_API argpeak_status argpeak_topk(const DLTensor* x, int64_t k,
                                        const argpeak_topk_options* options, const DLTensor* values,
                                        const DLTensor* indices);

/* argpeak_kth and argpeak_topk_mask take argpeak_reduce_options. Those options must name exactly
 * one axis, or leave `has_axes` 0 to rank all of x's elements together. */

/* Finds the k-th best element, where k = 1 is the best. The results have the shape that
 * argpeak_reduce_shape gives. `indices` may be null, and `has_over` must be 0. */
ARGPEAK_API argpeak_status argpeak_kth(const DLTensor* x, int64_t k,
                                       const argpeak_reduce_options* options,
                                       const DLTensor* values, const DLTensor* indices);
/* Marks the k best elements: `mask` gets bools of x's shape, which are true at the k best and
 * false elsewhere. With `has_over`, the k best are marked in each block, in each segment between
 * offsets, or among the elements with each label. */
ARGPEAK_API argpeak_status argpeak_topk_mask(const DLTensor* x, int64_t k,
                                             const argpeak_reduce_options* options,
                                             const DLTensor* mask);

/* Medians and quantiles, on the host. They take a reduction's options, except `order`. `q` has
 * `q_count` numbers from 0 to 1, and the results have a leading axis of that length. */

enum {
  ARGPEAK_QUANTILE_LINEAR,
  ARGPEAK_QUANTILE_LOWER,
  ARGPEAK_QUANTILE_HIGHER,
  ARGPEAK_QUANTILE_NEAREST,
  ARGPEAK_QUANTILE_MIDPOINT
};

ARGPEAK_API argpeak_status argpeak_quantile_shape(const DLTensor* x, int64_t q_count,
                                                  const argpeak_reduce_options* options,
                                                  int32_t* ndim, int64_t* shape);
/* With LOWER, HIGHER and NEAREST, `values` has x's type and `indices` may be given. With LINEAR and
 * MIDPOINT, which mix two elements, `indices` must be null. `values` is then float32 if x is a
 * float of up to 32 bits, and otherwise float64. */
ARGPEAK_API argpeak_status argpeak_quantile(const DLTensor* x, const double* q, int64_t q_count,
                                            int32_t method, const argpeak_reduce_options* options,
                                            const DLTensor* values, const DLTensor* indices);
/* Finds the median, which is the linear quantile at 0.5. The result has the shape that
 * argpeak_reduce_shape gives. */
ARGPEAK_API argpeak_status argpeak_median(const DLTensor* x, const argpeak_reduce_options* options,
                                          const DLTensor* values);

/* These turn logits into the most likely classes with their float32 probabilities, or into a random
 * draw. They run on the host. */

typedef struct argpeak_likely_options {
  size_t size;
  int64_t axis;       /* By default -1. */
  double temperature; /* By default 1. */
  const DLTensor* where;
  int64_t k;
  int32_t has_k; /* If 0, each row gives only its best class, and the results drop `axis`. */
  int32_t log;
  int32_t ties;
  int32_t reserved;             /* Must be 0. */
  const DLTensor* temperatures; /* Null, or one for each row, in place of `temperature`. */
} argpeak_likely_options;

ARGPEAK_API argpeak_status argpeak_likely_options_init(argpeak_likely_options* options,
                                                       size_t size);
ARGPEAK_API argpeak_status argpeak_most_likely_shape(const DLTensor* logits,
                                                     const argpeak_likely_options* options,
                                                     int32_t* ndim, int64_t* shape);
ARGPEAK_API argpeak_status argpeak_most_likely(const DLTensor* logits,
                                               const argpeak_likely_options* options,
                                               const DLTensor* probabilities,
                                               const DLTensor* indices);

/* Writes to `values` the float32 log-probability of each token in `indices`. Unless `ranks` is
 * null, `ranks` gets each token's rank in its row, where 0 is the best. Both results have the shape
 * of `indices`. The options `k`, `log` and `ties` must keep their defaults. */
ARGPEAK_API argpeak_status argpeak_log_probabilities(const DLTensor* logits,
                                                     const DLTensor* indices,
                                                     const argpeak_likely_options* options,
                                                     const DLTensor* values, const DLTensor* ranks);

typedef struct argpeak_sample_options {
  size_t size;
  int64_t axis;       /* By default -1. */
  double temperature; /* By default 1. */
  const DLTensor* where;
  int64_t top_k;
  double top_p;
  double min_p;
  int32_t has_top_k;
  int32_t has_top_p;
  int32_t has_min_p;
  int32_t unchecked; /* If 1, a row with nothing to draw gives -1, rather than an error. */
  /* Each of the next four is null, or an array with a number for each row of logits. An array
   * replaces the matching field above, as `top_ks` replaces `top_k`. The replaced field must then
   * keep its default. */
  const DLTensor* temperatures;
  const DLTensor* top_ks;
  const DLTensor* top_ps;
  const DLTensor* min_ps;
} argpeak_sample_options;

ARGPEAK_API argpeak_status argpeak_sample_options_init(argpeak_sample_options* options,
                                                       size_t size);
ARGPEAK_API argpeak_status argpeak_sample_shape(const DLTensor* logits,
                                                const argpeak_sample_options* options,
                                                int32_t* ndim, int64_t* shape);
/* Draws a token from each row. `uniform` has the shape that argpeak_sample_shape gives, with a
 * random float from 0 to below 1 for each row. */
ARGPEAK_API argpeak_status argpeak_sample(const DLTensor* logits, const DLTensor* uniform,
                                          const argpeak_sample_options* options,
                                          const DLTensor* indices);

/* These make full-size segmentation masks from low-resolution logits, whose spatial axes are first
 * resized linearly. A rectangle is the start of each spatial axis, and then the stop of each. */

typedef struct argpeak_resize_options {
  size_t size;
  void* queue;
  int64_t output_size[3];
  int32_t spatial_count; /* 1 to 3. By default 2. */
  int32_t layout;
  int32_t align_corners;
  int32_t nan;
  int32_t ties;
  int32_t reserved;  /* Must be 0. */
  const double* box; /* Null, or the rectangle of the input that the result shows. */
} argpeak_resize_options;

ARGPEAK_API argpeak_status argpeak_resize_options_init(argpeak_resize_options* options,
                                                       size_t size);
ARGPEAK_API argpeak_status argpeak_argmax_resized_shape(const DLTensor* x,
                                                        const argpeak_resize_options* options,
                                                        int32_t* ndim, int64_t* shape);
/* Finds the best channel at each position of the resized x. `probabilities` may be null. On the
 * host it may instead be a float32 output for the winners' probabilities. */
ARGPEAK_API argpeak_status argpeak_argmax_resized(const DLTensor* x,
                                                  const argpeak_resize_options* options,
                                                  const DLTensor* probabilities,
                                                  const DLTensor* indices);

/* The two threshold_resized functions always resize x's last axes, and compare no channels. The
 * options `layout`, `nan` and `ties` must keep their defaults. */
ARGPEAK_API argpeak_status argpeak_threshold_resized_shape(const DLTensor* x,
                                                           const argpeak_resize_options* options,
                                                           int32_t* ndim, int64_t* shape);
/* Fills `mask` with bools that are true where the resized x is above the threshold. It runs on the
 * host. `within` is null, or has a rectangle for each position along x's leading axes, in the
 * mask's coordinates. The mask is false outside that rectangle. */
ARGPEAK_API argpeak_status argpeak_threshold_resized(const DLTensor* x, double threshold,
                                                     const DLTensor* within,
                                                     const argpeak_resize_options* options,
                                                     const DLTensor* mask);

/* Pooling. In the options, each array such as `kernel` has an entry for each spatial axis. Entries
 * beyond `spatial_count` must keep their defaults. */

typedef struct argpeak_pool_options {
  size_t size;
  void* queue;
  int32_t spatial_count; /* 1 to 3. By default 2. */
  int32_t order;         /* Max or min. */
  int32_t nan;
  int32_t ties;
  int32_t layout;
  int32_t index;
  int32_t padding;
  int32_t ceil_mode;
  int32_t has_stride;      /* If 0, the stride is the kernel's size. */
  int32_t has_output_size; /* If 1, pools adaptively: set no kernel, stride or padding. */
  int64_t kernel[3];
  int64_t stride[3];
  int64_t padding_before[3];
  int64_t padding_after[3];
  int64_t dilation[3]; /* By default 1. */
  int64_t output_size[3];
} argpeak_pool_options;

ARGPEAK_API argpeak_status argpeak_pool_options_init(argpeak_pool_options* options, size_t size);
ARGPEAK_API argpeak_status argpeak_pool_shape(const DLTensor* x,
                                              const argpeak_pool_options* options, int32_t* ndim,
                                              int64_t* shape);
/* Finds each window's best element, and its index unless `indices` is null. */
ARGPEAK_API argpeak_status argpeak_pool(const DLTensor* x, const argpeak_pool_options* options,
                                        const DLTensor* values, const DLTensor* indices);

/* These reverse a pooling, given its options and the spatial lengths of its input (`input_size`).
 * `out` has that input's shape. argpeak_unpool puts each value back at its index, and
 * argpeak_pool_backward adds each gradient there. All other elements of `out` become zero. */
ARGPEAK_API argpeak_status argpeak_unpool_shape(const DLTensor* values, const int64_t* input_size,
                                                const argpeak_pool_options* options, int32_t* ndim,
                                                int64_t* shape);
ARGPEAK_API argpeak_status argpeak_unpool(const DLTensor* values, const DLTensor* indices,
                                          const int64_t* input_size,
                                          const argpeak_pool_options* options, const DLTensor* out);
ARGPEAK_API argpeak_status argpeak_pool_backward(const DLTensor* grad, const DLTensor* indices,
                                                 const int64_t* input_size,
                                                 const argpeak_pool_options* options,
                                                 const DLTensor* out);

/* These search for peaks, on the host. For P peaks they allocate `values`, of shape (P), and int64
 * `coordinates`, of shape (P, x's ndim). Free each with its deleter. After a failure both are
 * null. */

/* A threshold is given as either `real` or `integer`, with the matching flag set. Use `integer` for
 * a 64-bit value that a double would round. */
typedef struct argpeak_threshold {
  int32_t has_real;
  int32_t has_integer; /* `integer` is read as unsigned if x is uint64. */
  double real;
  int64_t integer;
} argpeak_threshold;

typedef struct argpeak_peak_options {
  size_t size;
  int64_t window[3];
  argpeak_threshold threshold;
  int32_t spatial_count; /* 1 to 3. By default 2. */
  int32_t has_k;
  int64_t k;
  int32_t per;
  int32_t layout;
  int32_t ties;
  int32_t reserved; /* Must be 0. */
} argpeak_peak_options;

ARGPEAK_API argpeak_status argpeak_peak_options_init(argpeak_peak_options* options, size_t size);
/* Finds the peaks of a detector's heat map: the elements that win the window centred on them. */
ARGPEAK_API argpeak_status argpeak_find_peaks(const DLTensor* x,
                                              const argpeak_peak_options* options,
                                              DLManagedTensor** values,
                                              DLManagedTensor** coordinates);

typedef struct argpeak_local_options {
  size_t size;
  int32_t order; /* Max or min. */
  int32_t has_k;
  int64_t k;
  int32_t has_axes; /* If 0, all axes are searched. */
  int32_t axis_count;
  const int64_t* axes;
  int64_t border;
  argpeak_threshold threshold;
  int32_t has_distance;
  int32_t has_prominence;
  double distance;
  double prominence;
} argpeak_local_options;

ARGPEAK_API argpeak_status argpeak_local_options_init(argpeak_local_options* options, size_t size);
/* Finds the local maxima or minima of a signal or an image. A plateau is reported once. */
ARGPEAK_API argpeak_status argpeak_local_extrema(const DLTensor* x,
                                                 const argpeak_local_options* options,
                                                 DLManagedTensor** values,
                                                 DLManagedTensor** coordinates);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*, readability-identifier-naming, performance-enum-size) */

#endif
