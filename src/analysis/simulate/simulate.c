/* Each draw comes from one member of the model. Its error about that member's mean, with any noise,
 * is then stretched at each target to follow the forecast there. */
#include "krigo/simulate.h"

#include "analysis/simulate/simulate.h"
#include "base/text.h"
#include "posterior/mixture/mixture.h"

typedef struct {
    const krigo_posterior *posterior;
    const krigo_sites *sites;
    kg_forecasts all;
    bool of_reading;
    bool stretched; /* errors are not simply the member's own, so `all` has its moments */
    size_t count;
    uint64_t seed;
    double *draws;
} job;

/* A standard normal for the noise at target i. The variables of a sample mix the same few. */
static double noise_at(const job *j, size_t i, size_t draw, kg_random *random) {
    const krigo_model *model = j->posterior->model;
    if (!model->variables || !model->noise_fitted || !j->sites->samples) {
        return kg_random_normal(random);
    }
    kg_random of_draw = kg_random_new(j->seed, 2 * KG_NOISE_STREAMS + draw);
    kg_random of_sample = kg_random_new(kg_random_bits(&of_draw), j->sites->samples[i]);
    const size_t v = j->sites->variables[i];
    double sum = 0;
    for (size_t u = 0; u <= v; u++) {
        sum +=
            model->variables->root[v + u * model->variables->count] * kg_random_normal(&of_sample);
    }
    return sum;
}

/* Member k's draw of the field at target i, made a draw of the result. */
static double stretch(const job *j, size_t k, size_t i, size_t draw, double field,
                      kg_random *random) {
    const kg_student factor = kg_error_factor(&j->all, i);
    const kg_component c = kg_component_at(&j->all, k, i, factor.scale, j->of_reading);
    const double of_field = factor.scale * factor.scale * j->all.members[k].variance[i];
    const double noise = kg_includes_noise(j->all.model, j->of_reading)
                             ? sqrt(fmax(c.scale * c.scale - of_field, 0))
                             : 0;
    const double error = factor.scale * (field - c.centre) + noise * noise_at(j, i, draw, random);
    const double z = fmin(fabs(error / c.scale), KG_MOST_SDS);
    const kg_moments *own = &j->all.members[k];
    const bool known = noise == 0 && own->variance[i] <= fmax(own->variance_bound[i], 0);
    const double x =
        known || z == 0 ? field : c.centre + error * kg_student_from_normal(z, factor.freedom) / z;
    return kg_component_draw(c, x, c.law.response ? kg_random_normal(random) : 0);
}

/* `own` holds the member's draws, targets × count; `columns` says which of the job's they are. */
static krigo_status finish(krigo_context *context, const job *j, size_t k, const double *own,
                           const size_t *columns, kg_random *randoms, size_t count) {
    for (size_t i = 0; i < j->sites->count; i++) {
        const kg_observation *observation =
            kg_model_at(j->posterior->members[k]->model, j->sites->variables, i)->observation;
        for (size_t c = 0; c < count; c++) {
            const double field = own[i * count + c];
            const double value = j->stretched ? stretch(j, k, i, columns[c], field, &randoms[c])
                                              : kg_to_data_units(observation, field);
            j->draws[i * j->count + columns[c]] = value;
            if (!isfinite(value)) {
                return KG_REFUSE(context, KRIGO_UNRELIABLE, KG_OUTPUT,
                                 "A draw at the target on %s is too large for a double. Check the "
                                 "kernel's variance, which under the log transform is that of the "
                                 "logarithm, and the trend there.",
                                 kg_row_name(j->sites->lines, i).text);
            }
        }
    }
    return KRIGO_OK;
}

static krigo_status draw_member(krigo_context *context, kg_arena *scratch, const job *j, size_t k) {
    size_t *columns = KG_NEW(scratch, size_t, j->count);
    kg_random *randoms = KG_NEW(scratch, kg_random, j->count);
    KG_TRY(kg_allocated(context, scratch));
    const size_t count = kg_draws_of_member(context, j->posterior->model, k, j->count, columns);
    for (size_t c = 0; c < count; c++) {
        randoms[c] = kg_random_new(j->seed, KG_NOISE_STREAMS + columns[c]);
    }
    if (count == 0) {
        return KRIGO_OK;
    }
    double *own = count == j->count ? j->draws : KG_NEW(scratch, double, j->sites->count *count);
    KG_TRY(kg_allocated(context, scratch));
    KG_TRY(kg_simulate_member(context, scratch, j->posterior, k, j->sites, count, own));
    return finish(context, j, k, own, columns, randoms, count);
}

static krigo_status simulate(krigo_context *context, kg_arena *arena, job *j) {
    const krigo_posterior *posterior = j->posterior;
    const krigo_model *model = posterior->model;
    kg_tally tally = {.of_reading = j->of_reading};
    KG_TRY(kg_mixture_locate(context, arena, posterior, j->sites, NULL, &j->all, &tally));
    j->stretched = j->of_reading || kg_includes_noise(model, false) || posterior->spread ||
                   model->estimate.freedom > 0 || model->estimate.joint;
    if (j->stretched) {
        KG_TRY(KG_PART(context, NULL, 0.2,
                       kg_mixture_moments(context, posterior, j->sites, NULL, &j->all, &tally)));
        kg_tally_strange_values(&posterior->reach, &j->all, &tally);
        tally.exploded = 0; /* no mean is given */
    }
    tally.targets = j->sites->count;
    for (size_t k = 0; k < model->member_count; k++) {
        kg_arena scratch = {0};
        const krigo_status status = KG_PART(context, NULL, kg_next(1, model->member_count - k),
                                            draw_member(context, &scratch, j, k));
        kg_arena_free(&scratch);
        KG_TRY(status);
    }
    kg_note_support(context, &posterior->reach, model, &tally);
    kg_note(context, "draws_finite", "Every draw is finite.");
    return KRIGO_OK;
}

krigo_status krigo_simulate_of(krigo_context *context, const krigo_posterior *posterior,
                               const krigo_sites *targets, krigo_quantity of, size_t count,
                               double *draws) {
    const krigo_model *model = posterior->model;
    KG_TRY(kg_posterior_require_spread(context, posterior));
    KG_TRY(kg_check_request(context, &(krigo_predictions){.of = of}));
    job j = {posterior, targets, .of_reading = krigo_describes_reading(model, of), .count = count,
             .seed = context->settings.seed};
    j.draws = draws;
    kg_note(context, j.of_reading ? "draws_of_readings" : "draws_of_field",
            "The draws are of %s%s.",
            j.of_reading ? "new readings, each with noise of its own"
                         : "the field itself, without the noise of a reading",
            posterior->problem->trend.count ? ", and include the trend's uncertainty" : "");
    kg_note_forecasts(context, model, j.of_reading);
    kg_note(context, "draw_count", "%zu draw%s at %zu target%s.", count, kg_plural(count),
            targets->count, kg_plural(targets->count));
    kg_arena arena = {0};
    const krigo_status status = targets->count && count
                                    ? KG_PART(context, "drawing", 1, simulate(context, &arena, &j))
                                    : KRIGO_OK;
    kg_arena_free(&arena);
    return status;
}

krigo_status krigo_simulate(krigo_context *context, const krigo_posterior *posterior,
                            const krigo_sites *targets, size_t count, double *draws) {
    return krigo_simulate_of(context, posterior, targets, KRIGO_OF_DEFAULT, count, draws);
}
