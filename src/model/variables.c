#include "model/variables.h"

#include "numeric/dense.h"

#include <string.h>

/* Of the correlation's least eigenvalue, so that the rest stays provably valid. */
#define INDEPENDENT_SHARE 0.9

static const char *unsupported(const krigo_model_spec *spec) {
    return spec->noise == KRIGO_NOISE_PER_SITE           ? "noise by row"
           : spec->noise == KRIGO_NOISE_MATRIX           ? "a noise matrix"
           : spec->family == KRIGO_FAMILY_STUDENT        ? "Student's noise"
           : krigo_family_counts(spec->family)           ? "a family of counts"
           : spec->censored_name || spec->upper_name     ? "a column of flags or of upper ends"
           : spec->dimensions + 2 > KRIGO_MAX_DIMENSIONS ? "more than 62 coordinates"
                                                         : NULL;
}

krigo_status kg_variables_check(krigo_context *context, const krigo_model_spec *spec) {
    const size_t m = spec->variable_count;
    if (m > KRIGO_MAX_VARIABLES) {
        return KG_REFUSE(context, KRIGO_INVALID_INPUT, KG_DIMENSIONS,
                         "The model has %zu variables, and the limit is %d. Keep those that are "
                         "most correlated with the one you need.",
                         m, KRIGO_MAX_VARIABLES);
    }
    if (unsupported(spec)) {
        return KG_REFUSE(context, KRIGO_INVALID_INPUT, NULL,
                         "A model of several variables cannot have %s. Drop that, or model each "
                         "variable by itself.",
                         unsupported(spec));
    }
    for (size_t v = 0; v < m; v++) {
        bool own = spec->variable_names && spec->variable_names[v];
        for (size_t u = 0; own && u < v; u++) {
            own = strcmp(spec->variable_names[u], spec->variable_names[v]) != 0;
        }
        if (!own) {
            return KG_REFUSE(context, KRIGO_INVALID_INPUT, NULL,
                             "Variable %zu has no name of its own. Name each one once.", v + 1);
        }
    }
    return KRIGO_OK;
}

static krigo_status split_noise(krigo_context *context, const double *sds, kg_among correlation,
                                kg_variables *variables, kg_among *shared) {
    const size_t m = variables->count;
    double copy[KRIGO_MAX_VARIABLES * KRIGO_MAX_VARIABLES], values[KRIGO_MAX_VARIABLES];
    bool sound = true;
    for (size_t k = 0; k < m * m; k++) {
        const double r = correlation.at[k / m][k % m];
        copy[k] = variables->root[k] = r;
        sound &= r == correlation.at[k % m][k / m] && (k / m == k % m ? r == 1 : fabs(r) < 1);
    }
    if (!sound || kg_cholesky(1, m, variables->root, m) < m) {
        return KG_REFUSE(context, KRIGO_INVALID_MODEL, KG_NOISE,
                         "The noise's correlation is not symmetric and positive definite, with 1 "
                         "on its diagonal. Fit the model anew.");
    }
    KG_TRY(kg_eigen(context, m, copy, m, false, values));
    variables->independent = INDEPENDENT_SHARE * fmax(values[0], 0);
    for (size_t k = 0; k < m * m; k++) {
        const size_t a = k / m, b = k % m;
        shared->at[a][b] =
            sds[a] * sds[b] * (a == b ? 1 - variables->independent : correlation.at[a][b]);
    }
    return KRIGO_OK;
}

krigo_status kg_variables_prepare(krigo_context *context, kg_arena *arena,
                                  const krigo_model_spec *spec, const kg_joint_estimate *joint,
                                  kg_variables *variables, const kg_covariance **covariance) {
    const kg_coregional *lmc = &variables->lmc;
    const bool complete = kg_coregional_is_complete(lmc);
    const bool correlated = variables->correlated = joint && joint->noise_fitted && spec->noise_sds;
    for (size_t v = 0; v < variables->count; v++) {
        const kg_kernel own = kg_coregional_own(lmc, v);
        const double sd = hypot(complete ? sqrt(kg_kernel_variance(&own)) : 0,
                                spec->noise_sds ? spec->noise_sds[v] : 0);
        variables->units[v] = sd > 0 ? ldexp(1, ilogb(fmin(fmax(sd, 1e-100), 1e100))) : 1;
    }
    kg_among shared = {0};
    KG_TRY(correlated
               ? split_noise(context, spec->noise_sds, joint->correlation, variables, &shared)
               : KRIGO_OK);
    return complete ? kg_covariance_of_coregional(context, arena, lmc, correlated ? &shared : NULL,
                                                  variables->units, covariance)
                    : KRIGO_OK;
}

/* `other` may be NULL. */
static krigo_parameter row_of(kg_arena *arena, const char *stem, const char *one, const char *other,
                              double value) {
    char title[1024] = "";
    kg_append(title, sizeof title, "%s[%s%s%s]", stem, one, other ? "," : "", other ? other : "");
    return (krigo_parameter){kg_copy_text(arena, title), value, NAN, NAN};
}

krigo_status kg_variables_list(krigo_context *context, kg_arena *arena,
                               const krigo_model_spec *spec, const kg_joint_estimate *joint,
                               const kg_variables *variables, const krigo_parameter **list,
                               size_t *count) {
    const size_t m = variables->count;
    const char *const *names = spec->variable_names;
    const kg_kernel *kernel = &variables->lmc.kernel;
    const krigo_parameter *plain = NULL;
    KG_TRY(kg_parameters_list(context, arena, &(kg_parameters){.kernel = *kernel},
                              &(kg_estimate){0}, spec, &plain, count));
    krigo_parameter *rows =
        KG_NEW(arena, krigo_parameter, kernel->parameter_count + (KG_MAX_STRUCTURES + 2) * m * m);
    KG_TRY(kg_allocated(context, arena));
    size_t n = 0;
    const kg_among *b = variables->lmc.b;
    for (size_t p = 0; p < kernel->parameter_count; p++) {
        if (kernel->parameters[p].role != KG_VARIANCE) {
            rows[n++] = plain[p];
        } else if (kernel->terms[kernel->parameters[p].term].starts_product) {
            for (size_t i = 0; i < m; i++) {
                for (size_t j = i; j < m; j++) {
                    rows[n++] = row_of(arena, plain[p].name, names[i], names[j],
                                       b->open ? NAN : b->at[i][j]);
                }
            }
            b++;
        }
    }
    for (size_t i = 0; i < m; i++) {
        rows[n++] =
            row_of(arena, "noise.sd", names[i], NULL, spec->noise_sds ? spec->noise_sds[i] : NAN);
        for (size_t j = i + 1; joint && joint->noise_fitted && j < m; j++) {
            rows[n++] =
                row_of(arena, "noise.correlation", names[i], names[j], joint->correlation.at[i][j]);
        }
        if (joint && joint->boxcox[i].centre > 0) {
            rows[n++] = row_of(arena, "boxcox.power", names[i], NULL, joint->boxcox[i].power);
        }
    }
    *list = rows;
    *count = n;
    return kg_allocated(context, arena);
}

void kg_append_variables(const krigo_model_spec *spec, unsigned among, char *text, size_t size) {
    for (size_t v = 0, k = 0; v < spec->variable_count; v++) {
        const bool last = among >> v == 1;
        if (among >> v & 1) {
            kg_append(text, size, "%s'%.60s'%s",
                      k++ == 0 ? "For "
                      : last   ? " and "
                               : ", ",
                      spec->variable_names[v], last ? ": " : "");
        }
    }
}

krigo_status kg_variables_locate(krigo_context *context, kg_arena *arena,
                                 const krigo_model_spec *spec, const krigo_sites *sites,
                                 kg_points *points) {
    for (size_t i = 0; i < sites->count; i++) {
        if (!sites->variables || sites->variables[i] >= spec->variable_count) {
            return KG_REFUSE(context, KRIGO_INVALID_INPUT, KG_DIMENSIONS,
                             "The model has several variables, and the site on %s is of none of "
                             "them. Give each site its variable, from 0 to %zu.",
                             kg_row_name(sites->lines, i).text, spec->variable_count - 1);
        }
    }
    kg_points places;
    KG_TRY(kg_points_embed(context, arena, spec->geometry, sites, &places));
    return kg_points_with_variables(context, arena, &places, sites->variables, points);
}
