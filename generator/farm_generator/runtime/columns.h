/* From the caller's rows to the floats that trees test: the features, then the derived columns. */
#include "lanes.h"
#include "walk.h"

INLINE int needs_columns(int flags) { return flags & DOUBLE_ROWS || COLUMNS > FOREST_FEATURES; }

INLINE void start_sums(sum_t *sums) { memcpy(sums, forest_base, SUM_STRIDE * sizeof(sum_t)); }

static int trainers_refusal(const float *values, size_t count) {
    int has_nan = 0, has_infinity = 0;
    for (size_t at = 0; at < count; at++) {
        has_nan |= values[at] != values[at];
        has_infinity |= fabsf(values[at]) == INFINITY;
    }
    return has_nan && !ACCEPTS_NAN ? REFUSED_NAN : has_infinity && !ACCEPTS_INFINITY ? REFUSED_INFINITY : SUCCESS;
}

/* A bit set of categories; or, if it has no bits, a feature that is missing within `bound` of `centre`. */
struct derived { double bound, centre; uint32_t feature, first_bit, bits, whole_only; };
extern HIDDEN const struct derived forest_derived[];
extern HIDDEN const uint8_t forest_categories[];

INLINE double column_value(const void *row, int is_double, size_t column) {
    const struct derived *derived = column < FOREST_FEATURES ? NULL : &forest_derived[column - FOREST_FEATURES];
    size_t feature = derived ? derived->feature : column;
    double value = is_double ? ((const double *)row)[feature] : ((const float *)row)[feature];
    if (!COMPARES_DOUBLES) value = (float)value;
    if (!derived || value != value) return value;
    if (!derived->bits) return value == derived->centre || fabs(value - derived->centre) <= derived->bound ? NAN : value;
    if (value <= derived->bound || value >= derived->bits) return 0;
    if (derived->whole_only && value != (int32_t)value) return 0;
    uint32_t bit = derived->first_bit + (uint32_t)(int32_t)value;
    return forest_categories[bit / 8] >> bit % 8 & 1;
}

#if COMPARES_DOUBLES
/* Each column's thresholds in order, then +infinity. Beside each stands a float that takes the same side of all
   of them as a double just below it does; NaN if two thresholds are so close that there is none. */
extern HIDDEN const uint32_t forest_first_bound[];
extern HIDDEN const double forest_bounds[], forest_exact_thresholds[];
extern HIDDEN const float forest_stand_ins[];

/* A bit for each hash of a column and a float. It is set for the floats on either side of each threshold. */
extern HIDDEN const uint8_t forest_near_bounds[];

INLINE float stand_in(double value, size_t column) {
    float nearest = (float)value;
    uint32_t bits;
    memcpy(&bits, &nearest, sizeof bits);
    uint32_t hash = (bits + (uint32_t)column) * HASH_FACTOR >> (32 - HASH_BITS);
    if (__builtin_expect(!(forest_near_bounds[hash / 8] >> hash % 8 & 1), 1) || nearest == value || value != value)
        return nearest;
    size_t at = forest_first_bound[column];
    for (size_t count = forest_first_bound[column + 1] - at; count > 1; count -= count / 2)
        at += count / 2 & -(size_t)(value > forest_bounds[at + count / 2 - 1]);
    return forest_stand_ins[at];
}

static void walk_exactly(const double *row, sum_t *sums) {
    start_sums(sums);
    for (size_t tree = 0; tree < TREES; tree++) {
        const struct node *node = forest_nodes + forest_roots[tree];
        while (!is_leaf(node)) {
            double value = column_value(row, 1, node->column);
            int left = value <= forest_exact_thresholds[node - forest_nodes] || (value != value && nan_left(node));
            node = child(node, left ? node->left : node->right);
        }
        add_leaf(sums + forest_first_sum[tree], node->leaf);
    }
}

static void redo_unroundable(const double *rows, size_t n, const float *columns, sum_t *sums) {
    if (!HAS_CLOSE_THRESHOLDS) return;
    for (size_t row = 0; row < n; row++, rows += FOREST_FEATURES, columns += COLUMNS, sums += SUM_STRIDE) {
        int lost = 0;
        for (size_t column = 0; column < COLUMNS; column++)
            lost |= isnan(columns[column]) && !isnan(column_value(rows, 1, column));
        if (lost) walk_exactly(rows, sums);
    }
}
#else
#define stand_in(value, column) ((float)(value))
#define redo_unroundable(rows, n, columns, sums) (void)0
#endif

static void fill_columns(const void *rows, size_t n, int is_double, float *columns) {
    size_t row_bytes = FOREST_FEATURES * (is_double ? sizeof(double) : sizeof(float)), at = 0;
    if (!COMPARES_DOUBLES && COLUMNS == FOREST_FEATURES) {
        typedef VECTOR(double, 8 * LANES) doubles;
        const double *values = rows;
        for (; at + LANES <= n * COLUMNS; at += LANES)
            *(floats *)(columns + at) = __builtin_convertvector(*(const doubles *)(values + at), floats);
        for (; at < n * COLUMNS; at++) columns[at] = (float)values[at];
        return;
    }
    for (const char *row = rows; n--; row += row_bytes, columns += COLUMNS) {
        if (!is_double) memcpy(columns, row, row_bytes);
        for (size_t column = 0; is_double && column < FOREST_FEATURES; column++)
            columns[column] = stand_in(((const double *)row)[column], column);
        for (size_t column = FOREST_FEATURES; column < COLUMNS; column++)
            columns[column] = stand_in(column_value(row, is_double, column), column);
    }
}
