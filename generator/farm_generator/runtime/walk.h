/* The trees as a table of nodes, each followed by its likelier child. */
#ifndef WALK_H
#define WALK_H

#include "call.h"

/* A leaf tests column 0 and is both its children, so a step there is harmless. */
struct node {
    union {
        float threshold;
        uint32_t leaf; /* the offset of its values */
    };
    int32_t column;
    int32_t left, right; /* bytes from this node */
};

extern HIDDEN const struct node forest_nodes[];
extern HIDDEN const uint32_t forest_roots[], forest_first_sum[];
extern HIDDEN const uint8_t forest_nan_left[];

INLINE int is_leaf(const struct node *node) { return !node->left; }
INLINE int nan_left(const struct node *node) { return forest_nan_left[node - forest_nodes]; }

INLINE const struct node *child(const struct node *node, int32_t bytes) {
    return (const struct node *)((const char *)node + bytes);
}

HIDDEN part_t forest_walk;

#endif
