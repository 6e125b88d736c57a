/* A covariate may vary far more finely than the field, as land use does, and hide between a rule's
 * nodes. So the trend alone is found at many more, which takes no kriging. What a rule misses of it
 * is then added to the rule's results, as a control variate. */
#ifndef KG_ANALYSIS_AVERAGES_COVARIATES_H
#define KG_ANALYSIS_AVERAGES_COVARIATES_H

#include "analysis/averages/pools.h"
#include "analysis/averages/regions.h"

enum { KG_TREND_CLASSES = 16 };

/* The trend within one region under one member, in classes of equal width. */
typedef struct {
    double shares[KG_TREND_CLASSES], means[KG_TREND_CLASSES];
    double error;   /* of its average */
    double covered; /* the share of the region in which the covariates are known */
} kg_trend_histogram;

/* For `count` regions from `first` on, with one for each member in turn, in the arena. `pools` are
 * by member. */
krigo_status kg_trend_histograms(krigo_context *context, kg_arena *arena, const kg_regions *regions,
                                 const kg_pools *pools, size_t first, size_t count,
                                 const kg_trend_histogram **histograms);

double kg_trend_at(const kg_pools *pools, const kg_targets *targets, size_t i);

#endif
