/* The table walk, tree by tree. It is the `native` baseline, and takes rows with NaN for the assembly methods. */
#include "walk.h"

/* On x86-64, clang would turn the choice into a branch, and take twice as long on shallow trees. */
#if defined __clang__ && defined __x86_64__
INLINE int32_t choose(int condition, int32_t if_so, int32_t otherwise) {
    int64_t mask = -(int64_t)condition;
    __asm__("" : "+r"(mask));
    return otherwise ^ ((otherwise ^ if_so) & mask);
}
#else
#define choose(condition, if_so, otherwise) ((condition) ? (if_so) : (otherwise))
#endif

void forest_walk(const float *rows, size_t n, sum_t *sums) {
    for (size_t tree = 0; tree < TREES; tree++) {
        const struct node *root = forest_nodes + forest_roots[tree];
        sum_t *tree_sums = sums + forest_first_sum[tree];
        for (size_t row = 0; row < n; row++) {
            const float *values = rows + row * COLUMNS;
            const struct node *node = root;
            while (!is_leaf(node)) {
                float value = values[node->column];
                int32_t left = node->left, right = node->right; /* loaded first, so that no branch is needed */
                if (__builtin_expect(value != value, 0)) node = child(node, nan_left(node) ? left : right);
                else node = child(node, choose(value > node->threshold, right, left));
            }
            add_leaf(tree_sums + row * SUM_STRIDE, node->leaf);
        }
    }
}
