/* The bit-sliced engine, the interleaved one, or both: then a block of SLICED_FROM rows or more is sliced. */
#include "lanes.h"

#define BLOCK_ROWS 512
#define WANTS_NAN_CHECK 1

#ifdef SLICED_TREES
#include "sliced.h"
#define SLICED_SCRATCH sizeof(struct sliced)
#else
#define SLICED_FROM SIZE_MAX
#define SLICED_SCRATCH 0
#define add_trees_sliced(...) (void)0
#endif

#ifdef TEAM_TREES
#include "interleaved.h"
#else
#define SLICED_FROM 1
#define interleaved_scratch(n) 0
#define add_trees_interleaved(...) (void)0
#endif

INLINE size_t engine_scratch(size_t n) { return MAX(n >= SLICED_FROM ? SLICED_SCRATCH : 0, interleaved_scratch(n)); }

INLINE void add_trees(const float *rows, size_t n, int has_nan, sum_t *sums, void *scratch) {
    if (n >= SLICED_FROM) add_trees_sliced(rows, n, has_nan, sums, scratch);
    else add_trees_interleaved(rows, n, has_nan, sums, scratch);
}
