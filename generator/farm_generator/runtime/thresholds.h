/* Step 1 of sliced.h: for each threshold, the mask of the rows that go right. */
#include "ranks.h"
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

extern HIDDEN const struct feature forest_features[];
extern HIDDEN const struct panel forest_panels[];
extern HIDDEN const uint32_t forest_strips[];

struct thresholds {
    mask masks[MASKS]; /* the first has every row */
    mask rank_planes[16];
    octet rank[2];
#ifdef HAS_SHUFFLES
    split_column columns[PANEL_STRIPS * STRIP_COLUMNS];
    strip_bits flags[FLAG_STRIPS + 1];
#endif
};

static void mask_numbers(const float *column, size_t n, mask *numbers) {
    octet flags;
    for (size_t row = 0; row < SLICED_ROWS; row++) flags.of_row[row] = row < n && !isnan(column[row * COLUMNS]);
    flip(flags.planes, 8, flags.planes);
    *numbers = flags.planes[0];
}

/* A feature's masks: the rows that are not NaN, then those of `masks_at_least`. */
INLINE void mask_feature(const float *rows, size_t n, int has_nan, const struct feature *feature, struct thresholds *s) {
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

static void mask_features(const float *rows, size_t n, int has_nan, struct thresholds *s) {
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
