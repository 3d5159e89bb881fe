/* Each row's rank among a feature's thresholds, by binary search.

   Vectors search the first eight levels with a row in each byte, holding the four bytes of its key apart. An
   instruction set that defines HAS_SHUFFLES gives these operations, each within 16-byte pieces:
     load_pieces(at, stride), repeat_piece(at)    fill a vector from pieces `stride` floats apart, or from one
     zip_low(a, b), zip_high(a, b)                interleave the bytes of the lower or upper halves
     shuffle(table, index)                        table[index % 16], or 0 where the index is negative
     saturated_difference(a, b)
   Further levels, and all of them without such vectors, take a row at a time. */
#ifndef RANKS_H
#define RANKS_H

#include "masks.h"

enum { STRIP_COLUMNS = 4, BYTE_LEVELS = 8, FEW_THRESHOLDS = 5, SEARCHES = 8 };

/* The thresholds as a search tree: node k has the children 2 k and 2 k + 1, and the root is 1. */
extern HIDDEN const uint32_t forest_search_keys[];

/* Continues the search from each row's rank at `level`, if any, and gives the next `levels` bits of the rank. */
static void search_rows(const float *column, size_t n, const uint32_t *keys, const octet *so_far, int level,
                        int levels, octet *ranks) {
    for (size_t first = 0; first < n; first += SEARCHES) {
        uint32_t key[SEARCHES];
        size_t node[SEARCHES];
        UNROLLED for (int k = 0; k < SEARCHES; k++) {
            key[k] = key_of(column + MIN(first + k, n - 1) * COLUMNS);
            node[k] = ((size_t)1 << level) + (level ? so_far->of_row[first + k] : 0);
        }
        for (int step = 0; step < levels; step++)
            UNROLLED for (int k = 0; k < SEARCHES; k++) node[k] = 2 * node[k] + (keys[node[k]] < key[k]);
        UNROLLED for (int k = 0; k < SEARCHES; k++) ranks->of_row[first + k] = node[k] & ((1 << levels) - 1);
    }
}

#ifdef HAS_SHUFFLES
/* The same tree in chunks of 16 nodes, a level after another: the four bytes of the nodes' keys, each piece
   XORed with that of the chunk before it. */
typedef int8_t search_chunk[4][16];
extern HIDDEN const search_chunk forest_search_chunks[];

/* A column of VECTOR_BYTES rows: the four bytes of their keys. */
typedef struct { bytes byte[4]; } split_floats;
typedef split_floats split_column[8 * PARTS];

/* Four signed bytes that order as the float does. */
INLINE split_floats as_keys(split_floats values) {
    bytes negative = values.byte[3] < 0;
    UNROLLED for (int b = 0; b < 3; b++) values.byte[b] ^= negative ^ INT8_MIN;
    values.byte[3] ^= negative & INT8_MAX;
    return values;
}

/* Interleaves the bytes of four vectors. */
INLINE void zip_four(bytes a, bytes b, bytes c, bytes d, bytes *zipped) {
    bytes low_ac = zip_low(a, c), low_bd = zip_low(b, d), high_ac = zip_high(a, c), high_bd = zip_high(b, d);
    zipped[0] = zip_low(low_ac, low_bd), zipped[1] = zip_high(low_ac, low_bd);
    zipped[2] = zip_low(high_ac, high_bd), zipped[3] = zip_high(high_ac, high_bd);
}

/* Four neighbouring columns, as a transposition of 16 x 16 bytes: two rounds within fours of rows, two across. */
INLINE void split_strip(const float *rows, size_t stride, split_column *columns, size_t vector) {
    bytes quarter[4][4];
    UNROLLED for (int four = 0; four < 4; four++) {
        bytes row[4];
        UNROLLED for (int k = 0; k < 4; k++) row[k] = load_pieces(rows + (four + 4 * k) * stride, 16 * stride);
        zip_four(row[0], row[1], row[2], row[3], quarter[four]);
    }
    UNROLLED for (int column = 0; column < 4; column++) {
        split_floats values;
        zip_four(quarter[0][column], quarter[1][column], quarter[2][column], quarter[3][column], values.byte);
        values = as_keys(values);
        UNROLLED for (int b = 0; b < 4; b++) columns[column][vector].byte[b] = values.byte[b];
    }
}

typedef VECTOR(float, 16) quad;

/* For a strip that cannot be read as it is: too short, too narrow, or with NaN, which must lose its sign. */
static void copy_strip(const float *rows, size_t n, quad *copy, size_t count) {
    typedef VECTOR(uint32_t, 16) quad_bits;
    for (size_t row = 0; row < count; row++) {
        quad values = {0};
        memcpy(&values, rows + MIN(row, n - 1) * COLUMNS, MIN(COLUMNS, STRIP_COLUMNS) * sizeof(float));
        copy[row] = (quad)((quad_bits)values & ~((quad_bits)(values != values) << 31));
    }
}

static void split_columns(const float *rows, size_t n, int has_nan, const uint32_t *strips, size_t count,
                          split_column *columns) {
    for (size_t vector = 0, row = 0; row < n; vector++, row += VECTOR_BYTES) {
        int as_they_are = COLUMNS >= STRIP_COLUMNS && !has_nan && row + VECTOR_BYTES <= n;
        for (size_t strip = 0; strip < count; strip++) {
            const float *corner = rows + row * COLUMNS + strips[strip];
            if (as_they_are) {
                split_strip(corner, COLUMNS, columns + strip * STRIP_COLUMNS, vector);
            } else {
                quad copy[VECTOR_BYTES];
                copy_strip(corner, n - row, copy, VECTOR_BYTES);
                split_strip((const float *)copy, STRIP_COLUMNS, columns + strip * STRIP_COLUMNS, vector);
            }
        }
    }
}

/* -1 where the key is above the bound, else 0. From the lowest byte up, a tie keeps the result so far. */
INLINE bytes is_above(split_floats key, split_floats bound) {
    bytes above = key.byte[0] > bound.byte[0];
    UNROLLED for (int b = 1; b < 4; b++) above = saturated_difference(key.byte[b], bound.byte[b]) > above;
    return above;
}

/* Shifts a result of `is_above` in as the lowest bit. */
INLINE bytes append_bit(bytes bits, bytes above) {
    typedef VECTOR(uint8_t, VECTOR_BYTES) wrapping;
    return (bytes)((wrapping)bits + (wrapping)bits - (wrapping)above);
}

INLINE split_floats look_up(const search_chunk *chunks, int count, bytes node) {
    split_floats bound;
    UNROLLED for (int b = 0; b < 4; b++) bound.byte[b] = shuffle(repeat_piece(chunks[0][b]), node);
    for (int chunk = 1; chunk < count; chunk++) {
        node -= 16;
        UNROLLED for (int b = 0; b < 4; b++) bound.byte[b] ^= shuffle(repeat_piece(chunks[chunk][b]), node);
    }
    return bound;
}

INLINE void search_level(const split_floats *column, size_t vectors, const search_chunk *chunks, int count,
                         bytes *nodes) {
    for (size_t v = 0; v < vectors; v++)
        nodes[v] = append_bit(nodes[v], is_above(column[v], look_up(chunks, count, nodes[v])));
}

/* Gives the first `levels` bits of the rank, of which the largest value is `most`. */
static void search_vectors(const split_floats *column, size_t n, const search_chunk *chunks, int levels, size_t most,
                           octet *ranks) {
    size_t vectors = (n + VECTOR_BYTES - 1) / VECTOR_BYTES;
    split_floats root = look_up(chunks++, 1, (bytes){0});
    for (size_t v = 0; v < vectors; v++) ranks->vectors[v] = -is_above(column[v], root);
    for (int level = 1; level < levels; level++) {
        int count = (most >> (levels - level)) / 16 + 1;
        search_chunk only; /* a copy, which can stay in registers */
        memcpy(only, chunks, sizeof only);
        if (count == 1) search_level(column, vectors, (const search_chunk *)&only, 1, ranks->vectors);
        else search_level(column, vectors, chunks, count, ranks->vectors);
        chunks += count;
    }
}

/* With few thresholds it is quicker to compare with each. They are in one chunk, in order. */
static void compare_vectors(const split_floats *column, size_t n, const search_chunk *chunk, int count, mask *above) {
    for (int p = 0; p < PARTS; p++) {
        for (int8_t k = 0; k < count; k++) {
            split_floats bound = look_up(chunk, 1, (bytes){0} + k);
            bytes bits = {0};
            for (size_t j = (n + MASK_BYTES - 1) / MASK_BYTES; j--;)
                bits = append_bit(bits, is_above(column[j * PARTS + p], bound));
            above[k].part[p] = (words)bits;
        }
    }
}
#endif

#endif
