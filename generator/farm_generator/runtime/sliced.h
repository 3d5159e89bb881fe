/* The bit-sliced engine: a block's decisions at a node are one mask, and no branch depends on the rows.

   1. For each threshold, the mask of the rows that go right.
   2. For each level of a tree, the *plane*: the turn that every row takes there.
   3. A row's turns, eight at a time, are a byte that indexes the tree's tables and so finds its leaf.
   slicing/ plans the tables. */
#include "ranks.h"
#include "stragglers.h"
#ifdef HAS_SHUFFLES
#include "flags.h"
#endif

struct feature {
    uint32_t column, thresholds;
    int32_t panel_column; /* negative in a flag strip */
    uint32_t low_bits; /* if not 0, a threshold's mask is put together from the rank's high and low bits */
    uint32_t first_key, first_chunk, first_mask;
};

/* Columns are split a panel at a time, which stays in the cache. */
struct panel { uint32_t strips, features; };

/* A level's nodes, in four runs: left children and then right ones, each plain and then in two pieces. */
struct level { uint32_t runs[2][2]; };

/* A slot_t is a mask's offset in units of 8 bytes, which an addressing mode can scale. A step_t is a node: the
   slot of its parent's rows, and above that the slot of its own mask. */

struct sliced_tree { uint32_t depth, first_path, first_sum, walks_on; };

extern HIDDEN const struct feature forest_features[];
extern HIDDEN const struct panel forest_panels[];
extern HIDDEN const struct level forest_levels[];
extern HIDDEN const step_t forest_steps[];
extern HIDDEN const struct sliced_tree forest_sliced_trees[];
extern HIDDEN const slot_t forest_low_masks[], forest_kept_masks[];
extern HIDDEN const uint32_t forest_strips[], forest_paths[];
extern HIDDEN const sum_t forest_path_leaves[];

struct sliced {
    mask masks[MASKS]; /* the first has every row */
    mask reach[2][WIDEST_LEVEL];
    mask rank_planes[16], turns[8];
    octet rank[2], codes[MAX(GROUP_TREES, 2)];
    uint32_t found[GROUP_TREES * FOUND_STRIDE];
    struct straggler stragglers[GROUP_TREES * SLICED_ROWS];
#ifdef HAS_SHUFFLES
    split_column columns[PANEL_STRIPS * STRIP_COLUMNS];
    strip_bits flags[FLAG_STRIPS + 1];
#endif
};

INLINE const mask *at_slot(const mask *masks, size_t slot) { return (const mask *)((const uint64_t *)masks + slot); }

static void mask_numbers(const float *column, size_t n, mask *numbers) {
    octet flags;
    for (size_t row = 0; row < SLICED_ROWS; row++) flags.of_row[row] = row < n && !isnan(column[row * COLUMNS]);
    flip(flags.planes, 8, flags.planes);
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
    if (feature->panel_column < 0) return;
    const split_floats *split = s->columns[feature->panel_column];
    const search_chunk *chunks = forest_search_chunks + feature->first_chunk;
    if (most <= FEW_THRESHOLDS) {
        compare_vectors(split, n, chunks, most, masks + 1);
        return;
    }
    search_vectors(split, n, chunks, first_bits, most >> last_bits, &s->rank[1]);
#else
    search_rows(column, n, keys, NULL, 0, first_bits, &s->rank[1]);
#endif
    mask *planes = s->rank_planes;
    if (last_bits) {
        search_rows(column, n, keys, &s->rank[1], first_bits, last_bits, &s->rank[0]);
        flip(s->rank[0].planes, 8, planes);
    }
    flip(s->rank[1].planes, 8, planes + last_bits);

    int low_bits = feature->low_bits;
    masks_at_least(planes + low_bits, bits - low_bits, most >> low_bits, masks);
    if (low_bits) masks_at_least(planes, low_bits, (1 << low_bits) - 1, masks + (most >> low_bits) + 2);
}

static void mask_features(const float *rows, size_t n, int has_nan, struct sliced *s) {
    const struct feature *feature = forest_features;
    EACH_PART s->masks[0].part[p] = ~(words){0};
#ifdef HAS_SHUFFLES
    if (FLAG_STRIPS) mask_flags(rows, n, s->flags, s->masks);
#endif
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
    const step_t *step;
    const slot_t *low_mask;
};

/* A run of nodes. `came` has the rows that turned to this run's side on the level above. */
INLINE mask *visit_nodes(struct progress *at, size_t count, int two_pieces, int has_nan, const mask *masks,
                         const mask *parents, const mask *came, mask *reach, mask *plane) {
    for (const step_t *end = at->step + count; at->step < end; at->step++, reach++) {
        const mask *parent = at_slot(parents, (slot_t)*at->step), *high = at_slot(masks, *at->step >> 8 * sizeof(slot_t));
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

/* The turns that the rows take on `count` levels from `depth` on. `plane` has those of the level above. */
INLINE void take_turns(struct progress *at, size_t depth, int count, int has_nan, struct sliced *s, mask *plane,
                       octet *codes) {
    for (int k = 0; k < count; k++, depth++, at->level++) {
        const mask *parents = depth ? s->reach[(depth - 1) % 2] : s->masks;
        mask came = *plane, *reach = s->reach[depth % 2];
        *plane = (mask){0};
        UNROLLED for (int side = 0; side < 2; side++) {
            EACH_PART came.part[p] = ~came.part[p];
            UNROLLED for (int two_pieces = 0; two_pieces <= HAS_TWO_PIECES; two_pieces++)
                reach = visit_nodes(at, at->level->runs[side][two_pieces], two_pieces, has_nan, s->masks, parents,
                                    &came, reach, plane);
        }
        EACH_PART s->turns[k].part[p] = plane->part[p];
    }
    for (int k = count; k < MIN(DEPTH, 8); k++) EACH_PART s->turns[k].part[p] = (words){0};
    flip(s->turns, MIN(DEPTH, 8), codes->planes);
}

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

/* Gives the rows' codes if leaves are listed by path, and else their leaves' offsets in `found`. */
INLINE void slice_trees(struct progress *at, const struct sliced_tree *tree, const float *rows, size_t n,
                        int has_nan, struct sliced *s) {
    struct straggler *end = s->stragglers;
    for (size_t k = 0; k < GROUP_TREES; k++, tree++) {
        octet *codes = s->codes + (LEAVES_BY_PATH ? k : 0);
        uint32_t *found = s->found + k * FOUND_STRIDE;
        mask plane = {0};
        for (size_t depth = 0; !depth || depth < tree->depth; depth += 8) {
            int second = depth == 8; /* the first two stages are followed in one pass */
            take_turns(at, depth, MIN(tree->depth - depth, 8), has_nan, s, &plane, codes + second);
            if (LEAVES_BY_PATH) break;
            if (second) follow(codes, 2, n, forest_paths + tree->first_path, found);
            else if (depth) follow(codes, 1, n, NULL, found);
            else if (tree->depth <= 8) follow(codes, 1, n, forest_paths + tree->first_path, found);
        }
        if (!LEAVES_BY_PATH && tree->walks_on) end = list_stragglers(s->found, k * FOUND_STRIDE, n, end);
    }
    if (!LEAVES_BY_PATH) walk_on(rows, has_nan, s->found, s->stragglers, end - s->stragglers);
}

static __attribute__((noinline)) void slice_group(struct progress *progress, const struct sliced_tree *trees,
                                                  const float *rows, size_t n, int has_nan, struct sliced *s) {
    struct progress at = *progress;
    if (has_nan) slice_trees(&at, trees, rows, n, 1, s);
    else slice_trees(&at, trees, rows, n, 0, s);
    *progress = at;
}

static __attribute__((noinline)) void add_group(size_t first_tree, size_t n, sum_t *sums, const struct sliced *s) {
    const sum_t *by_path = forest_path_leaves + (first_tree * WIDTH << MIN(DEPTH, 8));
    for (size_t row = 0; row < n; row++, sums += SUM_STRIDE) {
        const sum_t *leaves[GROUP_TREES];
        UNROLLED for (size_t k = 0; k < GROUP_TREES; k++)
            leaves[k] = LEAVES_BY_PATH ? by_path + (k * WIDTH << MIN(DEPTH, 8)) + (size_t)s->codes[k].of_row[row] * WIDTH
                                       : leaf_at(s->found[k * FOUND_STRIDE + row]);
        add_leaves(sums, leaves, GROUP_TREES);
    }
}

static void add_trees_sliced(const float *rows, size_t n, int has_nan, sum_t *sums, struct sliced *s) {
    struct progress progress = {forest_levels, forest_steps, forest_low_masks};
    mask_features(rows, n, has_nan, s);
    for (size_t tree = 0; tree < SLICED_TREES; tree += GROUP_TREES) {
        slice_group(&progress, forest_sliced_trees + tree, rows, n, has_nan, s);
        add_group(tree, n, sums + forest_sliced_trees[tree].first_sum, s);
    }
}
