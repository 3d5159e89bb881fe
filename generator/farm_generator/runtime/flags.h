/* Strips whose columns have one threshold each, as one-hot columns do. They are compared where they lie in the
   rows, and only the resulting bits are transposed. */
#include "ranks.h"

struct flag_strip {
    float thresholds[STRIP_COLUMNS];
    uint32_t column, masks[STRIP_COLUMNS]; /* 0 for a column that no node tests */
};
extern HIDDEN const struct flag_strip forest_flag_strips[];

/* A strip's four masks, 32 bits of each in turn. */
enum { MASK_WORDS = MASK_BYTES / 4, PIECES = VECTOR_BYTES / 16 };
typedef union {
    uints vectors[MASK_WORDS / PIECES];
    uint32_t words[MASK_WORDS][STRIP_COLUMNS];
} strip_bits;

/* Sets bit j of each byte for those of 64 rows that go right. */
INLINE void compare_strip(const float *rows, size_t stride, const struct flag_strip *strip, size_t j, strip_bits *bits) {
    floats thresholds = (floats)repeat_piece(strip->thresholds);
    for (int v = 0; v < MASK_WORDS / PIECES; v++, rows += 4 * PIECES * stride) {
        uints right = j ? bits->vectors[v] : (uints){0};
        UNROLLED for (int byte = 0; byte < 4; byte++) {
            floats values = (floats)load_pieces(rows + byte * stride, 4 * stride);
            right |= ~(uints)(values <= thresholds) & 1u << (8 * byte + j);
        }
        bits->vectors[v] = right;
    }
}

static void mask_flags(const float *rows, size_t n, strip_bits *bits, mask *masks) {
    const struct flag_strip *strips = forest_flag_strips;
    for (size_t j = 0, row = 0; row < n; j++, row += MASK_BYTES) {
        for (size_t k = 0; k < FLAG_STRIPS; k++) {
            const float *corner = rows + row * COLUMNS + strips[k].column;
            if (COLUMNS >= STRIP_COLUMNS && row + MASK_BYTES <= n) {
                compare_strip(corner, COLUMNS, strips + k, j, bits + k);
            } else {
                quad copy[MASK_BYTES];
                copy_strip(corner, n - row, copy, MASK_BYTES);
                compare_strip((const float *)copy, STRIP_COLUMNS, strips + k, j, bits + k);
            }
        }
    }
    for (size_t k = 0; k < FLAG_STRIPS; k++)
        for (int column = 0; column < STRIP_COLUMNS; column++)
            for (int word = 0; word < MASK_WORDS && strips[k].masks[column]; word++)
                memcpy((char *)(masks + strips[k].masks[column]) + 4 * word, &bits[k].words[word][column], 4);
}
