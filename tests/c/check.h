/* What the C programs share. They go on after a failure, and return how many there were. */
#ifndef CHECK_H
#define CHECK_H

#include <argpeak/c.h>
#include <stdio.h>
#include <string.h>

static int failures;

static inline void check(int holds, const char* what, int line) {
  if (holds) return;
  printf("line %d: %s (last error: %s)\n", line, what, argpeak_last_error());
  ++failures;
}

#define CHECK(condition) check(condition, #condition, __LINE__)
#define OK(call) CHECK((call) == ARGPEAK_OK)
#define REFUSED(call, status, words) \
  CHECK((call) == (status) && strstr(argpeak_last_error(), words) != NULL)
#define HOLDS(data, type, ...) \
  CHECK(are_equal(data, (type[]){__VA_ARGS__}, sizeof((type[]){__VA_ARGS__})))

static inline int are_equal(const void* a, const void* b, size_t bytes) {
  return memcmp(a, b, bytes) == 0;
}

/* On the host, in C order. The lengths last as long as the enclosing block. */
#define TENSOR(elements, code, ...)                  \
  (&(DLTensor){elements,                             \
               {kDLCPU, 0},                          \
               sizeof((int64_t[]){__VA_ARGS__}) / 8, \
               {code, 8 * sizeof *(elements), 1},    \
               (int64_t[]){__VA_ARGS__},             \
               NULL,                                 \
               0})

enum { kBool = 6 }; /* Older headers lack kDLBool. */

#endif
