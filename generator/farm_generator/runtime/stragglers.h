/* The rows that leave a tree's sliced top, and finish in the node table.

   Those nodes are rarely met, so rarely cached. Each is fetched as soon as it is known, and read a round later. */
#include "masks.h"
#include "walk.h"

/* What a row has found in a tree is a leaf's offset, or this plus the number of a node. */
#define IN_TABLE 0x80000000u
enum { FOUND_STRIDE = SLICED_ROWS + 16 }; /* not a power of two, which would crowd a few sets of the cache */

struct straggler { uint16_t row, found; };

/* Appends the stragglers among n rows, whose finds begin at `start`. */
static struct straggler *list_stragglers(const uint32_t *found, size_t start, size_t n, struct straggler *end) {
    typedef VECTOR(uint64_t, 4 * LANES) lane_pairs;
    for (size_t first = 0; first < n; first += 32 * LANES) {
        uints flags = {0};
        for (size_t k = MIN(32, (n - first + LANES - 1) / LANES); k--;)
            flags = flags + flags + (*(const uints *)(found + start + first + k * LANES) >> 31);
        for (size_t pair = 0; pair < LANES / 2; pair++) {
            for (uint64_t bits = ((lane_pairs)flags)[pair]; bits; bits &= bits - 1) {
                size_t bit = __builtin_ctzll(bits), row = first + bit % 32 * LANES + 2 * pair + bit / 32;
                if (row >= n) continue;
                __builtin_prefetch(forest_nodes + (found[start + row] - IN_TABLE));
                *end++ = (struct straggler){row, start + row};
            }
        }
    }
    return end;
}

INLINE void walk_on(const float *rows, int has_nan, uint32_t *found, struct straggler *stragglers, size_t count) {
    while (count) {
        for (size_t k = 0; k < count; k++) {
            uint32_t *place = found + stragglers[k].found;
            const struct node *node = forest_nodes + (*place - IN_TABLE);
            uint32_t inner = -(uint32_t)!is_leaf(node); /* all ones or none, in place of a branch */
            float value = rows[stragglers[k].row * (size_t)COLUMNS + node->column];
            int right = (value > node->threshold) | (has_nan && value != value && !nan_left(node));
            const struct node *next = child(node, (&node->left)[right]);
            __builtin_prefetch(next);
            *place = ((IN_TABLE + (next - forest_nodes)) & inner) | (node->leaf & ~inner);
        }
        size_t kept = 0;
        for (size_t k = 0; k < count; k++) {
            struct straggler straggler = stragglers[k];
            size_t goes_on = found[straggler.found] >> 31;
            stragglers[kept] = straggler;
            kept += goes_on;
        }
        count = kept;
    }
}
