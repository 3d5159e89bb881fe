/* For small_trees.h, where leaves are few and narrow: a vector of rows looks up each byte of their values by
   shuffles, as ranks.h does with thresholds. Zipping the bytes together reorders the rows, so their sums stay apart,
   in that order, until their last tree is added. */
#include "ranks.h"

enum { VALUE_BYTES = sizeof(sum_t), PIECE_VALUES = 16 / VALUE_BYTES };
typedef VECTOR(sum_t, VECTOR_BYTES) sum_vector;
typedef sum_vector running_sums[8 * PARTS][WIDTH][VALUE_BYTES];

/* A double's even bytes are one set of chunks, and its odd bytes another. */
extern HIDDEN const search_chunk forest_leaf_chunks[][WIDTH][VALUE_BYTES / 4][CODES / 16];

/* Every row's sums start equal. */
INLINE void start_running(const sum_t *sums, running_sums *running) {
    for (size_t v = 0; v < 8 * PARTS; v++)
        for (int sum = 0; sum < WIDTH; sum++)
            UNROLLED for (int k = 0; k < VALUE_BYTES; k++) (*running)[v][sum][k] = sums[sum] - (sum_vector){0};
}

INLINE void add_leaf_values(const search_chunk (*chunks)[CODES / 16], bytes codes, sum_vector *sums) {
    bytes quads[VALUE_BYTES / 4][4];
    UNROLLED for (int half = 0; half < VALUE_BYTES / 4; half++) {
        split_floats value = look_up(chunks[half], CODES / 16, codes);
        zip_four(value.byte[0], value.byte[1], value.byte[2], value.byte[3], quads[half]);
    }
    UNROLLED for (int k = 0; k < VALUE_BYTES; k++) {
        bytes even = quads[0][k / 2], odd = quads[VALUE_BYTES / 8][k / 2];
        if (VALUE_BYTES == 4) sums[k] += (sum_vector)quads[0][k];
        else sums[k] += (sum_vector)(k % 2 ? zip_high(even, odd) : zip_low(even, odd));
    }
}

static __attribute__((noinline)) void add_group(size_t first_tree, const octet *codes, size_t n, sum_t *sums,
                                                running_sums *running) {
    for (size_t v = 0; v * VECTOR_BYTES < n; v++) {
        for (int sum = 0; sum < WIDTH; sum++) {
            sum_vector held[VALUE_BYTES];
            UNROLLED for (int k = 0; k < VALUE_BYTES; k++) held[k] = (*running)[v][sum][k];
            for (size_t tree = 0; tree < GROUP_TREES; tree++)
                add_leaf_values(forest_leaf_chunks[first_tree + tree][sum], codes[tree].vectors[v], held);
            UNROLLED for (int k = 0; k < VALUE_BYTES; k++) (*running)[v][sum][k] = held[k];
        }
    }
}

/* Each 16 rows have one piece of every vector. */
INLINE void finish_running(size_t n, sum_t *sums, running_sums *running) {
    for (size_t first = 0; first < n; first += 16) {
        size_t piece = first % VECTOR_BYTES / 16;
        UNROLLED for (size_t row = 0; row < 16; row++)
            for (int sum = 0; sum < WIDTH && first + row < n; sum++)
                sums[(first + row) * SUM_STRIDE + sum] =
                    (*running)[first / VECTOR_BYTES][sum][row / PIECE_VALUES][piece * PIECE_VALUES + row % PIECE_VALUES];
    }
}
