/* A search for the points that surround a place, finely near it and coarsely further off.
 *
 * Beside a town, any number of nearest points lie on its edge, and those on the other sides go
 * unheard. Here a point at squared distance s is ranked by max(s, crowding·s², floor) instead. With
 * crowding ∝ 1/spacing², a longer list both reaches further and resolves finer. */
#ifndef KG_GEOMETRY_SURROUND_H
#define KG_GEOMETRY_SURROUND_H

#include "geometry/tree.h"

typedef struct {
    double crowding;
    double floor;
} kg_handicap;

typedef struct {
    const kg_tree *tree;
    const kg_handicap *of_point; /* by position */
    const kg_handicap *of_node;  /* the least within it */
} kg_surround;

/* Borrows the tree, and copies the handicaps, which are finite and given by label. */
krigo_status kg_surround_new(krigo_context *context, kg_arena *arena, const kg_tree *tree,
                             const kg_handicap *by_label, kg_surround *surround);

typedef struct {
    const double *centre;
    double square_near; /* points under this s bear no handicap */
} kg_place;

/* Like kg_tree_nearest(), with the ranks in place of the squared distances. A list that is still
 * full from a place close by speeds the search, and does not sway it. */
void kg_surround_find(const kg_surround *surround, const kg_place *place, kg_nearest *nearest);

#endif
