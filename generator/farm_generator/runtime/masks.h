/* One bit for each row of a block. Row 64 j + b is bit j of byte b, so no step moves bits across lanes. */
#ifndef MASKS_H
#define MASKS_H

#include "lanes.h"

enum { SLICED_ROWS = 512, MASK_BYTES = SLICED_ROWS / 8, PARTS = MASK_BYTES / VECTOR_BYTES };
#define EACH_PART UNROLLED for (int p = 0; p < PARTS; p++)

typedef struct { words part[PARTS]; } __attribute__((may_alias)) mask;

/* A byte for each row, or eight masks that hold those bytes' bits. */
typedef union {
    uint8_t of_row[SLICED_ROWS];
    bytes vectors[8 * PARTS];
    mask planes[8];
} octet;

/* Turns either form of an octet into the other, one part at a time. */
INLINE void flip_part(words *plane, int p, mask *to) {
    UNROLLED for (int step = 4; step; step /= 2) {
        uint64_t low_bits = (step == 4 ? 0x0f : step == 2 ? 0x33 : 0x55) * 0x0101010101010101u;
        UNROLLED for (int k = 0; k < 8; k++) {
            if (k & step) continue;
            words swapped = (plane[k] >> step ^ plane[k + step]) & low_bits;
            plane[k] ^= swapped << step;
            plane[k + step] ^= swapped;
        }
    }
    UNROLLED for (int k = 0; k < 8; k++) to[k].part[p] = plane[k];
}

/* Planes from `count` up are taken as empty. */
INLINE void flip(const mask *from, int count, mask *to) {
    for (int p = 0; p < PARTS; p++) {
        words plane[8];
        UNROLLED for (int k = 0; k < 8; k++) plane[k] = k < count ? from[k].part[p] : (words){0};
        flip_part(plane, p, to);
    }
}

/* From the bit planes of a number, the lowest first, masks[j] = the rows whose number is >= j, for j up to
   `most` + 1. A row that is between two bounds is past their middle if it has the next bit. */
INLINE void masks_at_least(const mask *planes, int bits, size_t most, mask *masks) {
    EACH_PART masks[0].part[p] = ~(words){0}, masks[most + 1].part[p] = (words){0};
    while (bits--) {
        mask plane = planes[bits];
        for (size_t step = (size_t)1 << bits, j = step; j <= most; j += 2 * step) {
            const mask *above = masks + MIN(j + step, most + 1);
            EACH_PART masks[j].part[p] = above->part[p] | (masks[j - step].part[p] & plane.part[p]);
        }
    }
}

#endif
