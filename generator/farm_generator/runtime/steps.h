/* The inner nodes, in the order in which they are visited.

   A slot_t is a mask's offset in units of 8 bytes, which an addressing mode can scale. A step_t is a node: the slot
   of the rows that it splits, and above that the slot of its threshold's mask. */
#include "masks.h"

extern HIDDEN const step_t forest_steps[];
extern HIDDEN const slot_t forest_low_masks[], forest_kept_masks[];

struct steps {
    const step_t *next;
    const slot_t *low_mask;
};
#define FIRST_STEP {forest_steps, forest_low_masks}

INLINE mask *at_slot(const mask *masks, size_t slot) { return (mask *)((const uint64_t *)masks + slot); }

/* A node's masks. `low` is there if its threshold's mask is in two pieces, and `kept` if a row has NaN. */
struct step {
    mask *parent;
    const mask *high, *low, *kept;
};

INLINE struct step take_step(struct steps *at, int two_pieces, int has_nan, mask *parents, const mask *masks) {
    const step_t *step = at->next++;
    return (struct step){at_slot(parents, (slot_t)*step), at_slot(masks, *step >> 8 * sizeof(slot_t)),
                         two_pieces ? at_slot(masks, *at->low_mask++) : NULL,
                         has_nan ? at_slot(masks, forest_kept_masks[step - forest_steps]) : NULL};
}

INLINE words goes_right(struct step step, int two_pieces, int has_nan, int p) {
    words right = step.high->part[p];
    if (two_pieces) right = step.high[1].part[p] | (right & step.low->part[p]);
    if (has_nan) right &= step.kept->part[p]; /* NaN has the top rank, and this sends it left */
    return right;
}
