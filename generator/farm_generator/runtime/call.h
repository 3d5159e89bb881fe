/* What every part of a kernel shares: the model's constants, its leaves, and the form of a call. */
#ifndef CALL_H
#define CALL_H

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "forest.h"
#include "model.h"

#if defined __FAST_MATH__ || __FINITE_MATH_ONLY__
#error "-ffast-math would make the predictions inexact: it reorders sums and ignores NaN"
#endif

#define INLINE static inline __attribute__((always_inline))
#define HIDDEN __attribute__((visibility("hidden")))
#define UNROLLED _Pragma("GCC unroll 16")
#define VECTOR(type, size) type __attribute__((vector_size(size), aligned(1), may_alias))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define ROUND_UP(count, unit) (((count) + (unit) - 1) / (unit) * (unit))

enum { DOUBLE_ROWS = 1, DOUBLE_SCORES = 2, REFUSE_AS_TRAINER = 4 };
enum { SUCCESS, OUT_OF_MEMORY, REFUSED_NAN, REFUSED_INFINITY };

typedef int call_t(const void *rows, size_t n, void *scores, int32_t *labels, int flags);

/* Adds some trees' leaves to each row's sums. Rows are COLUMNS apart and sums SUM_STRIDE. */
typedef void part_t(const float *rows, size_t n, sum_t *sums);

extern HIDDEN const sum_t forest_base[], forest_leaves[];

INLINE const sum_t *leaf_at(size_t offset) { return (const sum_t *)((const char *)forest_leaves + offset); }

typedef VECTOR(sum_t, 2 * sizeof(sum_t)) sum_pair;

/* WIDTH is 1 or even. */
INLINE void add_leaf(sum_t *sums, size_t offset) {
    const sum_t *leaf = leaf_at(offset);
    if (WIDTH == 1) *sums += *leaf;
    UNROLLED for (int k = 0; k + 1 < WIDTH; k += 2) *(sum_pair *)(sums + k) += *(const sum_pair *)(leaf + k);
}

#endif
