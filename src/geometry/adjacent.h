/* Neighbours of a tree's own points, taken in the tree's order. Each point lies beside the last, so
 * the radius that held that one's neighbours will nearly do. Gathering all within it and sorting
 * once takes under half the time of a search that narrows as it goes. */
#ifndef KG_GEOMETRY_ADJACENT_H
#define KG_GEOMETRY_ADJACENT_H

#include "geometry/tree.h"

/* As kg_tree_nearest() about the point at `position`. *sparseness carries the radius from one call
 * to the next, and starts at 0. It sways only the choice among points that are equally far. */
void kg_tree_adjacent(const kg_tree *tree, size_t position, size_t below, double *sparseness,
                      kg_nearest *nearest);

#endif
