/* Step 3 of sliced.h, for trees in which one code tells a row's leaf: the leaves are listed by code. */
#if BY_NUMBER
#include "numbers.h"
#else
#include "levels.h"
#endif

struct small_tree { uint32_t size, first_sum; }; /* the size is what `code_tree` takes */

extern HIDDEN const struct small_tree forest_small_trees[];

#if defined HAS_SHUFFLES && VECTOR_BYTES >= SHUFFLED_FROM
#include "shuffled_sums.h"
#else
extern HIDDEN const sum_t forest_coded_leaves[][CODES][WIDTH];

/* The rows' sums stay where they are. */
typedef char running_sums;
#define start_running(sums, running) (void)0
#define finish_running(n, sums, running) (void)0

static __attribute__((noinline)) void add_group(size_t first_tree, const octet *codes, size_t n, sum_t *sums,
                                                running_sums *running) {
    const sum_t (*values)[CODES][WIDTH] = forest_coded_leaves + first_tree;
    for (size_t row = 0; row < n; row++, sums += SUM_STRIDE) {
        const sum_t *leaves[GROUP_TREES];
        UNROLLED for (size_t k = 0; k < GROUP_TREES; k++) leaves[k] = values[k][codes[k].of_row[row]];
        add_leaves(sums, leaves, GROUP_TREES);
    }
}
#endif

struct trees {
    struct coder coder;
    octet codes[GROUP_TREES];
    running_sums running;
};

static __attribute__((noinline)) void code_group(struct progress *progress, const struct small_tree *trees,
                                                 int has_nan, mask *masks, struct trees *s) {
    struct progress at = *progress;
    for (size_t k = 0; k < GROUP_TREES; k++) {
        if (has_nan) code_tree(&at, trees[k].size, 1, masks, &s->coder, s->codes + k);
        else code_tree(&at, trees[k].size, 0, masks, &s->coder, s->codes + k);
    }
    *progress = at;
}

INLINE void add_masked_trees(const float *rows, size_t n, int has_nan, mask *masks, sum_t *sums, struct trees *s) {
    struct progress progress = FIRST_TREE;
    for (size_t tree = 0; tree < SLICED_TREES;) {
        size_t first_sum = forest_small_trees[tree].first_sum;
        start_running(sums + first_sum, &s->running);
        for (; tree < SLICED_TREES && forest_small_trees[tree].first_sum == first_sum; tree += GROUP_TREES) {
            code_group(&progress, forest_small_trees + tree, has_nan, masks, s);
            add_group(tree, s->codes, n, sums + first_sum, &s->running);
        }
        finish_running(n, sums + first_sum, &s->running);
    }
}
