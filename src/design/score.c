#include "design/score.h"

#include "design/failures.h"

#include <math.h>
#include <string.h>

krigo_status kg_scorer_new(krigo_context *context, kg_arena *arena,
                           const kg_design_objective *objective, size_t patterns,
                           kg_scorer *scorer) {
    const size_t k = objective->size;
    const size_t p = objective->terms;
    *scorer = (kg_scorer){.objective = objective,
                          .patterns = patterns,
                          .gains = KG_NEW(arena, double, k),
                          .part_merits = KG_NEW(arena, double, objective->part_count),
                          .blocks = KG_NEW(arena, double, 4 * k * k),
                          .outcomes = KG_NEW(arena, double, patterns),
                          .failed = KG_NEW(arena, bool, k),
                          .sides = KG_NEW(arena, double, 2 * k * p),
                          .corners = KG_NEW(arena, double, 4 * p * p),
                          .information = kg_information_new(arena, p),
                          .steps = KG_NEW(arena, kg_outcomes, p ? 2 * (k + 1) : 0),
                          .finals = KG_NEW(arena, kg_outcomes, p ? patterns : 0)};
    return kg_allocated(context, arena);
}

/* Conditions the lower triangle of `a` beyond j on site j. */
static void eliminate(size_t k, size_t j, double *a) {
    const double *pivot = a + j * k;
    for (size_t c = j + 1; c < k; c++) {
        const double weight = pivot[c] / pivot[j];
        for (size_t i = c; i < k; i++) {
            a[i + c * k] -= weight * pivot[i];
        }
    }
}

/* The same step on G, a Gram matrix of vectors bᵢ, each of which loses wᵢ·bⱼ with wᵢ = Σᵢⱼ/Σⱼⱼ. */
static void eliminate_along(size_t k, size_t j, const double *sigma, double *g) {
    const double *s = sigma + j * k;
    const double *pivot = g + j * k;
    for (size_t c = j + 1; c < k; c++) {
        const double weight = s[c] / s[j];
        const double rest = (pivot[c] - weight * pivot[j]) / s[j];
        for (size_t i = c; i < k; i++) {
            g[i + c * k] -= weight * pivot[i] + rest * s[i];
        }
    }
}

/* Goes through the sites in order, conditioning on those that have not failed. A site's gain does
 * not depend on whether it fails itself, so that chance is applied exactly, by the caller. */
static double pass(kg_scorer *scorer, size_t k, double *sigma, double *other, double unit,
                   double weight) {
    const krigo_criterion criterion = scorer->objective->criterion;
    double merit = 0;
    for (size_t j = 0; j < k; j++) {
        const double left = sigma[j + j * k] > 0 ? sigma[j + j * k] : NAN;
        const double second = other[j + j * k];
        const double gain = criterion == KRIGO_ENTROPY         ? log(left) / 2 + KG_HALF_LOG_2_PI_E
                            : criterion == KRIGO_MEAN_VARIANCE ? second / left * unit
                                                               : log(left * second) / 2;
        scorer->gains[j] += weight * gain;
        merit += gain;
        if (j + 1 == k || scorer->failed[j]) {
            continue;
        }
        if (criterion == KRIGO_MUTUAL_INFORMATION) {
            eliminate(k, j, other);
        } else if (criterion == KRIGO_MEAN_VARIANCE) {
            eliminate_along(k, j, sigma, other);
        }
        eliminate(k, j, sigma);
    }
    return merit;
}

/* Both steps on the rows of the border beyond j, whose own row of U and then of J is `rows`. */
static void eliminate_border(size_t k, size_t p, size_t j, const double *sigma, const double *g,
                             double *sides, const double *rows) {
    const double *s = sigma + j * k;
    const double *pivot = g + j * k;
    for (size_t c = 0; c < p; c++) {
        const double weight = rows[c] / s[j];
        const double rest = (rows[p + c] - weight * pivot[j]) / s[j];
        for (size_t i = j + 1; i < k; i++) {
            sides[i + c * k] -= weight * s[i];
            sides[i + (p + c) * k] -= weight * pivot[i] + rest * s[i];
        }
    }
}

/* The one outcome in which sensors have removed so much, and left Q and H in `corners`. */
static kg_outcomes judge(kg_scorer *scorer, const kg_part *part, double removed,
                         const double *corners) {
    const kg_border *border = &part->border;
    double roundoff = 0;
    const double added = kg_border_variance(
        border, corners, corners + border->terms * border->terms, &scorer->information, &roundoff);
    const double merit = removed - added + (scorer->hopeful ? roundoff : 0);
    return isinf(added) && !isnan(removed)
               ? (kg_outcomes){0}
               : (kg_outcomes){1, part->unit * merit, part->unit * roundoff};
}

static void include(kg_outcomes *sum, double chance, kg_outcomes some) {
    sum->chance += chance * some.chance;
    sum->merit += chance * some.merit;
    sum->roundoff += chance * some.roundoff;
}

static double expected(kg_outcomes sum) {
    return sum.chance > 0 ? sum.merit / sum.chance : -INFINITY;
}

/* The same pass under a trend, where a gain may be infinite, so that it is the merits that are
 * averaged. Returns the outcomes in which the last site works and fails. */
static kg_outcomes pass_with_trend(kg_scorer *scorer, const kg_part *part, const size_t *sites,
                                   size_t k, double *sigma, double *g, double weight) {
    const double failure = scorer->objective->failure;
    const size_t p = part->border.terms;
    double *corners = scorer->corners;
    double *swept = scorer->corners + 2 * p * p;
    for (size_t side = 0; side < 2; side++) {
        kg_border_rows(&part->border, side, scorer->objective->n, sites, k,
                       scorer->sides + side * k * p);
        memcpy(corners + side * p * p, part->border.corners[side], p * p * sizeof *corners);
    }
    double removed = 0;
    kg_outcomes without =
        scorer->merits || k == 0 ? judge(scorer, part, 0, corners) : (kg_outcomes){0};
    kg_outcomes either = without;
    include(&scorer->steps[1], weight, either);
    for (size_t j = 0; j < k; j++) {
        const double left = sigma[j + j * k] > 0 ? sigma[j + j * k] : NAN;
        const double gain = g[j + j * k] / left;
        double rows[2 * KRIGO_MAX_TREND_TERMS];
        for (size_t c = 0; c < 2 * p; c++) {
            rows[c] = scorer->sides[j + c * k];
        }
        memcpy(swept, corners, 2 * p * p * sizeof *swept);
        kg_border_sweep(p, rows, rows + p, left, g[j + j * k], swept, swept + p * p);
        const bool last = j + 1 == k;
        if (scorer->merits || last) {
            const kg_outcomes with = judge(scorer, part, removed + gain, swept);
            without =
                scorer->merits || failure == 0 ? without : judge(scorer, part, removed, corners);
            either = (kg_outcomes){0};
            include(&either, failure, without);
            include(&either, 1 - failure, with);
            include(&scorer->steps[2 * j + 2], weight, without);
            include(&scorer->steps[2 * j + 3], weight, either);
            without = last || scorer->failed[j] ? without : with;
        }
        if (!last && !scorer->failed[j]) {
            removed += gain;
            memcpy(corners, swept, 2 * p * p * sizeof *corners);
            eliminate_border(k, p, j, sigma, g, scorer->sides, rows);
            eliminate_along(k, j, sigma, g);
            eliminate(k, j, sigma);
        }
    }
    return either;
}

/* Turns one model's sums into its merit and its share of the other results. Each pattern's outcome
 * is the linearisation of that ratio of sums, so that their spread gives its standard error. */
static double settle_trend(kg_scorer *scorer, size_t count, size_t patterns, double share) {
    const kg_outcomes *steps = scorer->steps;
    const kg_outcomes all = steps[2 * count + 1];
    const double merit = expected(all);
    for (size_t j = 0; scorer->merits && j <= count; j++) {
        scorer->merits[j] += share * expected(steps[2 * j + 1]);
        if (j > 0) {
            scorer->gains[j - 1] += share * (expected(steps[2 * j + 1]) - expected(steps[2 * j]));
        }
    }
    for (size_t index = 0; all.chance > 0 && index < patterns; index++) {
        const kg_outcomes *own = &scorer->finals[index];
        scorer->outcomes[index] +=
            share * (merit + (own->merit - merit * own->chance) / all.chance);
    }
    scorer->roundoff += all.chance > 0 ? share * all.roundoff / all.chance : 0;
    scorer->undetermined = fmax(scorer->undetermined, 1 - all.chance);
    return merit;
}

static double score_part(kg_scorer *scorer, const kg_part *part, const kg_failures *failures,
                         const size_t *sites, size_t count) {
    const kg_design_objective *objective = scorer->objective;
    const size_t area = count * count;
    const double alive = 1 - objective->failure;
    const double share = 1 / (double)objective->part_count;
    const double hope = scorer->hopeful ? 1 : 0;
    double *fresh = scorer->blocks;
    double *used = scorer->blocks + 2 * area;
    kg_gram_block(&part->sigma, sites, count, hope * kg_hopeful_shift(objective, part, count),
                  fresh, &scorer->work);
    if (kg_has_other(objective)) {
        kg_gram_block(&part->other, sites, count, hope * kg_gram_slack(&part->other, count),
                      fresh + area, &scorer->work);
    }
    if (objective->terms > 0) {
        memset(scorer->steps, 0, 2 * (count + 1) * sizeof *scorer->steps);
    }
    double merit = 0;
    for (size_t index = 0; index < failures->count; index++) {
        const double weight = kg_failures_pattern(failures, index, scorer->failed);
        memcpy(used, fresh, 2 * area * sizeof *used);
        if (objective->terms > 0) {
            scorer->finals[index] =
                pass_with_trend(scorer, part, sites, count, used, used + area, weight);
            continue;
        }
        const double outcome =
            alive * pass(scorer, count, used, used + area, part->unit, weight * alive * share);
        merit += weight * outcome;
        scorer->outcomes[index] += share * outcome;
    }
    scorer->work += (double)failures->count * kg_score_work(objective, count, scorer->merits);
    return objective->terms > 0 ? settle_trend(scorer, count, failures->count, share) : merit;
}

double kg_score_design(kg_scorer *scorer, const size_t *sites, size_t count) {
    const kg_design_objective *objective = scorer->objective;
    const kg_failures failures = kg_failures_new(objective->failure, count ? count - 1 : 0,
                                                 scorer->patterns, objective->seed);
    const double share = 1 / (double)objective->part_count;
    memset(scorer->gains, 0, count * sizeof *scorer->gains);
    memset(scorer->outcomes, 0, failures.count * sizeof *scorer->outcomes);
    if (scorer->merits) {
        memset(scorer->merits, 0, (count + 1) * sizeof *scorer->merits);
    }
    scorer->roundoff = scorer->undetermined = 0;
    double merit = 0;
    for (size_t m = 0; m < objective->part_count; m++) {
        scorer->part_merits[m] = score_part(scorer, &objective->parts[m], &failures, sites, count);
        merit += share * scorer->part_merits[m];
    }
    scorer->sampling_error =
        kg_failures_error(&failures, scorer->outcomes, merit, objective->parts[0].unit);
    return merit;
}
