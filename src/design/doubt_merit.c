/* The doubt is no quadratic form, so each gain is a sum over all targets. A draft keeps the
 * Cholesky columns of the last list of sites that it was asked about, and takes up where a new list
 * parts from that. So removing a site, or letting it fail, needs no downdate. */
#include "design/doubt.h"
#include "design/failures.h"
#include "design/merit.h"
#include "numeric/dense.h"

#include <string.h>

enum { TILE_ROWS = 256, TILE_COLUMNS = 32, PAIRS_WORTH_THREADS = 100000 };
enum { FEWEST_PATTERNS = 8, MOST_PATTERNS = 128, STEPS_A_FOLD = 32 };

/* In the search's operations: f once, and a multiply-add within a product of matrices. */
static const double curve_work = 10, product_work = 0.125;

/* For one greedy design: what is spent on patterns of failures, and the most that it may take. */
static const double pattern_work = 1e10, most_work = 2e12;

static krigo_status build(krigo_context *context, kg_arena *arena, const kg_network *network,
                          const kg_demand *demand, kg_design_objective *objective) {
    (void)demand;
    const size_t targets = network->count - network->focus;
    objective->n = network->candidates;
    objective->costs = network->costs;
    objective->part_count = network->model_count;
    objective->parts = KG_NEW(arena, kg_part, network->model_count);
    KG_TRY(kg_allocated(context, arena));
    for (size_t m = 0; m < network->model_count; m++) {
        kg_part *part = &objective->parts[m];
        kg_doubt *doubt = KG_NEW(arena, kg_doubt, 1);
        KG_TRY(kg_allocated(context, arena));
        const kg_field *field = &network->fields[m];
        KG_TRY(kg_doubt_new(context, arena, network, field, targets, &part->sigma, doubt));
        KG_TRY(kg_doubt_reach(context, doubt, field, network->focus, targets));
        for (size_t t = 0; t < targets; t++) {
            for (size_t j = 0; j < KG_CURVE_TERMS; j++) {
                doubt->curves[t].terms[j] *=
                    network->weights ? network->weights[t] : 1 / (double)targets;
            }
            part->base += kg_doubt_left(&doubt->curves[t], 1);
        }
        part->unit = part->base;
        part->doubt = doubt;
    }
    return KRIGO_OK;
}

static krigo_status narrow(krigo_context *context, kg_arena *arena,
                           const kg_design_objective *objective, const size_t *sites, size_t count,
                           kg_design_objective *narrowed) {
    *narrowed = *objective;
    narrowed->n = narrowed->size = count;
    narrowed->costs = NULL;
    narrowed->parts = KG_COPY(arena, kg_part, objective->parts, objective->part_count);
    KG_TRY(kg_allocated(context, arena));
    for (size_t m = 0; m < objective->part_count; m++) {
        kg_part *part = &narrowed->parts[m];
        const kg_doubt *whole = part->doubt;
        kg_doubt *own = KG_COPY(arena, kg_doubt, whole, 1);
        double *block = KG_NEW(arena, double, count *count);
        double *cross = KG_NEW(arena, double, count * whole->targets);
        KG_TRY(kg_allocated(context, arena));
        kg_doubt_block(whole, sites, count, 0, block, &(double){0});
        for (size_t t = 0; t < whole->targets; t++) {
            for (size_t i = 0; i < count; i++) {
                cross[i + t * count] = whole->cross[sites[i] + t * objective->n];
            }
        }
        own->sigma = &part->sigma;
        own->terms = 0;
        own->cross = cross;
        part->doubt = own;
        KG_TRY(kg_gram_of_matrix(context, arena, count, block, &part->sigma));
    }
    return KRIGO_OK;
}

/* One model, given the `held` sites: Σ loses WWᵀ, and b loses WHᵀ. */
typedef struct {
    const kg_doubt *doubt;
    size_t held;
    size_t *sites;
    double *w; /* n × held */
    double *h; /* targets × held */

    /* Where many are held, b less the first `folded` of those products; else NULL. */
    double *rest;
    size_t folded;
} elimination;

typedef struct {
    const kg_design_objective *objective;
    size_t patterns;
    size_t count;
    size_t *sites;
    elimination *models;
    size_t *working;
    bool *failed;
    double *row;
    /* Of each candidate's reading; 0 if only round-off is left of its variance. */
    double *precision;
    double *shares; /* r at each target */
} draft;

static krigo_status draft_new(krigo_context *context, kg_arena *arena,
                              const kg_design_objective *objective, void **out, size_t *patterns) {
    const size_t n = objective->n, k = objective->size;
    const size_t targets = objective->parts->doubt->targets;
    const bool failing = objective->failure > 0;
    const double rank = (double)(failing ? k / 2 : STEPS_A_FOLD);
    const double greedy = (double)(objective->part_count * k) * (double)n * (double)targets *
                          (curve_work + product_work * rank);
    *patterns = (size_t)fmin(MOST_PATTERNS, fmax(FEWEST_PATTERNS, pattern_work / greedy));
    if (greedy * (failing ? (double)*patterns : 1) > most_work) {
        return KG_REFUSE(context, KRIGO_INVALID_INPUT, KG_DIMENSIONS,
                         "Choosing up to %zu sensors for a limit%s, among %zu candidates and for "
                         "%zu targets, would take too long. Place them in stages, or use fewer "
                         "targets.",
                         k, failing ? " under failures" : "", n, targets);
    }
    const bool folds = !failing && k > STEPS_A_FOLD;
    const double numbers = (double)((n + targets) * k) + (folds ? (double)n * (double)targets : 0);
    KG_TRY(kg_require_memory(context, sizeof(double) * numbers * (double)objective->part_count,
                             "The search", "Use fewer candidates or fewer sensors."));
    const draft made = {.objective = objective,
                        .patterns = *patterns,
                        .sites = KG_NEW(arena, size_t, k),
                        .models = KG_NEW(arena, elimination, objective->part_count),
                        .working = KG_NEW(arena, size_t, k),
                        .failed = KG_NEW(arena, bool, k),
                        .row = KG_NEW(arena, double, kg_max(k, KRIGO_MAX_TREND_TERMS)),
                        .precision = KG_NEW(arena, double, n),
                        .shares = KG_NEW(arena, double, targets)};
    for (size_t m = 0; made.models && m < objective->part_count; m++) {
        made.models[m] = (elimination){.doubt = objective->parts[m].doubt,
                                       .sites = KG_NEW(arena, size_t, k),
                                       .w = KG_NEW(arena, double, n *k),
                                       .h = KG_NEW(arena, double, targets *k),
                                       .rest = folds ? KG_NEW(arena, double, n *targets) : NULL};
    }
    *out = KG_COPY(arena, draft, &made, 1);
    return kg_allocated(context, arena);
}

static void clear(void *state) { ((draft *)state)->count = 0; }

static void add(void *state, size_t site, double *work) {
    draft *d = state;
    d->sites[d->count++] = site;
    *work += 1;
}

static void take_out(void *state, size_t slot, double *work) {
    draft *d = state;
    d->sites[slot] = d->sites[--d->count];
    *work += 1;
}

static double least_variance(const draft *d, const kg_doubt *doubt, size_t site) {
    return 4 * kg_gram_slack(doubt->sigma, d->objective->size) * doubt->sigma->scale[site];
}

static void copy_row(size_t rows, size_t columns, const double *a, size_t row, double *out) {
    for (size_t c = 0; c < columns; c++) {
        out[c] = a[row + c * rows];
    }
}

static void eliminate(const draft *d, elimination *e, size_t site, double *work) {
    const kg_doubt *doubt = e->doubt;
    const size_t n = d->objective->n, targets = doubt->targets, j = e->held++;
    double *w = memcpy(e->w + j * n, kg_gram_column(doubt->sigma, site, work), n * sizeof *w);
    double *h = e->h + j * targets;
    copy_row(n, doubt->terms, doubt->trend, site, d->row);
    kg_gemv(1, KG_AS_IS, n, doubt->terms, 1, doubt->trend, n, d->row, 1, w);
    copy_row(n, targets, doubt->cross, site, h);
    copy_row(n, j, e->w, site, d->row);
    kg_gemv(1, KG_AS_IS, n, j, -1, e->w, n, d->row, 1, w);
    kg_gemv(1, KG_AS_IS, targets, j, -1, e->h, targets, d->row, 1, h);
    const double shrink = w[site] > least_variance(d, doubt, site) ? 1 / sqrt(w[site]) : 0;
    for (size_t v = 0; v < n; v++) {
        w[v] *= shrink;
    }
    for (size_t t = 0; t < targets; t++) {
        h[t] *= shrink;
    }
    e->sites[j] = site;
    *work += (double)((n + targets) * (j + 4));
}

static void hold(const draft *d, elimination *e, size_t count, double *work) {
    const size_t n = d->objective->n, targets = e->doubt->targets;
    size_t same = 0;
    while (same < kg_min(count, e->held) && e->sites[same] == d->working[same]) {
        same++;
    }
    e->folded = same < e->folded ? 0 : e->folded;
    for (e->held = same; e->held < count;) {
        eliminate(d, e, d->working[e->held], work);
    }
    if (e->rest && count >= e->folded + STEPS_A_FOLD) {
        if (e->folded == 0) {
            memcpy(e->rest, e->doubt->cross, n * targets * sizeof *e->rest);
        }
        kg_gemm(e->doubt->sigma->threads, KG_AS_IS, KG_TRANSPOSED, n, targets, count - e->folded,
                -1, e->w + e->folded * n, n, e->h + e->folded * targets, targets, 1, e->rest, n);
        *work += product_work * (double)(n * targets * (count - e->folded));
        e->folded = count;
    }
}

/* Adds `sign` times the sum of each row's squares. */
static void add_squares(size_t rows, size_t columns, double sign, const double *a, double *sums) {
    for (size_t c = 0; c < columns; c++) {
        for (size_t i = 0; i < rows; i++) {
            sums[i] += sign * a[i + c * rows] * a[i + c * rows];
        }
    }
}

/* The candidates from `first` on, against all targets. */
static void add_tile_gains(const draft *d, const elimination *e, size_t first, double weight,
                           double *gains) {
    const size_t n = d->objective->n, targets = e->doubt->targets;
    const size_t rows = kg_min(TILE_ROWS, n - first);
    const double *cross = e->folded ? e->rest : e->doubt->cross;
    const double *precision = d->precision + first;
    double tile[TILE_ROWS * TILE_COLUMNS];
    double sums[TILE_ROWS] = {0};
    for (size_t from = 0; from < targets; from += TILE_COLUMNS) {
        const size_t columns = kg_min(TILE_COLUMNS, targets - from);
        for (size_t t = 0; t < columns; t++) {
            memcpy(tile + t * rows, cross + first + (from + t) * n, rows * sizeof *tile);
        }
        kg_gemm(1, KG_AS_IS, KG_TRANSPOSED, rows, columns, e->held - e->folded, -1,
                e->w + first + e->folded * n, n, e->h + from + e->folded * targets, targets, 1,
                tile, rows);
        for (size_t t = 0; t < columns; t++) {
            const kg_curve curve = e->doubt->curves[from + t];
            const double r = d->shares[from + t], now = kg_doubt_left(&curve, r);
            const double *b = tile + t * rows;
#pragma omp simd
            for (size_t v = 0; v < rows; v++) {
                sums[v] += now - kg_doubt_left(&curve, r - b[v] * b[v] * precision[v]);
            }
        }
    }
    for (size_t v = 0; v < rows; v++) {
        gains[first + v] += precision[v] > 0 ? weight * sums[v] : -INFINITY;
    }
}

static void add_gains(const draft *d, const elimination *e, double weight, double *gains,
                      double *work) {
    const kg_doubt *doubt = e->doubt;
    const size_t n = d->objective->n, targets = doubt->targets;
    double *variance = memcpy(d->precision, doubt->sigma->diagonal, n * sizeof *variance);
    add_squares(n, doubt->terms, 1, doubt->trend, variance);
    add_squares(n, e->held, -1, e->w, variance);
    for (size_t v = 0; v < n; v++) {
        d->precision[v] = variance[v] > least_variance(d, doubt, v) ? 1 / variance[v] : 0;
    }
    for (size_t t = 0; t < targets; t++) {
        d->shares[t] = 1;
    }
    add_squares(targets, e->held, -1, e->h, d->shares);
#pragma omp parallel for num_threads(doubt->sigma->threads) if (n * targets > PAIRS_WORTH_THREADS)
    for (size_t first = 0; first < n; first += TILE_ROWS) {
        add_tile_gains(d, e, first, weight, gains);
    }
    const double rank = (double)(e->held - e->folded);
    *work += (double)((n + 4) * targets) * (curve_work + product_work * rank) +
             (double)((n + targets) * e->held);
}

static void find_gains(void *state, size_t slot, double *gains, double *work) {
    const draft *d = state;
    const kg_design_objective *objective = d->objective;
    const size_t others = d->count - (slot < d->count);
    const kg_failures failures =
        kg_failures_new(objective->failure, others, d->patterns, objective->seed);
    const double share = (1 - objective->failure) / (double)objective->part_count;
    memset(gains, 0, objective->n * sizeof *gains);
    for (size_t index = 0; index < failures.count; index++) {
        const double weight = kg_failures_pattern(&failures, index, d->failed);
        size_t count = 0;
        for (size_t s = 0; s < others; s++) {
            d->working[count] = d->sites[s + (s >= slot)];
            count += !d->failed[s];
        }
        for (size_t m = 0; m < objective->part_count; m++) {
            hold(d, &d->models[m], count, work);
            add_gains(d, &d->models[m], weight * share, gains, work);
        }
    }
    for (size_t s = 0; s < d->count; s++) {
        gains[d->sites[s]] = s == slot ? gains[d->sites[s]] : -INFINITY;
    }
}

typedef struct {
    const kg_design_objective *objective;
    size_t patterns;
    bool hopeful;
    bool *failed;
    double *block, *root, *learnt, *shares;
} judge;

static krigo_status judge_new(krigo_context *context, kg_arena *arena,
                              const kg_design_objective *objective, size_t patterns, bool hopeful,
                              void **out) {
    const size_t k = objective->size, targets = objective->parts->doubt->targets;
    const judge made = {objective,
                        patterns,
                        hopeful,
                        KG_NEW(arena, bool, k),
                        KG_NEW(arena, double, k *k),
                        KG_NEW(arena, double, k *k),
                        KG_NEW(arena, double, targets *k),
                        KG_NEW(arena, double, targets)};
    *out = KG_COPY(arena, judge, &made, 1);
    return kg_allocated(context, arena);
}

static double score_work(const kg_design_objective *objective, size_t count) {
    const double k = (double)count;
    return (double)objective->parts->doubt->targets *
               (2 * curve_work + k * (4 + product_work * k)) +
           k * k * k + 500;
}

static double left_by(const judge *j, const kg_doubt *doubt, const size_t *sites, size_t count) {
    if (!kg_doubt_whiten(1, doubt, sites, count, j->failed, j->block, j->root, j->learnt)) {
        return NAN;
    }
    memset(j->shares, 0, doubt->targets * sizeof *j->shares);
    add_squares(doubt->targets, count, 1, j->learnt, j->shares);
    double sum = 0;
    for (size_t t = 0; t < doubt->targets; t++) {
        sum += kg_doubt_left(&doubt->curves[t], 1 - j->shares[t]);
    }
    return sum;
}

static kg_judgement score(void *state, const size_t *sites, size_t count, double *work) {
    const judge *j = state;
    const kg_design_objective *objective = j->objective;
    const kg_failures failures =
        kg_failures_new(objective->failure, count, j->patterns, objective->seed);
    double merit = 0;
    for (const kg_part *part = objective->parts; part < objective->parts + objective->part_count;
         part++) {
        const double shift = j->hopeful ? -kg_gram_slack(&part->sigma, count) : 0;
        kg_doubt_block(part->doubt, sites, count, shift, j->block, work);
        for (size_t index = 0; index < failures.count; index++) {
            const double weight = kg_failures_pattern(&failures, index, j->failed);
            merit += weight * (part->base - left_by(j, part->doubt, sites, count));
            *work += score_work(objective, count);
        }
    }
    merit /= (double)objective->part_count;
    return (kg_judgement){merit, merit};
}

const kg_merit kg_doubt_merit = {.build = build,
                                 .narrow = narrow,
                                 .draft = draft_new,
                                 .clear = clear,
                                 .add = add,
                                 .remove = take_out,
                                 .gains = find_gains,
                                 .judge = judge_new,
                                 .score = score,
                                 .score_work = score_work};
