#include "engine/vecchia/predict.h"

#include "engine/vecchia/direct.h"
#include "numeric/dense.h"

#include <string.h>

#define NO_SITE SIZE_MAX

#define PRECISE 0.1 /* a reading's noise, as a share of its variance given its neighbours */

/* One in so many knots is simply a nearest one. Else a close twin could be missed at every level.
 */
enum { PLAIN_ONE_IN = 3 };

typedef struct {
    const kg_layout *layout;
    const kg_knot_field *field;
    const kg_points *targets;
    double *out;
} job;

/* A target's record, with no noise, and its image. */
typedef struct {
    double record[KRIGO_MAX_DIMENSIONS + 1];
    double image[KG_MAX_SEARCH_DIMENSIONS];
} target;

static void aim(const job *j, size_t index, target *t) {
    kg_copy_place(j->targets, index, t->record);
    t->record[j->targets->dimensions] = 0;
    kg_metric_map(&j->layout->metric, t->record, t->image);
}

/* The site that a target lies on exactly, where the nugget is that site's own. */
static size_t site_under(const job *j, const target *t) {
    const kg_ranked *sites = &j->layout->ranked;
    kg_index site = 0;
    double square = 0;
    kg_nearest nearest = {.wanted = 1, .labels = &site, .squares = &square};
    kg_tree_nearest(&sites->tree, t->image, SIZE_MAX, &nearest);
    bool same = true;
    for (size_t axis = 0; axis < j->targets->dimensions; axis++) {
        same &= kg_record(&sites->records, site)[axis] == t->record[axis];
    }
    return same ? site : NO_SITE;
}

static void add_kriged(const job *j, const kg_local *local, size_t lane, double *out) {
    const kg_nearest *nearest = &local->nearest[lane];
    for (size_t c = 0; c < j->field->z.width; c++) {
        const double *values = j->field->values + c * j->layout->knots.tree.count;
        double sum = 0;
        for (size_t i = 0; i < nearest->count; i++) {
            sum += local->weights[i * KG_LANES + lane] * values[nearest->labels[i]];
        }
        out[c * j->targets->count] += sum;
    }
}

/* At a site the field with its nugget is both Kα + nugget·α and z − Rα. The second has less of α's
 * error where the reading is precise, and reproduces an exact one exactly. */
static void settle_on_site(const job *j, size_t site, double *out) {
    const kg_sites *sites = &j->layout->sites;
    const bool precise = sites->noise[site] < PRECISE * j->layout->preconditioner.variances[site];
    for (size_t c = 0; c < j->field->z.width; c++) {
        const size_t at = site + c * sites->count;
        double *value = out + c * j->targets->count;
        *value = precise ? j->field->means[at] - sites->noise[site] * j->field->solved[at]
                         : *value + j->layout->nugget * j->field->solved[at];
    }
}

static void load_knots(const job *j, kg_local *local, size_t lane, const target *t) {
    const kg_ranked *knots = &j->layout->knots;
    kg_nearest *nearest = &local->nearest[lane];
    local->size = local->capacity;
    kg_nearest plain = *nearest;
    plain.wanted = nearest->wanted / PLAIN_ONE_IN + 1;
    kg_tree_nearest(&knots->tree, t->image, SIZE_MAX, &plain);
    const kg_place place = {.centre = t->image, .square_near = plain.squares[plain.count - 1]};
    kg_surround_find(&j->layout->surround, &place, nearest);
    kg_local_load(local, lane, &knots->records, nearest->labels, nearest->count, t->record);
}

static void krige_columns(const void *data, kg_local *local, size_t first, size_t lanes,
                          size_t slot) {
    (void)slot;
    const job *j = data;
    size_t sites[KG_LANES];
    for (size_t lane = 0; lane < lanes; lane++) {
        const kg_nearest *nearest = &local->nearest[lane];
        target t;
        aim(j, first + lane, &t);
        load_knots(j, local, lane, &t);
        sites[lane] = j->field->solved && nearest->squares[0] == 0 ? site_under(j, &t) : NO_SITE;
    }
    kg_local_evaluate(local);
    kg_local_factor(local);
    kg_local_regress(local);
    for (size_t lane = 0; lane < lanes; lane++) {
        add_kriged(j, local, lane, j->out + first + lane);
        if (sites[lane] != NO_SITE) {
            settle_on_site(j, sites[lane], j->out + first + lane);
        }
    }
}

static void sum_columns(const void *data, kg_local *local, size_t first, size_t lanes,
                        size_t slot) {
    (void)local;
    (void)slot;
    const job *j = data;
    const kg_columns solved = {j->field->z.width, j->field->solved, NULL};
    for (size_t index = first; index < first + lanes; index++) {
        const kg_points own = kg_points_slice(j->targets, index, 1);
        if (j->field->direct.count && !j->layout->table) {
            kg_direct_sum(j->layout->covariance, &j->field->direct, &own, &solved, j->out + index,
                          j->targets->count);
        }
        target t;
        aim(j, index, &t);
        const size_t site = site_under(j, &t);
        if (site != NO_SITE) {
            settle_on_site(j, site, j->out + index);
        }
    }
}

static void load_stand_ins(const job *j, kg_local *local, size_t lane, const target *t,
                           size_t without) {
    const kg_place place = {.centre = t->image};
    const kg_records records = {local->axes, local->spare};
    kg_nearest *nearest = &local->nearest[lane];
    local->size = local->capacity;
    kg_selection *selection = local->own;
    if (selection && kg_is_at_station(selection->selector, t->record)) {
        bool none = false, *hidden = without == NO_SITE ? &none : &selection->hidden[without];
        *hidden = true;
        kg_select(selection, t->record, SIZE_MAX, nearest);
        *hidden = false;
        kg_local_load(local, lane, &j->layout->ranked.records, nearest->labels, nearest->count,
                      t->record);
        return;
    }
    kg_stand_ins_find(&j->layout->stand_ins, &place, without, nearest, &records);
    kg_local_load(local, lane, &records, nearest->labels, nearest->count, t->record);
}

static void krige_variances(const void *data, kg_local *local, size_t first, size_t lanes,
                            size_t slot) {
    (void)slot;
    const job *j = data;
    size_t sites[KG_LANES];
    for (size_t lane = 0; lane < lanes; lane++) {
        target t;
        aim(j, first + lane, &t);
        sites[lane] = site_under(j, &t);
        load_stand_ins(j, local, lane, &t, sites[lane]);
    }
    kg_local_evaluate(local);
    kg_local_factor(local);
    for (size_t lane = 0; lane < lanes; lane++) {
        double variance = local->variances[lane] + j->layout->nugget;
        if (sites[lane] != NO_SITE) { /* the site's own reading was left for last */
            const double noise = j->layout->sites.noise[sites[lane]];
            variance = noise > 0 ? variance * (noise / (variance + noise)) : 0;
        }
        j->out[first + lane] = variance;
    }
}

static void krige_sites(const void *data, kg_local *local, size_t first, size_t lanes,
                        size_t slot) {
    (void)slot;
    const job *j = data;
    const kg_records *records = &j->layout->ranked.records;
    for (size_t lane = 0; lane < lanes; lane++) {
        target t;
        memcpy(t.record, kg_record(records, first + lane), (records->axes + 1) * sizeof(double));
        kg_metric_map(&j->layout->metric, t.record, t.image);
        load_stand_ins(j, local, lane, &t, first + lane);
    }
    kg_local_evaluate(local);
    kg_local_factor(local);
    for (size_t lane = 0; lane < lanes; lane++) {
        j->out[first + lane] = 1 / local->variances[lane];
    }
}

static void *prepare_selection(const void *data, kg_arena *arena, size_t neighbors) {
    const job *j = data;
    const kg_selector *selector = j->layout->ranked.selector;
    return selector && !j->field ? kg_selection_new(arena, selector, neighbors) : NULL;
}

static kg_local_job job_of(const job *j, size_t count, size_t neighbors) {
    return (kg_local_job){.stage = "predicting",
                          .count = count,
                          .covariance = j->layout->covariance,
                          .axes = j->layout->metric.axes,
                          .neighbors = neighbors,
                          .spare_vectors = j->layout->metric.axes / KG_LANES + 1,
                          .prepare = prepare_selection,
                          .data = j};
}

static krigo_status add_columns(krigo_context *context, const kg_knot_field *field,
                                const kg_points *targets, double *columns);

/* The summand has a field for each variable, of which a target takes its own. */
static krigo_status add_own_variables(krigo_context *context, kg_arena *scratch, kg_knot_field part,
                                      size_t fields, const kg_points *targets, kg_points seen,
                                      double *columns) {
    const size_t size = targets->count * part.z.width;
    double *all = KG_NEW(scratch, double, (size * fields));
    KG_TRY(kg_allocated(context, scratch));
    part.z.width *= fields;
    seen.dimensions--;
    KG_TRY(add_columns(context, &part, &seen, all));
    for (size_t k = 0; k < size; k++) {
        columns[k] += all[k + size * kg_variable_at(targets, k % targets->count)];
    }
    return KRIGO_OK;
}

static krigo_status add_columns(krigo_context *context, const kg_knot_field *field,
                                const kg_points *targets, double *columns) {
    const kg_layout *layout = field->layout;
    if (layout->table) {
        KG_TRY(kg_table_sums(context, layout->table, targets,
                             &(kg_columns){field->z.width, field->solved, NULL}, columns));
    }
    for (size_t p = 0; !field->direct.count && p < layout->summand_count; p++) {
        const kg_knot_field part = {
            .layout = layout->summands[p],
            .neighbors = kg_min(field->neighbors, layout->summands[p]->knots.tree.count),
            .z.width = field->z.width,
            .values = field->parts[p]};
        kg_arena scratch = {0};
        kg_points seen;
        krigo_status status = kg_points_project(
            context, &scratch, targets, kg_product_axes(part.layout->covariance->kernel, 0), &seen);
        status = status != KRIGO_OK ? status
                 : layout->structures.count
                     ? add_own_variables(context, &scratch, part, kg_field_count(layout), targets,
                                         seen, columns)
                     : add_columns(context, &part, &seen, columns);
        kg_arena_free(&scratch);
        KG_TRY(status);
    }
    job j = {.layout = layout, .field = field, .targets = targets};
    j.out = columns;
    kg_local_job run = job_of(&j, targets->count, field->neighbors);
    run.work = field->direct.count || layout->summand_count ? sum_columns : krige_columns;
    return kg_local_run(context, &run);
}

krigo_status kg_vecchia_columns(krigo_context *context, const kg_knot_field *field,
                                const kg_points *targets, double *columns) {
    memset(columns, 0, targets->count * field->z.width * sizeof *columns);
    return add_columns(context, field, targets, columns);
}

krigo_status kg_vecchia_variances(krigo_context *context, const kg_layout *layout, size_t neighbors,
                                  const kg_points *targets, double *variances) {
    job j = {.layout = layout, .targets = targets};
    j.out = variances;
    kg_local_job run = job_of(&j, targets->count, kg_min(neighbors, layout->sites.count));
    run.work = krige_variances;
    return kg_local_run(context, &run);
}

krigo_status kg_vecchia_site_precisions(krigo_context *context, const kg_layout *layout,
                                        size_t neighbors, double *precisions) {
    const size_t n = layout->sites.count;
    const job j = {.layout = layout, .out = precisions};
    kg_local_job run = job_of(&j, n, kg_min(neighbors + 1, n));
    run.work = krige_sites;
    KG_TRY(kg_local_run(context, &run));
    for (size_t site = 0; site < n; site++) {
        if (!isfinite(precisions[site])) {
            return kg_refuse_singular(context);
        }
    }
    return KRIGO_OK;
}
