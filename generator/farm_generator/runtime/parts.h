/* The engine of the paper's methods: code that adds one tree after another over a block of rows.

   The including file names its FIRST_PART, and says with WANTS_NAN_CHECK that the code cannot take NaN. */
#include "lanes.h"
#include "walk.h"

/* Many rows, so that the branch predictor learns each tree; few enough that they stay in the cache. */
#define BLOCK_ROWS MAX(64, MIN(8192, (2 << 20) / (COLUMNS * sizeof(float) + SUM_STRIDE * sizeof(sum_t))))

HIDDEN part_t FIRST_PART;

INLINE size_t engine_scratch(size_t n) {
    return WANTS_NAN_CHECK * n * (SUM_STRIDE * sizeof(sum_t) + COLUMNS * sizeof(float) + sizeof(uint32_t));
}

/* Rows with NaN take the table walk. They are sorted out first, so that both kinds still go in long runs. */
static void add_trees_apart(const float *rows, size_t n, sum_t *sums, sum_t *sorted_sums) {
    float *sorted = (float *)(sorted_sums + n * SUM_STRIDE);
    uint32_t *places = (uint32_t *)(sorted + n * COLUMNS);
    size_t finite = 0, others = n;
    for (size_t row = 0; row < n; row++, rows += COLUMNS) {
        places[row] = any_not_finite(rows, COLUMNS) ? --others : finite++;
        memcpy(sorted + places[row] * (size_t)COLUMNS, rows, COLUMNS * sizeof(float));
    }
    memcpy(sorted_sums, sums, n * SUM_STRIDE * sizeof(sum_t)); /* they all start equal */
    if (finite) FIRST_PART(sorted, finite, sorted_sums);
    forest_walk(sorted + finite * COLUMNS, n - finite, sorted_sums + finite * SUM_STRIDE);
    for (size_t row = 0; row < n; row++, sums += SUM_STRIDE)
        memcpy(sums, sorted_sums + places[row] * (size_t)SUM_STRIDE, SUM_STRIDE * sizeof(sum_t));
}

INLINE void add_trees(const float *rows, size_t n, int has_nan, sum_t *sums, void *scratch) {
    if (WANTS_NAN_CHECK && has_nan) add_trees_apart(rows, n, sums, scratch);
    else FIRST_PART(rows, n, sums);
}
