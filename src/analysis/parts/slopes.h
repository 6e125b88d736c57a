/* One member's slope D along one coordinate, on the model's scale. */
#ifndef KG_ANALYSIS_PARTS_SLOPES_H
#define KG_ANALYSIS_PARTS_SLOPES_H

#include "analysis/parts/functional.h"

/* A difference in doubles is best over about ∛u of a length. */
#define KG_SHORT_WAY 0x1p-17

typedef struct {
    double step; /* h; NaN if the kernel's products have several */
    double way;  /* that share of the shortest length, or of the readings' extent if it is less */
    kg_moments moments; /* of D */
    bool *rough; /* whether the field has no derivative there, so that D's variance is none */
    double *with_field; /* Cov(Z, D), which is half the slope of the variance; 0 unless asked for */
    kg_moments level; /* with that, and if a nugget spikes along the way: Z's without the spikes */
} kg_member_slopes;

/* One entry a site, in the arena. */
krigo_status kg_slopes_along(krigo_context *context, kg_arena *arena, const kg_member *member,
                             size_t coordinate, bool with_field, kg_member_slopes *slopes,
                             kg_tally *tally);

#endif
