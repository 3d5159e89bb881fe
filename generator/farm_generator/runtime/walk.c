/* The table walk, tree by tree. It is the `native` baseline, and takes rows with NaN for the assembly methods. */
#include "walk.h"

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
                else node = child(node, value > node->threshold ? right : left);
            }
            add_leaf(tree_sums + row * SUM_STRIDE, node->leaf);
        }
    }
}
