/* The bit-sliced engine: a block's decisions at a node are one mask, and no branch depends on the rows.

   1. For each threshold, the mask of the rows that go right.
   2. For each level of a tree, the *plane*: the turn that every row takes there.
   3. A row's turns, eight at a time, are a byte that indexes the tree's tables and so finds its leaf.
   slicing/ plans the tables. */
#include "ranks.h"

struct feature {
    uint32_t column, panel_column, thresholds;
    uint32_t low_bits; /* if not 0, a threshold's mask is put together from the rank's high and low bits */
    uint32_t first_key, first_chunk, first_mask;
};

/* Columns are split a panel at a time, which stays in the cache. */
struct panel { uint32_t strips, features; };

/* A level's nodes, in four runs: left children and then right ones, each plain and then in two pieces. */
struct level { uint32_t runs[2][2]; };

/* Masks are given as offsets in units of 8 bytes, which an addressing mode can scale. */
struct step { slot_t parent, mask; };

struct sliced_tree { uint32_t depth, first_path, first_sum; };

extern HIDDEN const struct feature forest_features[];
extern HIDDEN const struct panel forest_panels[];
extern HIDDEN const struct level forest_levels[];
extern HIDDEN const struct step forest_steps[];
extern HIDDEN const struct sliced_tree forest_sliced_trees[];
extern HIDDEN const slot_t forest_low_masks[], forest_kept_masks[];
extern HIDDEN const uint32_t forest_strips[], forest_paths[];
extern HIDDEN const sum_t forest_path_leaves[];

struct sliced {
    mask masks[MASKS]; /* the first has every row */
    mask reach[2][WIDEST_LEVEL];
    octet rank[2], turns, codes[GROUP_TREES];
    uint32_t found[LEAVES_BY_PATH ? 1 : GROUP_TREES][SLICED_ROWS + 16];
#ifdef HAS_SHUFFLES
    split_column columns[PANEL_STRIPS * STRIP_COLUMNS];
#endif
};

INLINE const mask *at_slot(const mask *masks, size_t slot) { return (const mask *)((const uint64_t *)masks + slot); }

static void mask_numbers(const float *column, size_t n, mask *numbers) {
    octet flags;
    for (size_t row = 0; row < SLICED_ROWS; row++) flags.of_row[row] = row < n && !isnan(column[row * COLUMNS]);
    flip(&flags, 8, &flags);
    *numbers = flags.planes[0];
}

/* A feature's masks: the rows that are not NaN, then those of `masks_at_least`. */
INLINE void mask_feature(const float *rows, size_t n, int has_nan, const struct feature *feature, struct sliced *s) {
    const float *column = rows + feature->column;
    const uint32_t *keys = forest_search_keys + feature->first_key;
    mask *masks = s->masks + feature->first_mask + 1;
    size_t most = feature->thresholds;
    int bits = 32 - __builtin_clz(most), first_bits = MIN(bits, BYTE_LEVELS), last_bits = bits - first_bits;

    if (has_nan) mask_numbers(column, n, masks - 1);
#ifdef HAS_SHUFFLES
    split_floats *split = s->columns[feature->panel_column];
    const search_chunk *chunks = forest_search_chunks + feature->first_chunk;
    if (most == 1) {
        compare_vectors(split, n, chunks, masks + 1);
        return;
    }
    search_vectors(split, n, chunks, first_bits, most >> last_bits, &s->rank[1]);
#else
    search_rows(column, n, keys, NULL, 0, first_bits, &s->rank[1]);
#endif
    mask *planes = s->rank[0].planes;
    if (last_bits) {
        search_rows(column, n, keys, &s->rank[1], first_bits, last_bits, &s->rank[0]);
        flip(&s->rank[0], 8, &s->rank[0]);
    }
    flip(&s->rank[1], 8, &s->turns);
    memcpy((char *)s->rank + last_bits * sizeof(mask), &s->turns, sizeof(octet));

    int low_bits = feature->low_bits;
    masks_at_least(planes + low_bits, bits - low_bits, most >> low_bits, masks);
    if (low_bits) masks_at_least(planes, low_bits, (1 << low_bits) - 1, masks + (most >> low_bits) + 2);
}

static void mask_features(const float *rows, size_t n, int has_nan, struct sliced *s) {
    const struct feature *feature = forest_features;
    EACH_PART s->masks[0].part[p] = ~(words){0};
    for (const struct panel *panel = forest_panels; panel < forest_panels + PANELS; panel++) {
#ifdef HAS_SHUFFLES
        split_columns(rows, n, has_nan, forest_strips + (panel - forest_panels) * PANEL_STRIPS, panel->strips, s->columns);
#endif
        for (size_t left = panel->features; left--; feature++) mask_feature(rows, n, has_nan, feature, s);
    }
}

/* How far through the forest's tables a block has got. */
struct progress {
    const struct level *level;
    const struct step *step;
    const slot_t *low_mask;
};

/* A run of nodes. `came` has the rows that turned to this run's side on the level above. */
INLINE mask *visit_nodes(struct progress *at, size_t count, int two_pieces, int has_nan, const mask *masks,
                         const mask *parents, const mask *came, mask *reach, mask *plane) {
    for (const struct step *end = at->step + count; at->step < end; at->step++, reach++) {
        const mask *parent = at_slot(parents, at->step->parent), *high = at_slot(masks, at->step->mask);
        const mask *low = two_pieces ? at_slot(masks, *at->low_mask++) : NULL;
        const mask *kept = has_nan ? at_slot(masks, forest_kept_masks[at->step - forest_steps]) : NULL;
        EACH_PART {
            words here = parent->part[p] & came->part[p], right = high->part[p];
            if (two_pieces) right = high[1].part[p] | (right & low->part[p]);
            if (has_nan) right &= kept->part[p]; /* NaN has the top rank, and this sends it left */
            plane->part[p] |= here & right;
            reach->part[p] = here;
        }
    }
    return reach;
}

/* Follows a tree's turns to `found`, or leaves them in `codes` if leaves are listed by their paths. */
INLINE void slice_tree(struct progress *at, const struct sliced_tree *tree, size_t n, int has_nan,
                       struct sliced *s, octet *codes, uint32_t *found) {
    const mask *parents = s->masks;
    mask plane = {0};
    size_t depth = 0;
    do {
        int planes = MIN(tree->depth - depth, 8);
        for (int k = 0; k < planes; k++, depth++, at->level++) {
            mask came = plane, *reach = s->reach[depth % 2];
            plane = (mask){0};
            UNROLLED for (int side = 0; side < 2; side++) {
                EACH_PART came.part[p] = ~came.part[p];
                UNROLLED for (int two_pieces = 0; two_pieces <= HAS_TWO_PIECES; two_pieces++)
                    reach = visit_nodes(at, at->level->runs[side][two_pieces], two_pieces, has_nan, s->masks,
                                        parents, &came, reach, &plane);
            }
            EACH_PART s->turns.planes[k].part[p] = plane.part[p];
            parents = s->reach[depth % 2];
        }
        for (int k = planes; k < MIN(DEPTH, 8); k++) EACH_PART s->turns.planes[k].part[p] = (words){0};
        flip(&s->turns, MIN(DEPTH, 8), codes);
        if (LEAVES_BY_PATH) return;
        const uint32_t *first = forest_paths + tree->first_path;
        if (depth <= 8) {
            _Pragma("GCC unroll 8") for (size_t row = 0; row < n; row++) found[row] = first[codes->of_row[row]];
        } else {
            _Pragma("GCC unroll 8") for (size_t row = 0; row < n; row++)
                found[row] = forest_paths[(size_t)found[row] + codes->of_row[row]];
        }
    } while (depth < tree->depth);
}

static __attribute__((noinline)) void slice_group(struct progress *progress, const struct sliced_tree *trees,
                                                  size_t n, int has_nan, struct sliced *s) {
    struct progress at = *progress;
    for (int k = 0; k < GROUP_TREES; k++) {
        uint32_t *found = s->found[LEAVES_BY_PATH ? 0 : k];
        if (has_nan) slice_tree(&at, trees + k, n, 1, s, &s->codes[k], found);
        else slice_tree(&at, trees + k, n, 0, s, &s->codes[k], found);
    }
    *progress = at;
}

static __attribute__((noinline)) void add_group(size_t first_tree, size_t n, sum_t *sums, const struct sliced *s) {
    const sum_t *by_path = forest_path_leaves + (first_tree * WIDTH << MIN(DEPTH, 8));
    for (size_t row = 0; row < n; row++, sums += SUM_STRIDE) {
        const sum_t *leaves[GROUP_TREES];
        UNROLLED for (size_t k = 0; k < GROUP_TREES; k++)
            leaves[k] = LEAVES_BY_PATH ? by_path + (k * WIDTH << MIN(DEPTH, 8)) + (size_t)s->codes[k].of_row[row] * WIDTH
                                       : leaf_at(s->found[k][row]);
        add_leaves(sums, leaves, GROUP_TREES);
    }
}

static void add_trees_sliced(const float *rows, size_t n, int has_nan, sum_t *sums, struct sliced *s) {
    struct progress progress = {forest_levels, forest_steps, forest_low_masks};
    mask_features(rows, n, has_nan, s);
    for (size_t tree = 0; tree < SLICED_TREES; tree += GROUP_TREES) {
        slice_group(&progress, forest_sliced_trees + tree, n, has_nan, s);
        add_group(tree, n, sums + forest_sliced_trees[tree].first_sum, s);
    }
}
