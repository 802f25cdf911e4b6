/* argpeak for C99, and for any language that can call it. docs/c.md has an example and the rules.
 *
 * Arrays are DLPack's tensors, on the host, CUDA or OpenCL. Options may be null, for the defaults,
 * except those of pooling, resizing and find_peaks. A field beside a has_ flag must be 0 without
 * it, and one that the call has no use for must keep its default. A refused call writes nothing. A
 * _shape function reads none of its input, whose `data` may be null; `shape` needs room for as many
 * lengths as the input has, or one more for quantiles and for top-k with sets. */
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

/* Returns the message of this thread's last failed call. The text is valid until its next
 * failure. */
ARGPEAK_API const char* argpeak_last_error(void);

/* Returns the library's version, such as "0.3.0". */
ARGPEAK_API const char* argpeak_version(void);

/* Sets the most threads that one call may use. 0 restores the default. */
ARGPEAK_API argpeak_status argpeak_set_num_threads(int32_t n);

/* The choices of the options. The first of each is the default. */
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

/* Reductions. Start each options struct with its _init function, which sets the defaults. Pass it
 * the struct's sizeof, so that a program keeps working with a later library whose struct has
 * grown. */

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
  const DLTensor* where; /* Null, or bools that broadcast to x's shape. */
  int32_t has_over;      /* If 1, the one axis is divided into sets, each with a result. */
  int32_t over;
  int64_t over_n;            /* The length of a block or a rolling window. */
  const DLTensor* over_list; /* The bounds, the labels or the starts, on the host. */
  int32_t over_center;       /* For a rolling window. */
  int32_t has_over_count;    /* For labels. Without it, the largest + 1. */
  int64_t over_count;
  const DLTensor* over_stops; /* For ranges. */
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
/* These find both the smallest and the largest element, or their indices. They do not take the abs
 * orders. */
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
  int32_t unsorted; /* If 1, the same elements come in the order of their indices. */
  int32_t
      has_over; /* Blocks, offsets or labels, as in a reduction. The results get one more axis. */
  int32_t over;
  int64_t over_n;
  const DLTensor* over_list;
  int32_t has_over_count;
  int32_t reserved; /* 0 */
  int64_t over_count;
} argpeak_topk_options;

ARGPEAK_API argpeak_status argpeak_topk_options_init(argpeak_topk_options* options, size_t size);
ARGPEAK_API argpeak_status argpeak_topk_shape(const DLTensor* x, int64_t k,
                                              const argpeak_topk_options* options, int32_t* ndim,
                                              int64_t* shape);
ARGPEAK_API argpeak_status argpeak_topk(const DLTensor* x, int64_t k,
                                        const argpeak_topk_options* options, const DLTensor* values,
                                        const DLTensor* indices);

/* The next two functions take a reduction's options, which must name one axis or all of them. */

/* Finds the k-th best element, where k = 1 is the best. The results have the shape that
 * argpeak_reduce_shape gives. `indices` may be null, and `has_over` must be 0. */
ARGPEAK_API argpeak_status argpeak_kth(const DLTensor* x, int64_t k,
                                       const argpeak_reduce_options* options,
                                       const DLTensor* values, const DLTensor* indices);
/* Marks the k best elements: `mask` gets bools of x's shape, which are true at those. With
 * `has_over`, it marks the k best of each block, each segment between offsets, or each label. */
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
/* With LOWER, HIGHER and NEAREST, `values` has x's type and `indices` may be given. With the other
 * two methods it is float32 for floats of up to 32 bits, and else float64. */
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
  int32_t has_k; /* If 0, only the best is given, and the results lack the axis. */
  int32_t log;
  int32_t ties;
  int32_t reserved;             /* 0 */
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

/* The float32 log-probabilities of the given indices, and their ranks unless `ranks` is null. The
 * results have the shape of `indices`. The options' `k`, `log` and `ties` have no use here. */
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
  int32_t unchecked; /* A row from which nothing can be drawn gives -1, rather than an error. */
  /* Each of these is null, or has a number for each row in place of the single setting. */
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
  int32_t reserved;  /* 0 */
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

/* These have no use for `layout`, `nan` and `ties`: the spatial axes are the last. */
ARGPEAK_API argpeak_status argpeak_threshold_resized_shape(const DLTensor* x,
                                                           const argpeak_resize_options* options,
                                                           int32_t* ndim, int64_t* shape);
/* Bools that are true where the resized x is above the threshold, on the host. `within` is null, or
 * has a rectangle of the output for each plane, outside which the mask is false. */
ARGPEAK_API argpeak_status argpeak_threshold_resized(const DLTensor* x, double threshold,
                                                     const DLTensor* within,
                                                     const argpeak_resize_options* options,
                                                     const DLTensor* mask);

/* Pooling. Each array has an entry for each spatial axis. */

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
  int32_t has_output_size; /* Adaptive windows, with no kernel, stride or padding. */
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
/* `indices` may be null. */
ARGPEAK_API argpeak_status argpeak_pool(const DLTensor* x, const argpeak_pool_options* options,
                                        const DLTensor* values, const DLTensor* indices);

/* These reverse a pooling. They take its options and the spatial lengths of its input, and fill a
 * tensor of that input's shape, with zero wherever no window had its winner. */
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

/* A threshold is a real number or an integer. Use the integer if a double would round it. */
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
  int32_t reserved; /* 0 */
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
