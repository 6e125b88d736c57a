/* The sites of a design problem, validated and sorted by role, with each model's view of them. */
#ifndef KG_DESIGN_NETWORK_H
#define KG_DESIGN_NETWORK_H

#include "base/text.h"
#include "engine/engine.h"
#include "krigo/place.h"

#define KG_TIE 1e-9

/* F at the sites, in a basis whose columns are orthogonal over the whole network. */
typedef struct {
    size_t terms;          /* 0 if the mean is known */
    const double *columns; /* sites × terms */
    double size;           /* each column's largest entry: the largest sd of a reading */
    double error;          /* of an entry, relative to that */
} kg_regressors;

/* Σ = K + R on the sites, under one model. */
typedef struct {
    kg_system system;    /* its noise has one sd a site */
    const double *prior; /* diag K */
    const double *total; /* diag Σ */
    double error;        /* an entry of Σ is computed to within error·√(Σᵢᵢ·Σⱼⱼ) */
    kg_regressors trend;

    /* For the doubt, else NULL: at each site the chance of exceeding the limit, and the variance of
     * what is to exceed it that no reading can remove. */
    const double *above;
    const double *lasting;
    double above_error; /* bounds what round-off in those chances does to the criterion */
} kg_field;

/* Candidates come first, then existing sensors, then targets, each in the caller's order. Where
 * sensors are to be dropped, those that may go are the candidates, and the caller's candidates
 * stand idle before the targets. */
typedef struct {
    size_t count;
    size_t candidates;
    size_t existing;
    size_t focus;         /* the mean variance is taken over the sites from this one on */
    const size_t *origin; /* each site's index among the caller's */
    const double *costs;  /* of the candidates; NULL unless there is a budget */
    size_t model_count;
    const kg_field *fields;
    size_t terms; /* of the longest trend */
    const krigo_network *given;
    bool of_reading;       /* the doubt is about a reading, and not about the field */
    const double *weights; /* of the targets in the doubt, if they are a sample; else NULL */
} kg_network;

/* Borrows `given`. Notes the checks "dimensions", "noise" and "validity". */
krigo_status kg_network_new(krigo_context *context, kg_arena *arena, const krigo_network *given,
                            const krigo_place_options *options, kg_network *network);

/* The network of the listed sites: `candidates` candidates, all existing sensors, and then the
 * targets, which may repeat sites of any role. */
krigo_status kg_network_select(krigo_context *context, kg_arena *arena, const kg_network *network,
                               const size_t *sites, size_t candidates, size_t count,
                               kg_network *selected);

/* The existing sensors' indices, followed by the `count` listed `sites`. NULL if memory runs out.
 */
size_t *kg_network_sensors(kg_arena *arena, const kg_network *network, const size_t *sites,
                           size_t count);

/* What a design's sites take, in the audit's words. */
static inline const char *kg_design_noun(const krigo_place_options *options) {
    return options->criterion == KRIGO_DOUBT ? "sample" : "sensor";
}

/* Refuses Σ as singular or nearly so at `site`, with noise as the cure. */
void kg_explain_singular(krigo_context *context, const kg_network *network, size_t site);
#define KG_REFUSE_SINGULAR(context, network, site)                                                 \
    (kg_explain_singular(context, network, site), KRIGO_UNRELIABLE)

/* K between the `count` sites from `first` on and the points `columns`. */
void kg_field_block(int threads, const kg_field *field, size_t first, size_t count,
                    const kg_points *columns, double *out, size_t ld);

/* The field on the listed sites alone. */
krigo_status kg_field_gather(krigo_context *context, kg_arena *arena, const kg_field *field,
                             const size_t *sites, size_t count, kg_field *gathered);

#endif
