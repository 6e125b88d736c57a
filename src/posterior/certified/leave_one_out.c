/* Leaving each reading out, in closed form (Dubrule 1983), from the answers to spikes. */
#include "posterior/certified/certified.h"

#include "base/text.h"
#include "posterior/certified/refusal.h"
#include "posterior/certified/spikes.h"

static krigo_status answer_or_refuse(krigo_context *context, kg_certified *certified,
                                     const kg_targets *targets, const double *spikes,
                                     kg_answer *answers, size_t *extended) {
    const kg_problem *problem = certified->problem;
    const kg_query query = {problem->system.points.count, targets, spikes};
    size_t count = 0;
    KG_TRY(kg_certified_answer(context, certified, &query,
                               context->settings.tolerance / KG_SPIKE_MARGIN, answers, &count));
    *extended = kg_max(*extended, count);
    for (size_t i = 0; i < query.count; i++) {
        if (answers[i].within) {
            continue;
        }
        if (!targets && kg_carries_trend(problem, &answers[i], spikes[i])) {
            return KG_REFUSE(context, KRIGO_INVALID_MODEL, KG_VALIDITY,
                             "Without the reading on %s the trend is undetermined, as when it is "
                             "the only one at its level of a factor, so it cannot be left out. Add "
                             "readings like it, remove it, or use a simpler trend.",
                             kg_row_name(problem->lines, problem->origin[i]).text);
        }
        return kg_certified_refuse(context, certified, NULL, NULL);
    }
    return KRIGO_OK;
}

static krigo_status leave_out(krigo_context *context, kg_arena *scratch, kg_certified *certified,
                              const kg_moments *out) {
    const kg_problem *problem = certified->problem;
    const kg_noise *noise = &problem->system.noise;
    const size_t n = problem->system.points.count;
    const kg_targets own = kg_own_sites(problem);
    kg_answer *bare = KG_NEW(scratch, kg_answer, n);
    kg_answer *site = KG_NEW(scratch, kg_answer, noise->matrix ? n : 0);
    kg_answer *both = KG_NEW(scratch, kg_answer, noise->matrix ? n : 0);
    double *spikes = KG_NEW(scratch, double, n);
    KG_TRY(kg_allocated(context, scratch));
    kg_fill_spikes(&problem->system, spikes);
    size_t extended = 0;
    KG_TRY(answer_or_refuse(context, certified, NULL, spikes, bare, &extended));
    if (noise->matrix) {
        KG_TRY(answer_or_refuse(context, certified, &own, NULL, site, &extended));
        KG_TRY(answer_or_refuse(context, certified, &own, spikes, both, &extended));
    }
    const double *y = problem->z.values + problem->trend.count * n;
    for (size_t i = 0; i < n; i++) {
        const double c = spikes[i];
        const double spread = c / -bare[i].variance * c;          /* 1/Pᵢᵢ */
        const double miss = bare[i].mean / -bare[i].variance * c; /* αᵢ/Pᵢᵢ */
        double variance = spread - kg_noise_variance(noise, i);
        out->mean[i] = problem->known_mean[i] + y[i] - miss;
        if (noise->matrix) {
            /* Correlated noise is not the field's to predict. Take the reading back out of the full
             * posterior at its site, where its own weight follows by polarisation. */
            const double weight =
                (site[i].variance + bare[i].variance - both[i].variance) / (2 * c);
            variance = site[i].variance + weight * weight * spread;
            out->mean[i] = site[i].mean - weight * miss;
        }
        out->variance[i] = fmax(variance, 0); /* the exact one is not negative */
    }
    kg_note(context, "roundoff_left_out",
            "Round-off in what each reading's prediction is made from is proved below %g of its "
            "size%s.",
            context->settings.tolerance / KG_SPIKE_MARGIN,
            extended ? ", in extended precision" : "");
    return KRIGO_OK;
}

krigo_status kg_certified_leave_one_out(krigo_context *context, kg_certified *certified,
                                        const kg_moments *out) {
    kg_arena scratch = {0};
    const krigo_status status = leave_out(context, &scratch, certified, out);
    kg_arena_free(&scratch);
    return status;
}
