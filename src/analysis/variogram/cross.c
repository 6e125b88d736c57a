/* With γ for a variogram, the cross-variogram of a and b is (γ(a + b) − γ(a − b))/4. The trend is
 * linear in the values and the pairs depend only on the sites, so that holds for the estimate too.
 */
#include "krigo/variogram.h"

#include "base/sort.h"
#include "model/model.h"
#include "model/pick.h"

typedef struct {
    krigo_context *context;
    kg_arena *arena;
    const krigo_model *model;
    const krigo_readings *readings;
    krigo_variogram_options options;
    size_t variables[2];
    size_t count;
    size_t *rows[2]; /* of each variable, in the samples that have both */
} crossing;

static krigo_status match(crossing *c) {
    const krigo_sites *sites = &c->readings->sites;
    const size_t n = sites->count;
    double *keys = KG_NEW(c->arena, double, n);
    c->rows[0] = KG_NEW(c->arena, size_t, n);
    c->rows[1] = KG_NEW(c->arena, size_t, n);
    KG_TRY(kg_allocated(c->context, c->arena));
    for (size_t i = 0; i < n; i++) {
        keys[i] = (double)(sites->samples ? sites->samples[i] : i);
    }
    const size_t *order = kg_rising_order(c->arena, keys, n);
    KG_TRY(kg_allocated(c->context, c->arena));
    bool found[2] = {false, false};
    for (size_t k = 0; k < n; k++) {
        for (int side = 0; side < 2; side++) {
            if (sites->variables[order[k]] == c->variables[side]) {
                c->rows[side][c->count] = order[k];
                found[side] = true;
            }
        }
        const bool both = found[0] && found[1];
        c->count += both;
        if (both || (k + 1 < n && keys[order[k + 1]] != keys[order[k]])) {
            found[0] = found[1] = false;
        }
    }
    return KRIGO_OK;
}

/* The variance of w₀a + w₁b. */
static double combined(const double w[2], double aa, double ab, double bb) {
    return fmax(w[0] * w[0] * aa + 2 * w[0] * w[1] * ab + w[1] * w[1] * bb, 0);
}

/* The model of w₀a + w₁b on their own scales. The caller frees it. */
static krigo_status model_of_sum(const crossing *c, const double w[2], krigo_model **model) {
    const size_t a = c->variables[0], b = c->variables[1];
    const kg_coregional *lmc = &c->model->variables->lmc;
    krigo_model_spec spec = c->model->spec;
    spec.variable_count = 0;
    spec.transform = KRIGO_TRANSFORM_NONE;
    spec.has_min = spec.has_max = false;
    spec.known_mean *= w[0] + w[1];
    spec.kernel = NULL;
    spec.noise = KRIGO_NOISE_SD;
    spec.noise_sd = 1; /* so that no reading is merged with another */
    if (krigo_model_is_complete(c->model)) {
        kg_kernel kernel = lmc->kernel;
        for (size_t s = 0, t = 0; s < lmc->count; s++, t = kg_product_end(&kernel, t)) {
            const kg_among *own = &lmc->b[s];
            kernel.parameters[kernel.terms[t].variance].value =
                combined(w, own->at[a][a], own->at[a][b], own->at[b][b]);
        }
        const double *sds = spec.noise_sds;
        const double r =
            c->model->noise_fitted ? c->model->estimate.joint->correlation.at[a][b] : 0;
        spec.noise_sd = sqrt(combined(w, sds[a] * sds[a], r * sds[a] * sds[b], sds[b] * sds[b]));
        spec.kernel = kg_kernel_format(c->arena, &kernel);
        KG_TRY(kg_allocated(c->context, c->arena));
    }
    return krigo_model_new(c->context, &spec, model);
}

static krigo_status variogram_of_sum(const crossing *c, krigo_readings some, const double w[2],
                                     krigo_variogram **variogram) {
    double *values = KG_NEW(c->arena, double, c->count);
    KG_TRY(kg_allocated(c->context, c->arena));
    for (size_t k = 0; k < 2 * c->count; k++) {
        const krigo_readings *all = c->readings;
        const size_t i = c->rows[k % 2][k / 2];
        const krigo_model_spec *spec = &c->model->spec;
        if ((all->other_ends && all->other_ends[i] != all->values[i]) ||
            (spec->has_min && all->values[i] <= spec->min) ||
            (spec->has_max && all->values[i] >= spec->max)) {
            return KG_REFUSE(c->context, KRIGO_INVALID_INPUT, KG_DIMENSIONS,
                             "The reading on %s is censored or at a limit, and a cross-variogram "
                             "of several variables takes "
                             "only plain ones. Take each variable's variogram by itself.",
                             kg_row_name(all->sites.lines, i).text);
        }
        const krigo_model *own = c->model->variables->each[c->variables[k % 2]];
        values[k / 2] += w[k % 2] * krigo_model_to_scale(own, all->values[i]);
    }
    some.values = values;
    some.other_ends = NULL;
    krigo_model *model = NULL;
    KG_TRY(model_of_sum(c, w, &model));
    const krigo_status status =
        krigo_variogram_new(c->context, model, &some, &c->options, variogram);
    krigo_model_free(model);
    return status;
}

/* On the model's scale, so that neither variable drowns the other. */
static double spread_of(const crossing *c, int side) {
    const krigo_model *own = c->model->variables->each[c->variables[side]];
    double least = INFINITY, most = -INFINITY;
    for (size_t k = 0; k < c->count; k++) {
        const double value = krigo_model_to_scale(own, c->readings->values[c->rows[side][k]]);
        least = fmin(least, value);
        most = fmax(most, value);
    }
    return most - least > 1e-100 && isfinite(most - least) ? most - least : 1;
}

static krigo_status estimate(crossing *c, krigo_variogram **plus, krigo_variogram **minus) {
    const krigo_sites *sites = &c->readings->sites;
    kg_points checked;
    KG_TRY(kg_variables_locate(c->context, c->arena, &c->model->spec, sites, &checked));
    KG_TRY(match(c));
    const krigo_readings some = kg_pick_readings(c->arena, c->readings, c->rows[0], c->count);
    const char **groups = c->options.groups ? KG_NEW(c->arena, const char *, c->count) : NULL;
    KG_TRY(kg_allocated(c->context, c->arena));
    for (size_t k = 0; groups && k < c->count; k++) {
        groups[k] = c->options.groups[c->rows[0][k]];
    }
    c->options.groups = groups;
    if (c->variables[0] == c->variables[1]) {
        return krigo_variogram_new(c->context, c->model->variables->each[c->variables[0]], &some,
                                   &c->options, plus);
    }
    c->options.band = false;
    if (c->count < 3) {
        return KRIGO_OK;
    }
    const double a = spread_of(c, 0), b = spread_of(c, 1), scale = a * b / 4;
    KG_TRY(
        KG_PART(c->context, NULL, 0.5, variogram_of_sum(c, some, (double[]){1 / a, 1 / b}, plus)));
    KG_TRY(variogram_of_sum(c, some, (double[]){1 / a, -1 / b}, minus));
    krigo_lag *lags = (krigo_lag *)(*plus)->lags;
    for (size_t k = 0; k < kg_min((*plus)->count, (*minus)->count); k++) {
        lags[k].semivariance = scale * (lags[k].semivariance - (*minus)->lags[k].semivariance);
        lags[k].model = scale * (lags[k].model - (*minus)->lags[k].model);
    }
    (*plus)->variance = scale * ((*plus)->variance - (*minus)->variance);
    return KRIGO_OK;
}

krigo_status krigo_cross_variogram_new(krigo_context *context, const krigo_model *model,
                                       const krigo_readings *readings, size_t first, size_t second,
                                       const krigo_variogram_options *options,
                                       krigo_variogram **variogram) {
    *variogram = NULL;
    if (kg_max(first, second) >= model->spec.variable_count) {
        return KG_REFUSE(
            context, KRIGO_INVALID_INPUT, KG_DIMENSIONS,
            "A cross-variogram is of two of a model's several variables. Number them from 0.");
    }
    kg_arena scratch = {0};
    crossing c = {.context = context,
                  .arena = &scratch,
                  .model = model,
                  .readings = readings,
                  .options = options ? *options : (krigo_variogram_options){0},
                  .variables = {first, second}};
    krigo_variogram *minus = NULL;
    kg_mute(context);
    const krigo_status status = KG_PART(context, NULL, 1, estimate(&c, variogram, &minus));
    kg_unmute(context);
    krigo_variogram_free(minus);
    kg_arena_free(&scratch);
    if (status != KRIGO_OK) {
        krigo_variogram_free(*variogram);
        *variogram = NULL;
        return KG_REFUSE(context, status, KG_DIMENSIONS, "%s", krigo_message(context));
    }
    kg_note(context, "variogram_of_residuals",
            "The variograms are of each variable's residuals from its trend, on its model's scale; "
            "a cross-variogram is of the rows that have both.");
    return KRIGO_OK;
}
