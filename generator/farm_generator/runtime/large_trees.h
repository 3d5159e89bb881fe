/* Step 3 of sliced.h, for trees of any size: each of a row's codes indexes a table, which gives the next one. */
#include "levels.h"
#include "stragglers.h"

struct large_tree { uint32_t depth, first_path, first_sum, walks_on; };

extern HIDDEN const struct large_tree forest_large_trees[];
extern HIDDEN const uint32_t forest_paths[];

struct trees {
    struct coder coder;
    octet codes[2];
    uint32_t found[GROUP_TREES * FOUND_STRIDE];
    struct straggler stragglers[GROUP_TREES * SLICED_ROWS];
};

/* Takes each row through the tables of one or two stages, from the tree's first or else from what it has found. */
INLINE void follow(const octet *codes, int stages, size_t n, const uint32_t *first, uint32_t *found) {
    for (size_t eight = 0; eight < n; eight += 8, found += 8) {
        const uint8_t *code = codes[0].of_row + eight, *next_code = codes[stages - 1].of_row + eight;
        UNROLLED for (int k = 0; k < 8; k++) {
            size_t entry = first ? first[code[k]] : forest_paths[(size_t)found[k] + code[k]];
            found[k] = stages == 2 ? forest_paths[entry + next_code[k]] : entry;
        }
    }
}

/* Gives the offsets of the rows' leaves in `found`. */
INLINE void slice_trees(struct progress *at, const struct large_tree *tree, const float *rows, size_t n,
                        int has_nan, mask *masks, struct trees *s) {
    struct straggler *end = s->stragglers;
    for (size_t k = 0; k < GROUP_TREES; k++, tree++) {
        uint32_t *found = s->found + k * FOUND_STRIDE;
        mask plane = {0};
        for (size_t depth = 0; !depth || depth < tree->depth; depth += 8) {
            int second = depth == 8; /* the first two stages are followed in one pass */
            take_turns(at, depth, MIN(tree->depth - depth, 8), has_nan, masks, &s->coder, &plane, s->codes + second);
            if (second) follow(s->codes, 2, n, forest_paths + tree->first_path, found);
            else if (depth) follow(s->codes, 1, n, NULL, found);
            else if (tree->depth <= 8) follow(s->codes, 1, n, forest_paths + tree->first_path, found);
        }
        if (tree->walks_on) end = list_stragglers(s->found, k * FOUND_STRIDE, n, end);
    }
    walk_on(rows, has_nan, s->found, s->stragglers, end - s->stragglers);
}

static __attribute__((noinline)) void slice_group(struct progress *progress, const struct large_tree *trees,
                                                  const float *rows, size_t n, int has_nan, mask *masks,
                                                  struct trees *s) {
    struct progress at = *progress;
    if (has_nan) slice_trees(&at, trees, rows, n, 1, masks, s);
    else slice_trees(&at, trees, rows, n, 0, masks, s);
    *progress = at;
}

static __attribute__((noinline)) void add_group(const uint32_t *found, size_t n, sum_t *sums) {
    for (size_t row = 0; row < n; row++, sums += SUM_STRIDE) {
        const sum_t *leaves[GROUP_TREES];
        UNROLLED for (size_t k = 0; k < GROUP_TREES; k++) leaves[k] = leaf_at(found[k * FOUND_STRIDE + row]);
        add_leaves(sums, leaves, GROUP_TREES);
    }
}

INLINE void add_masked_trees(const float *rows, size_t n, int has_nan, mask *masks, sum_t *sums, struct trees *s) {
    struct progress progress = FIRST_TREE;
    for (size_t tree = 0; tree < SLICED_TREES; tree += GROUP_TREES) {
        slice_group(&progress, forest_large_trees + tree, rows, n, has_nan, masks, s);
        add_group(s->found, n, sums + forest_large_trees[tree].first_sum);
    }
}
