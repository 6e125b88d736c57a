/* How the merit of designs is computed. The search and the enumeration see no more than this.
 * Every call that takes `work` adds its operations to it. */
#ifndef KG_DESIGN_MERIT_H
#define KG_DESIGN_MERIT_H

#include "design/objective.h"

typedef struct {
    double merit;      /* NaN if the design's block is singular */
    double preference; /* what designs are chosen by */
} kg_judgement;

struct kg_merit {
    /* Fills in the parts of an objective whose criterion is set. */
    krigo_status (*build)(krigo_context *context, kg_arena *arena, const kg_network *network,
                          const kg_demand *demand, kg_design_objective *objective);

    /* The objective among the listed sites alone, all of which are to be chosen. */
    krigo_status (*narrow)(krigo_context *context, kg_arena *arena,
                           const kg_design_objective *objective, const size_t *sites, size_t count,
                           kg_design_objective *narrowed);

    /* A draft is a design under construction, at first empty. Its gains are averaged over up to
     * *patterns patterns of failures. `remove` moves the last site into the freed slot. */
    krigo_status (*draft)(krigo_context *context, kg_arena *arena,
                          const kg_design_objective *objective, void **draft, size_t *patterns);
    void (*clear)(void *draft);
    void (*add)(void *draft, size_t site, double *work);
    void (*remove)(void *draft, size_t slot, double *work);

    /* What each candidate would add to the draft less the site in `slot`; with slot = count, to the
     * whole. −∞ at its other sites, and where only round-off is left of a reading's variance. */
    void (*gains)(void *draft, size_t slot, double *gains, double *work);

    /* A judge scores designs afresh. A `hopeful` one lets round-off count for them. */
    krigo_status (*judge)(krigo_context *context, kg_arena *arena,
                          const kg_design_objective *objective, size_t patterns, bool hopeful,
                          void **judge);
    kg_judgement (*score)(void *judge, const size_t *sites, size_t count, double *work);

    /* Of a score, for one model and one pattern of failures. */
    double (*score_work)(const kg_design_objective *objective, size_t count);
};

extern const kg_merit kg_swept_merit; /* mutual information, entropy and the mean variance */
extern const kg_merit kg_doubt_merit;

#endif
