/* Step 2 of sliced.h, by path. Each level of a tree yields a *plane*: the turn that every row takes there. Eight
   turns are a code. */
#include "steps.h"

/* A level's nodes, in four runs: left children and then right ones, each plain and then in two pieces. */
struct level { uint32_t runs[2][2]; };

extern HIDDEN const struct level forest_levels[];

struct coder { mask reach[2][WIDEST_LEVEL], turns[8]; };

/* How far through the forest's tables a block has got. */
struct progress {
    struct steps steps;
    const struct level *level;
};
#define FIRST_TREE {FIRST_STEP, forest_levels}

/* A run of nodes. `came` has the rows that turned to this run's side on the level above. */
INLINE mask *visit_nodes(struct steps *at, size_t count, int two_pieces, int has_nan, const mask *masks,
                         mask *parents, const mask *came, mask *reach, mask *plane) {
    for (const step_t *end = at->next + count; at->next < end; reach++) {
        struct step step = take_step(at, two_pieces, has_nan, parents, masks);
        EACH_PART {
            words here = step.parent->part[p] & came->part[p];
            plane->part[p] |= here & goes_right(step, two_pieces, has_nan, p);
            reach->part[p] = here;
        }
    }
    return reach;
}

/* The turns that the rows take on `count` levels from `depth` on. `plane` has those of the level above. */
INLINE void take_turns(struct progress *at, size_t depth, int count, int has_nan, mask *masks, struct coder *s,
                       mask *plane, octet *codes) {
    for (int k = 0; k < count; k++, depth++, at->level++) {
        mask *parents = depth ? s->reach[(depth - 1) % 2] : masks;
        mask came = *plane, *reach = s->reach[depth % 2];
        *plane = (mask){0};
        UNROLLED for (int side = 0; side < 2; side++) {
            EACH_PART came.part[p] = ~came.part[p];
            UNROLLED for (int two_pieces = 0; two_pieces <= HAS_TWO_PIECES; two_pieces++)
                reach = visit_nodes(&at->steps, at->level->runs[side][two_pieces], two_pieces, has_nan, masks,
                                    parents, &came, reach, plane);
        }
        EACH_PART s->turns[k].part[p] = plane->part[p];
    }
    for (int k = count; k < MIN(DEPTH, 8); k++) EACH_PART s->turns[k].part[p] = (words){0};
    flip(s->turns, MIN(DEPTH, 8), codes->planes);
}

/* For a tree of up to eight levels. */
INLINE void code_tree(struct progress *at, size_t depth, int has_nan, mask *masks, struct coder *s, octet *codes) {
    take_turns(at, 0, depth, has_nan, masks, s, &(mask){0}, codes);
}
