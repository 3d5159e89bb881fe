/* The engine of the paper's methods: code that adds one tree after another over a block of rows.

   The including file names its FIRST_PART, and says with WANTS_NAN_CHECK that the code cannot take NaN. */
#include "lanes.h"
#include "walk.h"

/* Many rows, so that the branch predictor learns each tree; few enough that they stay in the cache. */
#define BLOCK_ROWS MAX(64, MIN(8192, (2 << 20) / (COLUMNS * sizeof(float) + SUM_STRIDE * sizeof(sum_t))))

HIDDEN part_t FIRST_PART;

INLINE size_t engine_scratch(size_t n) { return 0; }

INLINE void add_trees(const float *rows, size_t n, int has_nan, sum_t *sums, void *scratch) {
    for (size_t start = 0, end; start < n; start = end) {
        int detour = WANTS_NAN_CHECK && has_nan && any_not_finite(rows + start * COLUMNS, COLUMNS);
        end = WANTS_NAN_CHECK && has_nan ? start + 1 : n;
        while (end < n && any_not_finite(rows + end * COLUMNS, COLUMNS) == detour) end++;
        (detour ? forest_walk : FIRST_PART)(rows + start * COLUMNS, end - start, sums + start * SUM_STRIDE);
    }
}
