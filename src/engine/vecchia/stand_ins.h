/* A few stand-ins for all the readings that bear on a target's variance; docs/internals/engines.md
 * has the derivation.
 *
 * The nearest readings alone overstate it: in a gap they huddle on one side, and under noise
 * hundreds more would still help. But a variance depends only on where readings are and how precise
 * they are, so a group of sites can be replaced by one reading at its centre of precision.
 *
 * The groups come from the max-min order. Each site's parent is the nearest earlier one, which
 * makes a tree from coarse to fine. A target chooses sites, and each takes in those of its branches
 * that are too fine to have been chosen: because they look small from there, or because noise hides
 * what they add. */
#ifndef KG_ENGINE_VECCHIA_STAND_INS_H
#define KG_ENGINE_VECCHIA_STAND_INS_H

#include "engine/vecchia/pattern.h"
#include "geometry/surround.h"

/* The tree is stored in preorder: a node's branch runs from it up to its `end`. */
typedef struct {
    kg_index site;
    kg_index end;
    kg_handicap handicap;
} kg_branch;

typedef struct {
    const kg_ranked *sites;
    kg_surround surround;
    const kg_index *node_of_site;
    const kg_branch *nodes;
    kg_records pooled; /* by node: its whole branch as one reading */
} kg_stand_ins;

/* What the readings about a site can resolve: the width of the group within which noise hides the
 * field's detail, or 0 if there is none, and the variance of that group's pooled noise. */
typedef struct {
    double width;
    double noise;
    /* The earliest site of its pool, a small part of that group. Exact ones stand alone. */
    size_t head;
} kg_resolution;

/* Borrows the sites. `pattern` has their nearest earlier neighbours. Fills one resolution a site.
 */
krigo_status kg_stand_ins_new(krigo_context *context, kg_arena *arena,
                              const kg_covariance *covariance, const kg_ranked *sites,
                              const kg_pattern *pattern, kg_stand_ins *stand_ins,
                              kg_resolution *resolutions);

/* Writes up to nearest->wanted stand-ins to `records`, and leaves their indices in `nearest`. If
 * that many are all the sites, nothing is approximated. Site `without` (SIZE_MAX for none) takes no
 * part. */
void kg_stand_ins_find(const kg_stand_ins *stand_ins, const kg_place *place, size_t without,
                       kg_nearest *nearest, const kg_records *records);

#endif
