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

typedef VECTOR(double, 8 * LANES) doubles;

#if COMPARES_DOUBLES
/* Each column's thresholds in order, then +infinity. Beside each stands a float that takes the same side of all
   of them as a double just below it does; NaN if two thresholds are so close that there is none. */
extern HIDDEN const uint32_t forest_first_bound[];
extern HIDDEN const double forest_bounds[], forest_exact_thresholds[];
extern HIDDEN const float forest_stand_ins[];

/* A bit for each hash of a float. It is set for the floats on either side of each threshold. No hash is 0. */
extern HIDDEN const uint32_t forest_near_bounds[];
#define HASH_OF(bits) (((bits) * HASH_FACTOR >> (32 - HASH_BITS)) + 1)

INLINE int is_near_a_bound(size_t hash) { return __builtin_expect(forest_near_bounds[hash / 32] >> hash % 32 & 1, 0); }

static __attribute__((noinline)) float search_stand_in(double value, size_t column) {
    if (value != value) return NAN;
    size_t at = forest_first_bound[column];
    for (size_t count = forest_first_bound[column + 1] - at; count > 1; count -= count / 2)
        at += count / 2 & -(size_t)(value > forest_bounds[at + count / 2 - 1]);
    return forest_stand_ins[at];
}

INLINE float stand_in(double value, size_t column) {
    float nearest = (float)value;
    uint32_t bits;
    memcpy(&bits, &nearest, sizeof bits);
    return is_near_a_bound(HASH_OF(bits) & -(nearest != value)) ? search_stand_in(value, column) : nearest;
}

/* Mends those of a vector of features, from the `first` on, that rounding may have taken across a threshold. */
INLINE void mend_rounded(const double *values, size_t first, float *rounded) {
    floats nearest = *(floats *)(rounded + first);
    typedef VECTOR(uint64_t, 8 * LANES) wide;
    wide lost = *(const wide *)(values + first) ^ (wide)__builtin_convertvector(nearest, doubles);
    uint32_t each[LANES];
    *(uints *)each = HASH_OF((uints)nearest) & (uints)(__builtin_convertvector(lost | lost >> 32, uints) != 0);
    __asm__("" : "+m"(each)); /* or gcc extracts the lanes one by one */
    UNROLLED for (size_t k = 0; k < LANES; k++)
        if (is_near_a_bound(each[k])) rounded[first + k] = search_stand_in(values[first + k], (first + k) % FOREST_FEATURES);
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
#define mend_rounded(values, first, rounded) (void)0
#define redo_unroundable(rows, n, columns, sums) (void)0
#endif

/* The features of whole rows. */
INLINE void round_features(const double *values, size_t count, float *rounded) {
    size_t at = 0;
    for (; at + LANES <= count; at += LANES) {
        *(floats *)(rounded + at) = __builtin_convertvector(*(const doubles *)(values + at), floats);
        mend_rounded(values, at, rounded);
    }
    for (; at < count; at++) rounded[at] = stand_in(values[at], at % FOREST_FEATURES);
}

static void fill_columns(const void *rows, size_t n, int is_double, float *columns) {
    if (COLUMNS == FOREST_FEATURES) {
        round_features(rows, n * COLUMNS, columns);
        return;
    }
    size_t row_bytes = FOREST_FEATURES * (is_double ? sizeof(double) : sizeof(float));
    for (const char *row = rows; n--; row += row_bytes, columns += COLUMNS) {
        if (is_double) round_features((const double *)row, FOREST_FEATURES, columns);
        else memcpy(columns, row, row_bytes);
        for (size_t column = FOREST_FEATURES; column < COLUMNS; column++) {
            double value = column_value(row, is_double, column);
            columns[column] = forest_derived[column - FOREST_FEATURES].bits ? value : stand_in(value, column);
        }
    }
}
