/* A k-d tree, and the search for nearest neighbours in it. */
#ifndef KG_GEOMETRY_TREE_H
#define KG_GEOMETRY_TREE_H

#include "geometry/points.h"

/* Labels are half the size of a size_t, since neighbour lists take most of the memory. */
typedef uint32_t kg_index;
#define KG_MAX_TREE_POINTS ((size_t)1 << 31)

typedef struct {
    kg_index first, end; /* its points, by position in the tree */
    kg_index lowest;     /* the lowest label among them */
} kg_node;

/* Node 1 is the root, node i has children 2i and 2i + 1, and nodes from `first_leaf` on have none.
 */
typedef struct {
    size_t count;
    size_t dimensions;
    size_t first_leaf;
    size_t patience; /* points after which a search may stop: in many dimensions it would see all */
    double *x;       /* by position, one point after another */
    kg_index *labels; /* by position; at first each point's index. Rising within a leaf */
    kg_node *nodes;
    double *boxes; /* for each node its lowest, then its highest coordinates */
} kg_tree;

/* Copies the points, of which there is at least one. A leaf holds at most `leaf_size` (2 or more;
 * 16 suits searching). O(n log n). */
krigo_status kg_tree_new(krigo_context *context, kg_arena *arena, const kg_points *points,
                         size_t leaf_size, kg_tree *tree);

/* To be called after changing `labels`. */
void kg_tree_relabelled(kg_tree *tree);

/* The best candidates so far, nearest first. The caller allocates `wanted` entries of each array.
 */
typedef struct {
    size_t wanted; /* at least 1 */
    size_t count;
    kg_index *labels;
    double *squares;    /* of the distances */
    const bool *hidden; /* by label, those to pass over; or NULL */
} kg_nearest;

/* Finds the points nearest to `query` among those with a label under `below`. Exact in up to four
 * dimensions; above that, the best of `patience` points. Many threads may search at once. */
void kg_tree_nearest(const kg_tree *tree, const double *query, size_t below, kg_nearest *nearest);

static inline bool kg_nearest_accepts(const kg_nearest *nearest, double square) {
    return nearest->count < nearest->wanted || square < nearest->squares[nearest->wanted - 1];
}

/* Inserts a candidate that it accepts. */
static inline void kg_nearest_insert(kg_nearest *nearest, double square, kg_index label) {
    if (nearest->hidden && nearest->hidden[label]) {
        return;
    }
    size_t at = nearest->count < nearest->wanted ? nearest->count++ : nearest->wanted - 1;
    for (; at > 0 && nearest->squares[at - 1] > square; at--) {
        nearest->squares[at] = nearest->squares[at - 1];
        nearest->labels[at] = nearest->labels[at - 1];
    }
    nearest->squares[at] = square;
    nearest->labels[at] = label;
}

static inline const double *kg_tree_point(const kg_tree *tree, size_t position) {
    return tree->x + position * tree->dimensions;
}

static inline const double *kg_tree_box(const kg_tree *tree, size_t node) {
    return tree->boxes + 2 * node * tree->dimensions;
}

static inline double kg_square_distance(size_t dimensions, const double *a, const double *b) {
    double sum = 0;
    for (size_t axis = 0; axis < dimensions; axis++) {
        sum += (a[axis] - b[axis]) * (a[axis] - b[axis]);
    }
    return sum;
}

/* From `query` to the nearest place in a box. */
static inline double kg_square_gap(size_t dimensions, const double *box, const double *query) {
    double sum = 0;
    for (size_t axis = 0; axis < dimensions; axis++) {
        const double raised = query[axis] > box[axis] ? query[axis] : box[axis];
        const double inside = raised < box[dimensions + axis] ? raised : box[dimensions + axis];
        sum += (inside - query[axis]) * (inside - query[axis]);
    }
    return sum;
}

#endif
