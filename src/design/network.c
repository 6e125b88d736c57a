#include "design/network.h"

#include "audit/matrix.h"
#include "design/readings.h"
#include "design/trend.h"
#include "model/model.h"

#include <math.h>
#include <string.h>

enum { ROLES = 4, ROWS_A_TASK = 1024, ENTRIES_WORTH_THREADS = 20000 };

static const double largest_sd = 1e150;

static krigo_role role_of(const krigo_network *given, size_t index) {
    return given->roles ? given->roles[index] : KRIGO_CANDIDATE;
}

/* "line 12 of the candidates", or "site 'W3'". */
static kg_label site_name(const kg_network *network, size_t site) {
    static const char *const groups[ROLES] = {"candidates", "existing sites", "targets",
                                              "existing sites"};
    const krigo_network *given = network->given;
    const size_t index = network->origin[site];
    const krigo_role role = role_of(given, index);
    kg_label name = kg_row_name(given->sites.lines, index);
    if (given->ids && given->ids[index] &&
        strlen(given->ids[index]) + sizeof "site ''" <= sizeof name.text) {
        name.text[0] = '\0';
        kg_append(name.text, sizeof name.text, "site '%s'", given->ids[index]);
    } else if (given->covariances) {
        kg_append(name.text, sizeof name.text, " of the matrix");
    } else if (given->sites.lines) {
        kg_append(name.text, sizeof name.text, " of the %s", groups[role]);
    }
    return name;
}

void kg_explain_singular(krigo_context *context, const kg_network *network, size_t site) {
    kg_explain(context, KRIGO_UNRELIABLE, KG_VALIDITY,
               "The covariance of the readings is singular, or too nearly so for round-off: the "
               "reading at %s follows all but exactly from others. State the noise of a reading, "
               "or more of it, or leave out sites that repeat others.",
               site_name(network, site).text);
}

enum { CHOSEN_AMONG, FIXED, IDLE, AIMED_AT, GROUPS };

static size_t group_of(krigo_role role, bool dropping) {
    static const size_t groups[2][ROLES] = {{CHOSEN_AMONG, FIXED, AIMED_AT, FIXED},
                                            {IDLE, CHOSEN_AMONG, AIMED_AT, FIXED}};
    return (size_t)role < ROLES ? groups[dropping][role] : GROUPS;
}

static krigo_status sort_by_role(krigo_context *context, kg_arena *arena, bool dropping,
                                 kg_network *network) {
    const krigo_network *given = network->given;
    size_t *origin = KG_NEW(arena, size_t, network->count);
    KG_TRY(kg_allocated(context, arena));
    size_t ends[GROUPS];
    size_t placed = 0;
    for (size_t group = 0; group < GROUPS; group++) {
        for (size_t i = 0; i < network->count; i++) {
            if (group_of(role_of(given, i), dropping) == group) {
                origin[placed++] = i;
            }
        }
        ends[group] = placed;
    }
    if (placed == network->count && ends[CHOSEN_AMONG] == 0 && dropping) {
        return KG_REFUSE(context, KRIGO_INVALID_INPUT, KG_DIMENSIONS,
                         "No sensor may be dropped. Give existing sensors, and do not keep all.");
    }
    if (placed < network->count || ends[CHOSEN_AMONG] == 0) {
        return KG_REFUSE(context, KRIGO_INVALID_INPUT, KG_DIMENSIONS,
                         "%s. Make each site a candidate, an existing sensor or a target, and at "
                         "least one a candidate.",
                         placed < network->count ? "A site has an unknown role"
                                                 : "No site can take a sensor");
    }
    network->origin = origin;
    network->candidates = ends[CHOSEN_AMONG];
    network->existing = ends[FIXED] - ends[CHOSEN_AMONG];
    network->focus = ends[IDLE] < placed ? ends[IDLE] : 0;
    return KRIGO_OK;
}

static krigo_status take_costs(krigo_context *context, kg_arena *arena, kg_network *network) {
    double *costs = KG_NEW(arena, double, network->candidates);
    KG_TRY(kg_allocated(context, arena));
    for (size_t v = 0; v < network->candidates; v++) {
        costs[v] = network->given->costs[network->origin[v]];
        if (!(costs[v] >= 0 && isfinite(costs[v]))) {
            return KG_REFUSE(
                context, KRIGO_INVALID_INPUT, KG_DIMENSIONS,
                "The cost at %s is %g. Give each candidate a finite cost of 0 or more.",
                site_name(network, v).text, costs[v]);
        }
    }
    network->costs = costs;
    return KRIGO_OK;
}

/* Sets the covariance, and the points in the caller's order. */
static krigo_status locate(krigo_context *context, kg_arena *arena, const krigo_network *given,
                           size_t model, kg_system *system) {
    if (given->models) {
        KG_TRY(kg_model_require_covariance(context, given->models[model]));
        system->covariance = given->models[model]->covariance;
        return kg_covariance_locate(context, arena, system->covariance, &given->sites,
                                    &system->points);
    }
    const krigo_matrix *matrix = &given->covariances[model];
    const double *symmetric = NULL;
    KG_TRY(kg_audit_matrix(context, arena, "The covariance matrix", matrix, &symmetric, NULL));
    if (matrix->rows != given->sites.count) {
        return KG_REFUSE(context, KRIGO_INVALID_INPUT, KG_DIMENSIONS,
                         "A covariance matrix has %zu rows, but there are %zu sites. Give one row "
                         "for each site.",
                         matrix->rows, given->sites.count);
    }
    return kg_covariance_of_matrix(context, arena, matrix->rows, symmetric, &system->covariance,
                                   &system->points);
}

/* The sd of a reading where a site states none; NaN if the model does not say. */
static double common_noise(const krigo_network *given, size_t model) {
    if (!given->models) {
        return 0;
    }
    const krigo_model_spec *spec = &given->models[model]->spec;
    return spec->noise == KRIGO_NOISE_SD ? spec->noise_sd : NAN;
}

/* A t's sd is more than its scale. */
static void widen_student(krigo_context *context, const krigo_model *model, size_t count,
                          double *sds) {
    const double freedom = model->table.shape.value;
    for (size_t v = 0; v < count; v++) {
        sds[v] *= sqrt(freedom / (freedom - 2));
    }
    kg_note(context, "noise_student",
            "That is the scale of Student's noise, which for readings still to come counts as "
            "normal noise of the same variance.");
}

/* A target takes no reading, so only some criteria need to know its noise. */
static krigo_status take_noise(krigo_context *context, const kg_network *network, double common,
                               size_t needed, double *sds) {
    const double *stated = network->given->sites.noise_sd;
    double least = INFINITY;
    double most = 0;
    for (size_t v = 0; v < needed; v++) {
        sds[v] = stated && !isnan(stated[network->origin[v]]) ? stated[network->origin[v]] : common;
        if (isnan(sds[v])) {
            return KG_REFUSE(context, KRIGO_INVALID_INPUT, KG_NOISE,
                             "The noise of a reading at %s is not known, and there are no values "
                             "to fit it to. State the noise sd, for all sites or for each; 0 means "
                             "exact readings.",
                             site_name(network, v).text);
        }
        if (sds[v] < 0 || sds[v] > largest_sd) {
            return KG_REFUSE(context, KRIGO_INVALID_INPUT, KG_NOISE,
                             "The noise sd at %s is %g. Give a number from 0 to %g.",
                             site_name(network, v).text, sds[v], largest_sd);
        }
        least = fmin(least, sds[v]);
        most = fmax(most, sds[v]);
    }
    if (most == 0) {
        kg_note(context, "noise_none", "No noise is added to the covariance.");
    } else if (least == most) {
        kg_note(context, "noise_constant", "Readings have independent noise of sd %g.", most);
    } else {
        kg_note(context, "noise_per_site",
                "Readings have independent noise, with an sd from %g to %g by site.", least, most);
    }
    return KRIGO_OK;
}

static krigo_status field_new(krigo_context *context, kg_arena *arena, const kg_network *network,
                              size_t model, size_t read, const krigo_place_options *options,
                              kg_field *field) {
    const size_t n = network->count;
    kg_system *system = &field->system;
    KG_TRY(locate(context, arena, network->given, model, system));
    const kg_points unsorted = system->points;
    KG_TRY(kg_points_gather(context, arena, &unsorted, network->origin, n, &system->points));
    double *sds = KG_NEW(arena, double, n);
    double *prior = KG_NEW(arena, double, n);
    double *total = KG_NEW(arena, double, n);
    KG_TRY(kg_allocated(context, arena));
    KG_TRY(take_noise(context, network, common_noise(network->given, model), read, sds));
    const krigo_model *own = network->given->models ? network->given->models[model] : NULL;
    if (own && own->response->owns_noise) {
        KG_TRY(kg_model_require_complete(context, own));
        widen_student(context, own, read, sds);
    }
    kg_covariance_diagonal(system->covariance, &system->points, prior, NULL);
    for (size_t v = 0; v < n; v++) {
        total[v] = prior[v] + sds[v] * sds[v];
    }
    system->noise = (kg_noise){.sds = sds};
    field->prior = prior;
    field->total = total;
    field->error = 2 * KG_UNIT + kg_covariance_error(system->covariance, &system->points,
                                                     &system->points, KG_DOUBLE);
    if (system->covariance->proven_valid) {
        kg_note(context, "valid_by_construction",
                "The model's covariance is valid by construction.");
    }
    if (own && !options->known_mean && own->spec.mean != KRIGO_MEAN_KNOWN) {
        KG_TRY(kg_field_take_trend(context, arena, network, &own->spec, &unsorted, field));
    }
    return options->criterion == KRIGO_DOUBT
               ? kg_field_take_readings(context, arena, network, own, options, sds, field)
               : KRIGO_OK;
}

static void note_counts(krigo_context *context, const kg_network *network,
                        const krigo_place_options *options) {
    const size_t others = network->count - network->candidates - network->existing;
    const size_t targets = network->focus ? network->count - network->focus : others;
    if (options->drop > 0) {
        kg_note(context, "site_counts",
                "%zu sensor%s that may go, %zu that must stay, and %zu %s%s.", network->candidates,
                kg_plural(network->candidates), network->existing, targets,
                network->focus ? "target" : "other site", kg_plural(targets));
    } else {
        kg_note(context, "site_counts", "%zu candidate%s, %zu existing %s%s and %zu target%s.",
                network->candidates, kg_plural(network->candidates), network->existing,
                kg_design_noun(options), kg_plural(network->existing), targets, kg_plural(targets));
    }
}

static bool has_models(const krigo_network *given) {
    for (size_t model = 0; given->models && model < given->model_count; model++) {
        if (!given->models[model]) {
            return false;
        }
    }
    return given->model_count > 0 && !given->models != !given->covariances;
}

/* The peak for one sensor among 250,000 cells is about so much a cell, and up to a third more. */
#define BYTES_A_SITE 750.0

krigo_status krigo_place_admit(krigo_context *context, size_t added, size_t existing,
                               size_t droppable, size_t sites) {
    if (droppable > KRIGO_MAX_NEW_SENSORS) {
        return KG_REFUSE(context, KRIGO_INVALID_INPUT, KG_DIMENSIONS,
                         "Sensors are dropped from among at most %d, and there are %zu. Keep the "
                         "others, or take one district at a time.",
                         KRIGO_MAX_NEW_SENSORS, droppable);
    }
    if (added > KRIGO_MAX_NEW_SENSORS) {
        return KG_REFUSE(context, KRIGO_INVALID_INPUT, KG_DIMENSIONS,
                         "A design may have at most %d new sensors, and this one could have %zu. "
                         "Place them in stages, with the earlier ones as existing sites.",
                         KRIGO_MAX_NEW_SENSORS, added);
    }
    if (existing > KRIGO_MAX_EXISTING_SENSORS) {
        return KG_REFUSE(
            context, KRIGO_INVALID_INPUT, KG_DIMENSIONS,
            "There are %zu existing sensors, and at most %d are allowed. Keep those in "
            "and around the candidates' area.",
            existing, KRIGO_MAX_EXISTING_SENSORS);
    }
    return kg_require_memory(context, BYTES_A_SITE * (double)sites, "This placement",
                             "Use fewer sites, or larger cells.");
}

krigo_status kg_network_new(krigo_context *context, kg_arena *arena, const krigo_network *given,
                            const krigo_place_options *options, kg_network *network) {
    if (!has_models(given)) {
        return KG_REFUSE(context, KRIGO_INVALID_INPUT, KG_DIMENSIONS,
                         "Placement needs the field's covariance. Give either models or covariance "
                         "matrices, and at least one.");
    }
    for (size_t k = 0; given->models && k < given->model_count * given->model_count; k++) {
        const krigo_model_spec *other = &given->models[k % given->model_count]->spec;
        if (krigo_model_require_unit(context, given->models[k / given->model_count],
                                     other->unit_name, other->unit_metres) != KRIGO_OK) {
            return KG_REFUSE(context, KRIGO_INVALID_INPUT, KG_DIMENSIONS,
                             "The models are for coordinates in different units, so one of them "
                             "cannot suit these sites. Fit them all in one reference system.");
        }
    }
    kg_field *fields = KG_NEW(arena, kg_field, given->model_count);
    *network = (kg_network){.count = given->sites.count,
                            .model_count = given->model_count,
                            .fields = fields,
                            .given = given};
    network->of_reading = options->criterion == KRIGO_DOUBT && given->models &&
                          krigo_describes_reading(given->models[0], options->of);
    KG_TRY(sort_by_role(context, arena, options->drop > 0, network));
    KG_TRY(krigo_place_admit(context, 0, network->existing, 0, network->count));
    if (given->costs) {
        KG_TRY(take_costs(context, arena, network));
    }
    const bool all_read = options->criterion == KRIGO_MUTUAL_INFORMATION || network->of_reading;
    const size_t read = all_read ? network->count : network->candidates + network->existing;
    for (size_t model = 0; model < given->model_count; model++) {
        KG_TRY(field_new(context, arena, network, model, read, options, &fields[model]));
        network->terms = kg_max(network->terms, fields[model].trend.terms);
    }
    note_counts(context, network, options);
    return KRIGO_OK;
}

static const double *picked(kg_arena *arena, const double *values, const size_t *sites,
                            size_t count) {
    double *copy = values ? KG_NEW(arena, double, count) : NULL;
    for (size_t i = 0; copy && i < count; i++) {
        copy[i] = values[sites[i]];
    }
    return copy;
}

krigo_status kg_field_gather(krigo_context *context, kg_arena *arena, const kg_field *field,
                             const size_t *sites, size_t count, kg_field *gathered) {
    *gathered = *field;
    gathered->system.noise.sds = picked(arena, field->system.noise.sds, sites, count);
    gathered->prior = picked(arena, field->prior, sites, count);
    gathered->total = picked(arena, field->total, sites, count);
    gathered->above = picked(arena, field->above, sites, count);
    gathered->lasting = picked(arena, field->lasting, sites, count);
    double *columns = KG_NEW(arena, double, count * field->trend.terms);
    KG_TRY(kg_allocated(context, arena));
    for (size_t c = 0; c < field->trend.terms; c++) {
        for (size_t i = 0; i < count; i++) {
            columns[i + c * count] =
                field->trend.columns[sites[i] + c * field->system.points.count];
        }
    }
    gathered->trend.columns = columns;
    return kg_points_gather(context, arena, &field->system.points, sites, count,
                            &gathered->system.points);
}

krigo_status kg_network_select(krigo_context *context, kg_arena *arena, const kg_network *network,
                               const size_t *sites, size_t candidates, size_t count,
                               kg_network *selected) {
    size_t *origin = KG_NEW(arena, size_t, count);
    kg_field *fields = KG_NEW(arena, kg_field, network->model_count);
    *selected = *network;
    selected->count = count;
    selected->candidates = candidates;
    selected->focus = candidates + network->existing;
    selected->origin = origin;
    selected->fields = fields;
    selected->costs = picked(arena, network->costs, sites, candidates);
    KG_TRY(kg_allocated(context, arena));
    for (size_t v = 0; v < count; v++) {
        origin[v] = network->origin[sites[v]];
    }
    for (size_t model = 0; model < network->model_count; model++) {
        KG_TRY(
            kg_field_gather(context, arena, &network->fields[model], sites, count, &fields[model]));
    }
    return KRIGO_OK;
}

size_t *kg_network_sensors(kg_arena *arena, const kg_network *network, const size_t *sites,
                           size_t count) {
    size_t *sensors = KG_NEW(arena, size_t, network->existing + count);
    for (size_t i = 0; sensors && i < network->existing + count; i++) {
        sensors[i] = i < network->existing ? network->candidates + i : sites[i - network->existing];
    }
    return sensors;
}

void kg_field_block(int threads, const kg_field *field, size_t first, size_t count,
                    const kg_points *columns, double *out, size_t ld) {
#pragma omp parallel for num_threads(threads) if (count * columns->count > ENTRIES_WORTH_THREADS)
    for (size_t done = 0; done < count; done += ROWS_A_TASK) {
        const kg_points rows =
            kg_points_slice(&field->system.points, first + done, kg_min(ROWS_A_TASK, count - done));
        kg_covariance_block(field->system.covariance, &rows, columns, out + done, NULL, ld);
    }
}
