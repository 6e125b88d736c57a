/* How many neighbours the trials get, and how far from exact that leaves them. */
#include "analysis/validate/neighbours.h"

#include "base/sort.h"

#include <string.h>

enum { FEWEST = 32, REFERENCE = 512 };

/* The readings that are checked: a fair sample, and so many of each kind of suspect. */
enum { FAIR = 200, KINDS = 6, SUSPECTS = 24, SAMPLE = FAIR + KINDS * SUSPECTS };

/* Readings times neighbours cubed: about a minute on two cores. */
static const double most_work = 2e12;

/* For what the estimates below leave out, and the sample's own error. It is widened by the typical
 * size of the last doubling's step, in sds: with a Gaussian kernel and steps of half an sd, the
 * true worst error was 1.9 times the estimate with this margin alone. */
static const double reference_margin = 1.25;

/* What the reference still misses is the rest of a geometric series, whose ratio is that of the
 * last two doublings' steps. Steps that do not shrink are taken to shrink by this. */
static const double slowest_ratio = 0.9;

typedef struct {
    double mean[SAMPLE];
    double variance[SAMPLE];
} answers;

/* The first `fair` of the readings stand for all. */
typedef struct {
    size_t count, fair;
    size_t positions[SAMPLE];
    size_t reference;  /* neighbours */
    answers levels[3]; /* from those, from half and from a quarter of them */
    double leaks[SAMPLE];
    answers tried;
} sample;

/* Predicts the sample from entry `first` on. */
static krigo_status predict_sample(kg_nearby work, size_t neighbours, sample *s, size_t first,
                                   answers *out) {
    work.neighbours = neighbours;
    work.sample = s->positions + first;
    work.leaks = (double[SAMPLE]){0};
    work.out = (kg_moments){.mean = out->mean + first, .variance = out->variance + first};
    KG_TRY(kg_nearby_run(&work, "choosing the neighbours", s->count - first));
    if (out == s->levels) {
        memcpy(s->leaks + first, work.leaks, (s->count - first) * sizeof *s->leaks);
    }
    return KRIGO_OK;
}

static krigo_status predict_references(const kg_nearby *work, sample *s, size_t first) {
    for (size_t level = 0; level < KG_COUNT(s->levels); level++) {
        KG_TRY(predict_sample(*work, s->reference >> level, s, first, &s->levels[level]));
    }
    return KRIGO_OK;
}

static kg_errors difference(const answers *a, const answers *b, size_t i) {
    return (kg_errors){a->mean[i] - b->mean[i], sqrt(a->variance[i]) - sqrt(b->variance[i])};
}

static bool is_checked(const sample *s, size_t i) {
    return !isnan(s->leaks[i]) && s->levels[0].variance[i] > 0;
}

typedef struct {
    kg_errors remainder; /* what the reference misses, as a multiple of its last step */
    double margin;
} convergence;

/* Steps in the mean are uncorrelated and add in quadrature; those in the sd all go one way. */
static convergence convergence_of(const kg_nearby *work, const sample *s) {
    kg_errors steps[2] = {{0}};
    for (size_t i = 0; s->reference < work->tree.count && i < s->count; i++) {
        for (size_t level = 0; is_checked(s, i) && level < 2; level++) {
            const kg_errors step = difference(&s->levels[level], &s->levels[level + 1], i);
            steps[level].mean += step.mean * step.mean / s->levels[0].variance[i];
            steps[level].sd += step.sd * step.sd / s->levels[0].variance[i];
        }
    }
    const double most = slowest_ratio * slowest_ratio;
    const double mean = steps[0].mean > 0 ? fmin(steps[0].mean / steps[1].mean, most) : 0;
    const double sd = steps[0].sd > 0 ? fmin(sqrt(steps[0].sd / steps[1].sd), most) : 0;
    const double typical = fmin(sqrt(steps[0].mean / (double)s->count), 1);
    return (convergence){{sqrt(mean / (1 - mean)), sd / (1 - sd)},
                         reference_margin * (1 + typical)};
}

/* Over entries `first` to `end`. The reference also misses what leaks in through the trend. */
static kg_discrepancy measure_part(const kg_nearby *work, const sample *s, size_t first,
                                   size_t end) {
    const convergence c = convergence_of(work, s);
    kg_errors errors[SAMPLE];
    answers finer;
    size_t kept = 0;
    for (size_t i = first; i < end; i++) {
        if (is_checked(s, i)) {
            const kg_errors off = difference(&s->tried, &s->levels[0], i);
            const kg_errors step = difference(&s->levels[1], &s->levels[0], i);
            const double leak = s->leaks[i];
            const double sd = sqrt(s->levels[0].variance[i]);
            const double surplus = c.remainder.sd * fabs(step.sd); /* over the exact sd */
            finer.mean[kept] = s->levels[0].mean[i];
            finer.variance[kept] = pow(fmax(sd - surplus, sd / 2), 2);
            errors[kept++] =
                (kg_errors){c.margin * hypot(hypot(off.mean, c.remainder.mean * step.mean), leak),
                            c.margin * hypot(fabs(off.sd) + surplus, leak * leak / (2 * sd))};
        }
    }
    return kg_discrepancy_of(work->problem, kept, kept,
                             &(kg_moments){.mean = finer.mean, .variance = finer.variance}, errors);
}

/* Each suspect stands for itself alone, and the fair sample for the rest. */
static kg_discrepancy measure(const kg_nearby *work, const sample *s) {
    const kg_discrepancy suspects = measure_part(work, s, s->fair, s->count);
    return kg_discrepancy_pooled(measure_part(work, s, 0, s->fair), suspects,
                                 (double)suspects.checked / (double)work->v->trials.points.count);
}

/* Low for the readings with the least sds, the largest, the loneliest sites, and those that the
 * last doubling moved most: in the mean, in the mean by its sd, and in the sd. */
static double innocence(const kg_nearby *work, size_t kind, size_t reading) {
    const double sd = sqrt(work->out.variance[reading]);
    const double moved = fabs(work->out.mean[reading] - work->coarser.mean[reading]);
    const double narrowed = fabs(sd - sqrt(work->coarser.variance[reading]));
    const double rank = (double)work->rank[work->v->point_of[reading]];
    const double keys[KINDS] = {sd, -sd, rank, -moved, -moved / sd, -narrowed / sd};
    return sd > 0 && !isnan(keys[kind]) ? keys[kind] : INFINITY;
}

static krigo_status add_suspects(const kg_nearby *work, kg_arena *scratch, sample *s) {
    const kg_validation *v = work->v;
    const size_t n = v->trials.points.count;
    double *keys = KG_NEW(scratch, double, n);
    bool *taken = KG_NEW(scratch, bool, work->tree.count);
    KG_TRY(kg_allocated(v->context, scratch));
    for (size_t kind = 0; s->fair < n && kind < KINDS; kind++) {
        for (size_t position = 0; position < n; position++) {
            keys[position] = innocence(work, kind, v->trials.scored[position]);
        }
        const size_t *rising = kg_rising_order(scratch, keys, n);
        KG_TRY(kg_allocated(v->context, scratch));
        for (size_t k = 0, end = s->count + SUSPECTS; k < n && s->count < end; k++) {
            bool *point = &taken[v->point_of[v->trials.scored[rising[k]]]];
            s->positions[s->count] = rising[k];
            s->count += !*point;
            *point = true;
        }
    }
    return KRIGO_OK;
}

/* Predicts every reading, and measures the sample with the suspects that this shows. */
static krigo_status predict_all(const kg_nearby *work, sample *s, kg_discrepancy *left) {
    KG_TRY(kg_nearby_run(work, "validating", work->v->trials.count));
    kg_arena scratch = {0};
    const krigo_status status = add_suspects(work, &scratch, s);
    kg_arena_free(&scratch);
    KG_TRY(status);
    KG_TRY(predict_references(work, s, s->fair));
    KG_TRY(predict_sample(*work, work->neighbours, s, s->fair, &s->tried));
    *left = measure(work, s);
    return KRIGO_OK;
}

static double excess_of(kg_discrepancy left) {
    return kg_larger_error(kg_discrepancy_excess(left));
}

/* Doubles the neighbours until they are near enough, or cost too much. */
static krigo_status refine(kg_nearby *work, sample *s, kg_discrepancy *left) {
    const kg_validation *v = work->v;
    for (;; work->neighbours *= 2) {
        const bool last =
            v->options.neighbors || 4 * work->neighbours > s->reference ||
            (double)work->tree.count * pow(2 * (double)work->neighbours, 3) > most_work;
        s->count = s->fair;
        KG_TRY(predict_sample(*work, work->neighbours, s, 0, &s->tried));
        *left = measure(work, s);
        if (last && v->successor && excess_of(*left) > 1) {
            return KRIGO_OK;
        }
        if (last || excess_of(*left) <= 0.75) {
            KG_TRY(predict_all(work, s, left));
            if (last || excess_of(*left) <= 1) {
                return KRIGO_OK;
            }
        }
    }
}

static krigo_status predict(const kg_validation *v, kg_arena *arena, const kg_moments *out) {
    kg_nearby work = {.v = v, .problem = &v->posterior->problem, .out = *out};
    const size_t n = work.problem->system.points.count;
    const size_t stated = kg_min(v->options.neighbors, n);
    sample *s = KG_NEW(arena, sample, 1);
    KG_TRY(kg_allocated(v->context, arena));
    s->count = s->fair = kg_min(FAIR, v->trials.points.count);
    s->reference = kg_min(kg_max(REFERENCE, 2 * stated), n);
    for (size_t i = 0; i < s->fair; i++) {
        s->positions[i] = i * v->trials.points.count / s->fair;
    }
    KG_TRY(kg_nearby_prepare(arena, s->reference, &work));
    KG_TRY(predict_references(&work, s, 0));
    size_t unfair = 0;
    for (size_t i = 0; i < s->fair; i++) {
        unfair += isnan(s->leaks[i]) != 0;
    }
    if (20 * unfair > s->fair && !kg_can_refit(v, unfair * v->trials.count / s->fair)) {
        return KRIGO_OK; /* and the job is refused, without the wait */
    }
    kg_discrepancy left;
    work.neighbours = stated ? stated : kg_min(FEWEST, n);
    KG_TRY(refine(&work, s, &left));
    *v->tally = (kg_tally){0};
    kg_tally_discrepancy(v->tally, left, n);
    if (kg_pending_count(v) < v->trials.count) {
        kg_note(v->context, "validated_locally",
                "Each reading is predicted from %zu neighbours, about the trend that the %s engine "
                "found in all readings, and a sample was measured against %zu.",
                work.neighbours, krigo_engine_name(v->options.engine), s->reference);
        kg_note_discrepancy(v->context, v->tally, kg_approximation_cure(v));
    }
    return KRIGO_OK;
}

krigo_status kg_predict_locally(const kg_validation *v, const kg_moments *out) {
    kg_arena scratch = {0};
    const krigo_status status = predict(v, &scratch, out);
    kg_arena_free(&scratch);
    return status;
}
