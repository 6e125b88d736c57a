#include "posterior/latent/latent.h"

#include "audit/plausibility.h"
#include "base/text.h"
#include "posterior/discrepancy.h"

/* The misfit is taken on so many readings. */
enum { TESTED = 5000 };

/* Under Student's noise a reading's score counts as at most this, as it is set aside anyway. */
#define WILD_SCORE 3.0

/* The method matches two moments, so its error goes with the third. These factors were set against
 * long sampling (bench/sampling.py). */
#define MEAN_BY_SKEW 0.12
#define SD_BY_SKEW 0.1
#define LARGEST_SKEW 1.0 /* beyond it a reading stands alone, and its skew stays at its site */
#define WORST_BY_TYPICAL 3.5
#define WORST_BY_LEFT 5.0

/* Under a link an sd rests on the field's tail, the more so the wider that is: its worst error
 * doubles at this variance, and at most trebles. */
#define WIDE_FIELD 6.0

/* It warns where sds are typically this share off, or are that share too small at some reading. */
#define POOR_TYPICAL 0.3
#define POOR_SD 0.6

/* Of the field at the readings, each given its own reading in full. */
typedef struct {
    double leverages, variances;
    double skews, squares; /* sums of the skewness' size, and of its square */
    double shortfall;      /* the largest share by which an sd exceeds the pseudo-reading's */
    size_t shortest;       /* that reading */
} departures;

static departures departures_of(const kg_propagated *p) {
    departures d = {0};
    for (size_t i = 0; i < p->system.points.count; i++) {
        const double v = pow(p->cavities[i].sd, 2);
        const double field = fmax(v - kg_gaussian_noise(&p->latent, i), 0);
        const double leverage = field / (v + p->pseudo.variances[i]);
        const double kept =
            fmax(1 - field * p->evidence[i].bend, 1e-4); /* of the field's variance */
        const double skew = fmin(fabs(p->evidence[i].twist) * pow(field / kept, 1.5), LARGEST_SKEW);
        const double shortfall = sqrt(kept / fmax(1 - leverage, 1e-4)) - 1;
        d.variances += field * kept;
        d.leverages += leverage, d.skews += skew, d.squares += skew * skew;
        d.shortest = shortfall > d.shortfall ? i : d.shortest;
        d.shortfall = fmax(d.shortfall, shortfall);
    }
    return d;
}

/* Skews add where many weak readings hold the field from one side, so they are taken for each unit
 * of leverage. */
kg_discrepancy kg_note_method_error(krigo_context *context, const kg_problem *problem,
                                    const kg_propagated *p) {
    const departures d = departures_of(p);
    const double units = fmax(d.leverages, 1), skew = d.skews / units;
    const kg_errors own = {MEAN_BY_SKEW * skew * sqrt(d.squares / units),
                           SD_BY_SKEW * skew * (1 + skew / 2)};
    const double wide = d.variances / (double)p->system.points.count / WIDE_FIELD;
    const double worst_sd =
        WORST_BY_TYPICAL * own.sd * (p->latent.response->link ? fmin(1 + wide, 3) : 1);
    const kg_discrepancy error = {
        .typical = {hypot(own.mean, p->left), hypot(own.sd, p->left / 2)},
        .worst = {hypot(WORST_BY_TYPICAL * own.mean, WORST_BY_LEFT * p->left),
                  hypot(worst_sd, WORST_BY_LEFT * p->left / 2) + d.shortfall}};
    kg_note(
        context, "propagation_settled",
        "Expectation propagation put Gaussian readings in the place of these. That moves a mean "
        "by about %.2g of its sd and an sd by %.2g%%, and at worst by %.2g and %.0f%%.",
        error.typical.mean, 100 * error.typical.sd, error.worst.mean, ceil(100 * error.worst.sd));
    if (d.shortfall > POOR_SD && p->latent.response->owns_noise) {
        kg_note(
            context, "reading_in_doubt",
            "The reading on %s is about as likely to be wild as true, and the sd near it is too "
            "small. Check it, or take another reading there.",
            kg_row_name(problem->lines, problem->origin[d.shortest]).text);
    }
    if (error.typical.sd > POOR_TYPICAL) {
        kg_note(context, "propagation_poor",
                "The sds are inaccurate: so many readings bound the field from one side only that "
                "it is "
                "far from normal. Allow a noise, or a smaller variance.");
    }
    return error;
}

/* The scores of neighbours are correlated, which about doubles the variance of their sum. */
void kg_note_latent_misfit(krigo_context *context, const kg_propagated *p, bool fitted) {
    const size_t n = p->system.points.count, count = kg_min(n, TESTED);
    double sum = 0;
    for (size_t k = 0; k < count; k++) {
        const size_t i = k * n / count;
        const kg_law law = kg_law_of(&p->latent, i);
        const kg_datum *datum = &p->latent.data[i];
        sum += pow(kg_normal_score(&law, datum->low, datum->high, p->cavities[i]), 2);
    }
    const size_t freedom = (count + 1) / 2;
    kg_audit_plausibility(context, sum * (double)freedom / (double)count, freedom, fitted);
}

void kg_as_normal_scores(krigo_context *context, const kg_propagated *p, bool as_gaussian,
                         const kg_residuals *residuals) {
    const size_t n = p->latent.data ? residuals->count : 0;
#pragma omp parallel for num_threads(kg_threads_for(context, n))
    for (size_t i = 0; i < n; i++) {
        const kg_datum *datum = &p->latent.data[i];
        if (p->pseudo.variances[i] == 0 || isnan(residuals->errors[i])) {
            continue;
        }
        kg_law law = kg_law_of(&p->latent, i);
        const double total = residuals->sds[i] * residuals->sds[i];
        kg_mean_sd g = {p->pseudo.values[i] - residuals->errors[i] + datum->known_mean,
                        sqrt(fmax(total - p->pseudo.variances[i], 16 * KG_UNIT * total))};
        const double sd = residuals->sds[i] = hypot(g.sd, law.scale);
        if (!law.response->link && (as_gaussian || law.scale == 0)) {
            const kg_evidence e = kg_normal_response.evidence(&law, datum->low, datum->high,
                                                              (kg_mean_sd){g.mean, sd});
            const double mean = e.slope * sd;
            residuals->errors[i] =
                copysign(sd * sqrt(mean * mean + fmax(1 - e.bend * sd * sd, 0)), mean);
        } else {
            const double most = law.scale > 0 ? WILD_SCORE : INFINITY;
            const double score = kg_normal_score(&law, datum->low, datum->high, g);
            residuals->errors[i] = sd * fmin(fmax(score, -most), most);
        }
    }
}
