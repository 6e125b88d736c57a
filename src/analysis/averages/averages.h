/* Averages over blocks and zones, in the data's units, under any model and engine.
 *
 *     regions                the nodes of ever finer rules
 *     anamorphosis           from forecasts at the nodes to the average's distribution
 *     neighbours, sampled    two ways to the correlations that it needs; see nodes.h
 *     excess                 a correction for regions that are wide beside the kernel
 *     covariates             and one for covariates that vary within them
 *     measure                all that, for some rules and each member
 *     refine                 the rule that each region needs
 *     columns, draws         what the public calls give
 *
 * Noise and nuggets average to nothing, but under a transform they still raise the mean. */
#ifndef KG_ANALYSIS_AVERAGES_AVERAGES_H
#define KG_ANALYSIS_AVERAGES_AVERAGES_H

#include "analysis/averages/covariates.h"
#include "analysis/averages/nodes.h"

typedef struct {
    kg_regions regions;
    bool of_reading;
    bool has_threshold;
    double threshold;
    kg_pools *pools; /* these three by member */
    const kg_covariance *lasting[KG_MAX_MEMBERS];
    kg_series box_powers[KG_MAX_MEMBERS]; /* see excess.h */

    /* NULL, or those of the regions from `first` on. */
    const kg_trend_histogram *histograms;
    size_t first;
} kg_averaging;

krigo_status kg_averaging_new(krigo_context *context, kg_arena *arena,
                              const krigo_posterior *posterior, const krigo_sites *sites,
                              const krigo_predictions *request, kg_averaging *job);

/* What a rule gives under one member. */
typedef struct {
    kg_average value, share;
    kg_mean_sd field;
} kg_member_average;

/* And under all. The numbers are NaN if the rule has no nodes. */
typedef struct {
    kg_member_average *members; /* as many as the model has */
    kg_mean_sd value, share;
    double noise_sd;                   /* what a reading adds at the first node */
    double mean_bound, variance_bound; /* the nodes' largest */
    double point_sd;                   /* of the field at the nodes, on the model's scale */
    double added, added_share;         /* for covariates between the nodes, to the two means */
    double trend_error;                /* what that leaves, in the average's sds */
    bool may_miss_readings;            /* some lie near, and could hide between the nodes */
    bool edge_unresolved; /* the threshold's contour is sharper than the spacing, and may be near */
} kg_measured;

/* Lays the rules, and fills one of `out` for each, in the arena. With no `draws` they are all of
 * one level, and those that are or become `skipped` have only their means. The tally is that of the
 * nodes. */
krigo_status kg_measure(krigo_context *context, kg_arena *arena, const kg_averaging *job,
                        size_t draws, kg_rules *rules, kg_measured *out, bool *skipped,
                        kg_tally *tally);

typedef struct {
    kg_measured measured;
    int level;
    int field_level; /* the rule that each member's `field` is of */
} kg_refined;

/* Fills `out` for `count` regions from `first` on, each under a rule that is fine enough for its
 * own posterior, and adds them to the tally. `field` is from the finest that had up to
 * `field_nodes`. */
krigo_status kg_refine(krigo_context *context, kg_arena *arena, const kg_averaging *job,
                       size_t first, size_t count, size_t field_nodes, kg_refined *out,
                       kg_tally *tally);

/* As krigo_predict(), for a request that has been checked. */
krigo_status kg_predict_averages(krigo_context *context, kg_arena *scratch,
                                 const krigo_posterior *posterior, const krigo_sites *sites,
                                 const krigo_predictions *out, kg_tally *tally);

/* Notes how the averages of a finished job were taken, and warns of what they leave out. */
void kg_note_averages(krigo_context *context, const krigo_model *model, const kg_tally *tally);

#endif
