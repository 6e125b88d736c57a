/* Solves (K̂ + R)α = z by conjugate gradients. K̂ is Vecchia's approximation of the field at the
 * knots, so a product with it is two sparse substitutions (Schäfer, Katzfuss and Owhadi 2021), and
 * Vecchia's approximation of the noisy readings is the preconditioner. */
#include "engine/vecchia/field.h"

#include "engine/vecchia/direct.h"
#include "numeric/dense.h"

#include <string.h>

/* With the default number of neighbours, the residual must be small in two ways. Its energy, as a
 * share of the column's, governs ZᵀC⁻¹Z and the gaps. But a smooth residual has little energy and
 * passes whole into the field, so its size must also be a small share of the posterior sd. */
#define ENERGY_TOLERANCE 1e-6
#define SIZE_TOLERANCE 0.01

/* Beside a precise reading the sd is far below the typical one. So the iteration goes on until no
 * residual passes this share of the sd at its own site, or of LEAST_SD of the typical one, but for
 * no more than twice the steps that it took, and EXTRA_STEPS. */
#define PEAK_TOLERANCE 0.05
#define LEAST_SD 1e-3
enum { EXTRA_STEPS = 20 };

/* A level measures the iteration's error in the one below only by having much less of it. So it
 * must divide the squared residual which that one reached by so much, unless that is negligible.
 * With direct sums this error is the only one. */
#define REDUCTION 16
#define DIRECT_REDUCTION 64
#define NEGLIGIBLE 1e-10

enum { DIRECT_COLUMNS = 16 }; /* at a time */

typedef struct {
    const kg_layout *layout;
    const kg_points *direct; /* if set, K itself takes the place of K̂ */
    const bool *hidden;
    kg_sparse priors[KG_MAX_TERMS]; /* one, or one a summand */
    size_t most_steps;
    double *noise;         /* by site: what the knots do not carry */
    double *sharpness;     /* by site: about 1 over the posterior sd nearby */
    double *own_sharpness; /* the same at the site itself */
} equations;

/* One column's iteration. */
typedef struct {
    const double *z;
    double *solved, *values, *residual; /* the results */
    double *direction, *product, *work;
    double energy;           /* rᵀM⁻¹r */
    double z_energy, z_size; /* of the column itself */
    double left;             /* the squared residual, as a multiple of the tolerances */
    double goal;             /* for `left` */
    double peak;             /* likewise, of the largest residual */
    size_t steps, last_step;
} iteration;

static void field_of(const equations *e, const double *alpha, double *values) {
    const kg_layout *layout = e->layout;
    memset(values, 0, layout->knots.tree.count * sizeof *values);
    for (size_t s = 0; s < layout->sites.count; s++) {
        values[layout->knot_of_site[s]] = alpha[s];
    }
    kg_sparse_multiply(e->priors, values);
}

static bool has_summands(const equations *e) { return !e->direct && e->layout->summand_count > 0; }

static void summand_of(const equations *e, size_t p, size_t field, const double *alpha,
                       double *values) {
    const kg_layout *own = e->layout->summands[p];
    memset(values, 0, own->knots.tree.count * sizeof *values);
    for (size_t s = 0; s < e->layout->sites.count; s++) {
        values[own->knot_of_site[own->sites.of_reading[s]]] +=
            alpha[s] * kg_site_weight(e->layout, p, field, s);
    }
    kg_sparse_multiply(&e->priors[p], values);
}

/* What the variables of a site's sample share of their noise, times x. */
static double shared_by(const kg_layout *layout, size_t site, const double *x) {
    if (!layout->next_in_sample) {
        return 0;
    }
    const double tag = kg_site_tag(layout, site);
    double sum = 0;
    for (size_t other = site, more = tag != floor(tag); more; more = other != site) {
        other = layout->next_in_sample[other];
        sum += layout->structures.shared->at[(size_t)tag][(size_t)kg_site_tag(layout, other)] *
               x[other];
    }
    return sum;
}

/* y = K̂x, by site. The knots' own noise is taken off again. */
static void add_summands(const equations *e, const double *x, double *y, double *work) {
    const kg_layout *layout = e->layout;
    const size_t n = layout->sites.count, fields = kg_field_count(layout);
    for (size_t s = 0; s < n; s++) {
        y[s] = shared_by(layout, s, x);
    }
    for (size_t k = 0; k < layout->summand_count * fields; k++) {
        const size_t p = k / fields, field = k % fields;
        const kg_layout *own = layout->summands[p];
        summand_of(e, p, field, x, work);
        for (size_t s = 0; s < n; s++) {
            const size_t knot = own->knot_of_site[own->sites.of_reading[s]];
            work[knot] -= kg_record(&own->knots.records, knot)[own->metric.axes] * x[s] *
                          kg_site_weight(layout, p, field, s);
        }
        for (size_t s = 0; s < n; s++) {
            const bool mine = fields == 1 || (size_t)kg_site_tag(layout, s) == field;
            y[s] += mine ? work[own->knot_of_site[own->sites.of_reading[s]]] : 0;
        }
    }
}

static void leave_out(const equations *e, double *x) {
    for (size_t s = 0; e->hidden && s < e->layout->sites.count; s++) {
        x[s] = e->hidden[s] ? 0 : x[s];
    }
}

/* it->product = Cx, by way of it->values = K̂x; sum_directly() has written those that it can. */
static void apply(const equations *e, const double *x, iteration *it) {
    const kg_layout *layout = e->layout;
    if (layout->table) {
        kg_table_multiply(layout->table, x, it->values, it->work);
        for (size_t s = 0; layout->next_in_sample && s < layout->sites.count; s++) {
            it->values[s] += shared_by(layout, s, x);
        }
    } else if (has_summands(e)) {
        add_summands(e, x, it->values, it->work);
    } else if (!e->direct) {
        field_of(e, x, it->values);
    }
    const bool by_site = e->direct || has_summands(e);
    for (size_t s = 0; s < layout->sites.count; s++) {
        it->product[s] = it->values[by_site ? s : layout->knot_of_site[s]] + e->noise[s] * x[s];
    }
    leave_out(e, it->product);
}

static void take_residual(const equations *e, iteration *it) {
    apply(e, it->solved, it);
    for (size_t s = 0; s < e->layout->sites.count; s++) {
        it->residual[s] = it->z[s] - it->product[s];
    }
    leave_out(e, it->residual);
}

static double energy_of(const equations *e, const double *x, double *divided, double *work) {
    if (e->layout->pooled) {
        kg_pooled_divide(e->layout->pooled, x, divided, work);
    } else {
        kg_sparse_divide(&e->layout->preconditioner, x, divided);
    }
    leave_out(e, divided);
    return kg_dot(e->layout->sites.count, x, divided);
}

static void judge(const equations *e, iteration *it) {
    const size_t n = e->layout->sites.count;
    double size = 0;
    double peak = 0;
    for (size_t s = 0; s < n; s++) {
        const double scaled = it->residual[s] * e->sharpness[s] / SIZE_TOLERANCE;
        const double own = fabs(it->residual[s]) * e->own_sharpness[s] / PEAK_TOLERANCE;
        size += scaled * scaled;
        peak = own > peak ? own : peak;
    }
    const bool solved = it->energy == 0;
    it->left = solved ? 0 : it->energy / (ENERGY_TOLERANCE * it->z_energy) + size / it->z_size;
    it->peak = solved ? 0 : peak * peak * (double)n / it->z_size;
    if (it->left <= it->goal && it->last_step == SIZE_MAX) {
        it->last_step = kg_min(2 * it->steps + EXTRA_STEPS, e->most_steps - 1);
    }
}

static bool is_done(const iteration *it) {
    return it->left <= it->goal && (it->peak <= 1 || it->steps >= it->last_step);
}

static void start(const equations *e, iteration *it) {
    const kg_layout *layout = e->layout;
    const double variance = layout->covariance->traits.variance + layout->nugget;
    for (size_t s = 0; s < layout->sites.count; s++) {
        it->z_size += it->z[s] * (it->z[s] / (variance + layout->sites.noise[s]));
    }
    it->z_energy = energy_of(e, it->z, it->direction, it->work);
    it->last_step = SIZE_MAX;
    take_residual(e, it);
    it->energy = energy_of(e, it->residual, it->direction, it->work);
    judge(e, it);
}

static void step(const equations *e, iteration *it) {
    const size_t n = e->layout->sites.count;
    apply(e, it->direction, it);
    const double length = it->energy / kg_dot(n, it->direction, it->product);
    for (size_t s = 0; s < n; s++) {
        it->solved[s] += length * it->direction[s];
        it->residual[s] -= length * it->product[s];
    }
    const double energy = energy_of(e, it->residual, it->product, it->work);
    const double kept = energy / it->energy;
    for (size_t s = 0; s < n; s++) {
        it->direction[s] = it->product[s] + kept * it->direction[s];
    }
    it->energy = energy;
    it->steps++;
    judge(e, it);
}

static bool sums_directly(const equations *e) { return e->direct && !e->layout->table; }

/* Direct sums share the kernel's entries among columns: here among the directions of those that go
 * on, or else among all the solutions. */
static krigo_status sum_directly(krigo_context *context, const equations *e, const iteration *its,
                                 size_t count, bool directions) {
    const double *x[DIRECT_COLUMNS];
    double *y[DIRECT_COLUMNS];
    size_t taken = 0;
    for (size_t c = 0; sums_directly(e) && c < count; c++) {
        x[taken] = directions ? its[c].direction : its[c].solved;
        y[taken] = its[c].values;
        taken += !directions || !is_done(&its[c]);
    }
    return taken ? kg_direct_multiply(context, e->layout->covariance, e->direct, taken, x, y)
                 : KRIGO_OK;
}

/* Takes `count` columns to the end, one to a thread. */
static krigo_status iterate(krigo_context *context, const equations *e, iteration *its,
                            size_t count) {
    for (size_t c = 0; c < count; c++) {
        leave_out(e, its[c].solved);
    }
    KG_TRY(sum_directly(context, e, its, count, false));
#pragma omp parallel for num_threads((int)kg_min(count, kg_threads(context)))
    for (size_t c = 0; c < count; c++) {
        start(e, &its[c]);
    }
    double reached = 0;
    kg_weigh_loop(context, 0.8);
    for (size_t steps = 0;; steps++) {
        bool done = true;
        bool failed = steps == e->most_steps;
        double left = 0;
        for (size_t c = 0; c < count; c++) {
            done &= is_done(&its[c]);
            failed |= !isfinite(its[c].left);
            left = fmax(left, log(its[c].left / its[c].goal) / -log(ENERGY_TOLERANCE));
        }
        if (done) {
            break;
        }
        if (failed) {
            return KG_REFUSE(context, KRIGO_UNRELIABLE, NULL,
                             "The vecchia engine's iteration did not settle, because the field is "
                             "too smooth for so little noise. State a larger noise, choose a "
                             "rougher kernel, or use the exact or the hilbert engine.");
        }
        reached = fmax(reached, 1 - left);
        KG_TRY(kg_progress(context, "solving", reached));
        KG_TRY(sum_directly(context, e, its, count, true));
#pragma omp parallel for num_threads((int)kg_min(count, kg_threads(context)))
        for (size_t c = 0; c < count; c++) {
            if (!is_done(&its[c])) {
                step(e, &its[c]);
            }
        }
    }
    KG_TRY(sum_directly(context, e, its, count, false));
#pragma omp parallel for num_threads((int)kg_min(count, kg_threads(context)))
    for (size_t c = 0; c < count; c++) {
        take_residual(e, &its[c]);
    }
    return KRIGO_OK;
}

static krigo_status set_up(krigo_context *context, kg_arena *scratch, const kg_knot_field *field,
                           equations *e) {
    const kg_layout *layout = field->layout;
    const size_t d = layout->metric.axes;
    *e = (equations){.layout = layout,
                     .hidden = field->hidden,
                     .direct = field->direct.count ? &field->direct : NULL,
                     .noise = KG_NEW(scratch, double, layout->sites.count),
                     .sharpness = KG_NEW(scratch, double, layout->sites.count),
                     .own_sharpness = KG_NEW(scratch, double, layout->sites.count)};
    KG_TRY(kg_allocated(context, scratch));
    for (size_t s = 0; s < layout->sites.count; s++) {
        const double own = kg_record(&layout->ranked.records, s)[d];
        const double alike = layout->pooled_noise[s] > 0 ? own / layout->pooled_noise[s] : 1;
        e->sharpness[s] = sqrt(alike / layout->preconditioner.variances[s]);
        e->own_sharpness[s] = fmax(
            e->sharpness[s], fmin(1 / sqrt(layout->sites.noise[s]), e->sharpness[s] / LEAST_SD));
        e->noise[s] = kg_record(&layout->ranked.records, s)[d] -
                      (e->direct || has_summands(e)
                           ? 0
                           : kg_record(&layout->knots.records, layout->knot_of_site[s])[d]);
    }
    for (size_t p = 0; !e->direct && p < kg_max(layout->summand_count, 1); p++) {
        const kg_layout *own = layout->summand_count ? layout->summands[p] : layout;
        kg_pattern pattern;
        KG_TRY(kg_pattern_find(context, scratch, &own->knots, field->neighbors,
                               kg_unresolved_knots(own, field->neighbors), &pattern));
        KG_TRY(kg_pattern_regress(context, scratch, &pattern, own->covariance, &own->knots.records,
                                  &e->priors[p]));
    }
    return KRIGO_OK;
}

static size_t work_size(const kg_layout *layout) {
    size_t size = layout->table    ? kg_table_work(layout->table)
                  : layout->pooled ? kg_pooled_work(layout->pooled)
                                   : 0;
    for (size_t p = 0; p < layout->summand_count; p++) {
        size = kg_max(size, layout->summands[p]->knots.tree.count);
    }
    return size;
}

static krigo_status keep_parts(krigo_context *context, kg_arena *arena, const equations *e,
                               kg_knot_field *field) {
    for (size_t p = 0; has_summands(e) && p < e->layout->summand_count; p++) {
        const size_t knots = e->layout->summands[p]->knots.tree.count;
        const size_t width = field->z.width, count = width * kg_field_count(e->layout);
        double *values = KG_NEW(arena, double, (knots * count));
        KG_TRY(kg_allocated(context, arena));
        for (size_t c = 0; c < count; c++) {
            summand_of(e, p, c / width, field->solved + c % width * e->layout->sites.count,
                       values + c * knots);
        }
        field->parts[p] = values;
    }
    return KRIGO_OK;
}

/* With residuals r, zᵀα + αᵀr is ZᵀC⁻¹Z to second order. */
static void write_gram(const kg_knot_field *field, const double *residuals, double *gram) {
    const size_t n = field->layout->sites.count;
    const size_t width = field->z.width;
    memcpy(gram, field->scatter, width * width * sizeof *gram);
    kg_gemm(1, KG_TRANSPOSED, KG_AS_IS, width, width, n, 1, field->means, n, field->solved, n, 1,
            gram, width);
    kg_gemm(1, KG_TRANSPOSED, KG_AS_IS, width, width, n, 1, field->solved, n, residuals, n, 1, gram,
            width);
    kg_mirror_lower(width, gram, width);
}

/* The approximation's error falls as the neighbours grow, and the iteration's keeps in step. */
static double goal_for(const kg_knot_field *field, size_t column) {
    const double own = pow(fmin(1, KG_DEFAULT_NEIGHBORS / (double)field->neighbors), 2);
    const double reduction = field->direct.count ? DIRECT_REDUCTION : REDUCTION;
    return field->left ? fmin(own, fmax(field->left[column] / reduction, NEGLIGIBLE)) : own;
}

static krigo_status solve(krigo_context *context, kg_arena *arena, kg_arena *scratch,
                          size_t most_steps, kg_knot_field *field, double *gram) {
    const size_t n = field->layout->sites.count;
    const size_t knots = field->layout->knots.tree.count;
    const size_t width = field->z.width;
    equations e;
    KG_TRY(set_up(context, scratch, field, &e));
    e.most_steps = most_steps;
    const size_t team =
        kg_min(width, sums_directly(&e) ? DIRECT_COLUMNS : (size_t)kg_threads(context));
    double *solved = field->solved ? KG_COPY(arena, double, field->solved, n *width)
                                   : KG_NEW(arena, double, n *width);
    double *values = KG_NEW(arena, double, knots *width);
    double *left = KG_NEW(arena, double, width);
    double *residuals = KG_NEW(scratch, double, n *width);
    const size_t each = 2 * n + work_size(field->layout);
    double *work = KG_NEW(scratch, double, (each * team));
    iteration *its = KG_NEW(scratch, iteration, team);
    KG_TRY(kg_allocated(context, arena));
    KG_TRY(kg_allocated(context, scratch));
    for (size_t first = 0; first < width; first += team) {
        const size_t count = kg_min(team, width - first);
        for (size_t i = 0, c = first; i < count; i++, c++) {
            its[i] = (iteration){.z = field->means + c * n,
                                 .solved = solved + c * n,
                                 .values = values + c * knots,
                                 .residual = residuals + c * n,
                                 .direction = work + i * each,
                                 .product = work + i * each + n,
                                 .work = work + i * each + 2 * n,
                                 .goal = goal_for(field, c)};
        }
        KG_TRY(iterate(context, &e, its, count));
        for (size_t i = 0; i < count; i++) {
            left[first + i] = its[i].left;
        }
    }
    field->left = left;
    field->solved = solved;
    field->values = values;
    write_gram(field, residuals, gram);
    return keep_parts(context, arena, &e, field);
}

krigo_status kg_knot_field_solve(krigo_context *context, kg_arena *arena, size_t most_steps,
                                 kg_knot_field *field, double *gram) {
    field->neighbors = kg_min(field->neighbors, field->layout->knots.tree.count);
    kg_arena scratch = {0};
    const krigo_status status = solve(context, arena, &scratch, most_steps, field, gram);
    kg_arena_free(&scratch);
    return status;
}

krigo_status kg_knot_field_go_direct(krigo_context *context, kg_arena *arena,
                                     kg_knot_field *field) {
    return kg_records_as_points(context, arena, &field->layout->ranked.records,
                                field->layout->sites.count, &field->direct);
}

krigo_status kg_knot_field_new(krigo_context *context, kg_arena *arena, const kg_layout *layout,
                               const kg_columns *z, kg_knot_field *field, double *gram) {
    double *means = KG_NEW(arena, double, layout->sites.count * z->width);
    double *scatter = KG_NEW(arena, double, z->width * z->width);
    KG_TRY(kg_allocated(context, arena));
    kg_sites_pool(&layout->sites, z, means, scatter);
    *field = (kg_knot_field){.layout = layout,
                             .neighbors = layout->lead * layout->neighbors,
                             .z = *z,
                             .means = means,
                             .scatter = scatter};
    KG_TRY(layout->table ? kg_knot_field_go_direct(context, arena, field) : KRIGO_OK);
    return kg_knot_field_solve(context, arena, KG_MOST_STEPS, field, gram);
}
