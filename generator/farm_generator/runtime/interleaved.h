/* The interleaved engine: several walks advance together, without branches, so that their loads overlap.

   The walks are those of several rows through one tree, or of one row through several trees.
   interleaving.py plans the tables. */
#include "lanes.h"

/* A node is a fork_t. From its top: the left child; 32 bits of key, inverted; a bit that is set if NaN goes left;
   and the column. Adding a row's key carries into the child exactly when it is above the node's, and siblings are
   neighbours. A leaf is its own left child, and has a key that no row's is above. */
enum { KEY_SHIFT = COLUMN_BITS + 1, CHILD_SHIFT = KEY_SHIFT + 32 };

/* After so many steps, the walks that go together have usually all ended. */
struct walked_tree { uint32_t root, steps, first_sum; };

extern HIDDEN const fork_t forest_forks[];
extern HIDDEN const struct walked_tree forest_walked_trees[];
extern HIDDEN const uint32_t forest_team_steps[];

#define FIRST_LEAF_KEY (INFINITY_KEY + 1)
enum { ROW_WALKS = 8, NAN_LEFT = 1 << COLUMN_BITS, KEY_STRIDE = ROUND_UP(NAN_LEFT + COLUMNS, 16) | 16 };

/* A row's keys. If it may hold NaN they come twice: with NaN above every threshold, and with NaN below. */
INLINE void make_keys(const float *row, int has_nan, uint32_t *keys) {
    if (COLUMNS < LANES) {
        UNROLLED for (size_t column = 0; column < COLUMNS; column++) keys[column] = key_of(row + column);
    } else {
        for (size_t end = LANES; end < COLUMNS + LANES; end += LANES) {
            size_t at = MIN(end, COLUMNS) - LANES;
            *(uints *)(keys + at) = KEY_OF(*(const uints *)(row + at));
        }
    }
    for (size_t column = 0; has_nan && column < COLUMNS; column++) {
        uint32_t key = keys[column];
        keys[NAN_LEFT + column] = key & -(key <= INFINITY_KEY);
        keys[column] = MIN(key, FIRST_LEAF_KEY);
    }
}

INLINE uint32_t key_at(size_t node) { return ~(uint32_t)(forest_forks[node] >> KEY_SHIFT); }

/* From the nodes in `at` to their leaves. Walk k reads the keys `k * stride` further on. */
INLINE void walk_together(size_t *at, int walks, const uint32_t *keys, size_t stride, size_t column_mask,
                          size_t steps, const sum_t **leaves) {
    __asm__("" : "+r"(keys)); /* or gcc splits the pointer into two terms, and adds them again at every step */
    for (;; steps = 2) {
        for (; steps; steps--) {
            UNROLLED for (int k = 0; k < walks; k++) {
                fork_t fork = forest_forks[at[k]];
                at[k] = (fork + ((fork_t)keys[k * stride + (fork & column_mask)] << KEY_SHIFT)) >> CHILD_SHIFT;
            }
        }
        uint32_t lowest = UINT32_MAX;
        UNROLLED for (int k = 0; k < walks; k++) lowest = MIN(lowest, key_at(at[k]));
        if (!HAS_STRAGGLERS || lowest >= FIRST_LEAF_KEY) break;
    }
    UNROLLED for (int k = 0; k < walks; k++) leaves[k] = forest_leaves + (size_t)(key_at(at[k]) - FIRST_LEAF_KEY) * WIDTH;
}

static __attribute__((noinline)) void walk_rows(const uint32_t *keys, size_t n, size_t column_mask, sum_t *sums) {
    for (const struct walked_tree *tree = forest_walked_trees; tree < forest_walked_trees + TREES; tree++) {
        for (size_t row = 0; row < n; row += ROW_WALKS) {
            size_t at[ROW_WALKS];
            const sum_t *leaves[ROW_WALKS];
            UNROLLED for (int k = 0; k < ROW_WALKS; k++) at[k] = tree->root;
            walk_together(at, ROW_WALKS, keys + row * KEY_STRIDE, KEY_STRIDE, column_mask, tree->steps, leaves);
            UNROLLED for (int k = 0; k < ROW_WALKS; k++)
                add_leaves(sums + (row + k) * SUM_STRIDE + tree->first_sum, leaves + k, 1);
        }
    }
}

static __attribute__((noinline)) void walk_trees(const uint32_t *keys, size_t n, size_t column_mask, sum_t *sums) {
    for (size_t team = 0; team * TEAM_TREES < TREES; team++) {
        const struct walked_tree *trees = forest_walked_trees + team * TEAM_TREES;
        for (size_t row = 0; row < n; row++) {
            size_t at[TEAM_TREES];
            const sum_t *leaves[TEAM_TREES];
            UNROLLED for (int k = 0; k < TEAM_TREES; k++) at[k] = trees[k].root;
            walk_together(at, TEAM_TREES, keys + row * KEY_STRIDE, 0, column_mask, forest_team_steps[team], leaves);
            if (WIDTH == SUM_STRIDE) add_leaves(sums + row * SUM_STRIDE, leaves, TEAM_TREES);
            else UNROLLED for (int k = 0; k < TEAM_TREES; k++)
                add_leaves(sums + row * SUM_STRIDE + trees[k].first_sum, leaves + k, 1);
        }
    }
}

INLINE size_t interleaved_scratch(size_t n) { return MIN(n, KEYED_ROWS) * KEY_STRIDE * sizeof(uint32_t); }

INLINE void add_trees_interleaved(const float *rows, size_t n, int has_nan, sum_t *sums, uint32_t *keys) {
    size_t column_mask = has_nan ? 2 * NAN_LEFT - 1 : NAN_LEFT - 1;
    for (size_t count; n; n -= count, rows += count * COLUMNS, sums += count * SUM_STRIDE) {
        count = MIN(n, KEYED_ROWS);
        for (size_t row = 0; row < count; row++) make_keys(rows + row * COLUMNS, has_nan, keys + row * KEY_STRIDE);
        size_t together = ROWS_TOGETHER ? count - count % ROW_WALKS : 0;
        if (together) walk_rows(keys, together, column_mask, sums);
        if (count > together)
            walk_trees(keys + together * KEY_STRIDE, count - together, column_mask, sums + together * SUM_STRIDE);
    }
}
