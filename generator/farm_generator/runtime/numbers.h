/* Step 2 of sliced.h, by number, for trees that are deep but have few leaves.

   All rows start as number 0. Node k splits the rows of one number, and gives those that go right the number k + 1.
   In the end each number stands for a leaf, and is its rows' code. */
#include "steps.h"

struct coder { mask numbered[CODES + 7]; };

struct progress { struct steps steps; };
#define FIRST_TREE {FIRST_STEP}

INLINE void split_rows(struct steps *at, size_t leaves, int has_nan, const mask *masks, mask *numbered) {
    mask *fresh = numbered + 1;
    EACH_PART numbered->part[p] = ~(words){0};
    for (; fresh < numbered + leaves; fresh++) {
        struct step step = take_step(at, HAS_TWO_PIECES, has_nan, numbered, masks);
        EACH_PART {
            words here = step.parent->part[p], right = goes_right(step, HAS_TWO_PIECES, has_nan, p);
            step.parent->part[p] = here & ~right;
            fresh->part[p] = here & right;
        }
    }
    UNROLLED for (int k = 0; k < 7; k++) EACH_PART fresh[k].part[p] = (words){0};
}

/* From a mask for each number, eight at a time, to the numbers' bit planes and on to their bytes. */
INLINE void write_numbers(const mask *numbered, size_t leaves, octet *numbers) {
    enum { BITS = 32 - __builtin_clz(CODES - 1) };
    for (int p = 0; p < PARTS; p++) {
        words planes[8] = {0};
        for (size_t first = 0; first < leaves; first += 8) {
            words rows[8];
            UNROLLED for (int k = 0; k < 8; k++) rows[k] = numbered[first + k].part[p];
            UNROLLED for (int bit = 0, pairs = 4; bit < 3; bit++, pairs /= 2) {
                UNROLLED for (int k = 0; k < pairs; k++) {
                    planes[bit] |= rows[2 * k + 1];
                    rows[k] = rows[2 * k] | rows[2 * k + 1];
                }
            }
            UNROLLED for (int bit = 3; bit < BITS; bit++) planes[bit] |= rows[0] & -(uint64_t)(first >> bit & 1);
        }
        flip_part(planes, p, numbers->planes);
    }
}

INLINE void code_tree(struct progress *at, size_t leaves, int has_nan, mask *masks, struct coder *s, octet *codes) {
    split_rows(&at->steps, leaves, has_nan, masks, s->numbered);
    write_numbers(s->numbered, leaves, codes);
}
