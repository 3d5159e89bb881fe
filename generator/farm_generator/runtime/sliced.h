/* The bit-sliced engine: a block's decisions at a node are one mask, and no branch depends on the rows.

   1. For each threshold, the mask of the rows that go right.
   2. For each tree, from those masks to *codes*, a byte for each row: levels.h or numbers.h.
   3. From its codes to the row's leaf, which is added to its sums: small_trees.h or large_trees.h.
   slicing/ plans the tables. */
#include "thresholds.h"
#ifdef CODES
#include "small_trees.h"
#else
#include "large_trees.h"
#endif

struct sliced {
    struct thresholds thresholds;
    struct trees trees;
};

static void add_trees_sliced(const float *rows, size_t n, int has_nan, sum_t *sums, struct sliced *s) {
    mask_features(rows, n, has_nan, &s->thresholds);
    add_masked_trees(rows, n, has_nan, s->thresholds.masks, sums, &s->trees);
}
