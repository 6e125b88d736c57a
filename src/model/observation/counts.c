/* Poisson, negative binomial and binomial counts. In x = g + shift, each has the log-likelihood
 *
 *     a·x − b·log(1 + eˣ),   or for Poisson's   a·x − eˣ.
 *
 * A count is at most k just if x lies below a variable whose density is of the same form: the
 * logarithm of a gamma, or the log-odds of a beta. So one rule integrates for both. */
#include "model/observation/response.h"

#include "base/system.h"
#include "numeric/normal.h"

/* The rule covers what lies within this of the peak, in the logarithm: a normal's 6 sds. */
#define DROP 18.0

/* A log-likelihood then keeps four decimals. */
#define LARGEST_COUNT 1e10

/* That form at x = origin + u, times a normal in u with a mean of 0. */
typedef struct {
    double a, b; /* b is 0 for Poisson's */
    double origin, precision;
} integrand;

typedef struct {
    double value, slope, bend; /* the last two without the normal */
} height;

static height height_at(const integrand *f, double u) {
    const double x = f->origin + u, normal = f->precision * u * u / 2;
    if (f->b == 0) {
        const double rate = exp(x);
        return (height){f->a * x - rate - normal, f->a - rate, rate};
    }
    const double odds = exp(-fabs(x)), rarer = odds / (1 + odds);
    const double a = x > 0 ? f->a - f->b : f->a;
    return (height){a * x - f->b * log1p(odds) - normal, a + (x > 0 ? f->b : -f->b) * rarer,
                    f->b * rarer * (1 - rarer)};
}

/* With half a count added to each outcome. */
static kg_mean_sd own_peak(const integrand *f) {
    const double rest = f->b == 0 ? 1 : f->b - f->a + 0.5;
    return (kg_mean_sd){log((f->a + 0.5) / rest), sqrt(1 / (f->a + 0.5) + (f->b > 0) / rest)};
}

/* Newton's method within a bracket. Writes the integrand's width there. */
static double find_peak(const integrand *f, double *width) {
    const kg_mean_sd own = own_peak(f);
    double u = (own.mean - f->origin) / (1 + f->precision * own.sd * own.sd);
    u = f->b > 0 ? u : fmin(u, log1p(f->a + f->precision * fmax(f->origin, 0)) - f->origin);
    double low = -INFINITY, high = INFINITY, reach = 2;
    for (int step = 0; step < 200; step++, reach *= 1.5) {
        const height h = height_at(f, u);
        const double slope = h.slope - f->precision * u;
        *width = 1 / sqrt(h.bend + f->precision);
        if (!(fabs(slope) * *width > 0.01)) {
            break;
        }
        *(slope > 0 ? &low : &high) = u;
        u += fmin(fmax(slope * *width * *width, -reach), reach);
        u = u > low && u < high ? u : (low + high) / 2;
    }
    return u;
}

/* The peak, and either side of it the place where the integrand has dropped away. */
typedef struct {
    double ends[2], peak, top;
    bool near_normal;
} span;

static span span_of(const integrand *f) {
    double width = 1;
    span s = {.peak = find_peak(f, &width), .near_normal = width < 0.7};
    s.top = height_at(f, s.peak).value;
    for (int side = 0; side < 2; side++) {
        double near = 0, far = INFINITY, way = sqrt(2 * DROP) * width;
        for (int step = 0; step < 100; step++) {
            s.ends[side] = s.peak + (side ? way : -way);
            const double drop = s.top - height_at(f, s.ends[side]).value;
            if (drop > 0.85 * DROP && drop < 1.5 * DROP) {
                break;
            }
            *(drop < DROP ? &near : &far) = way;
            way = fmin((near + far) / 2, 1.5 * way);
            s.near_normal &= step == 0;
        }
    }
    return s;
}

static integrand form_of(const kg_law *law, double count, double g) {
    const double trials = law->exposure;
    return law->response == &kg_binomial_response ? (integrand){count, trials, g, 0}
           : law->response == &kg_negbin_response
               ? (integrand){count, count + law->shape, g + log(trials / law->shape), 0}
               : (integrand){count, 0, g + log(trials), 0};
}

static double log_factorial(double x) { return kg_log_gamma(x + 1); }

static double log_coefficient(const kg_law *law, const integrand *f) {
    const double whole = f->b - (law->response == &kg_negbin_response);
    return (f->b > 0 ? log_factorial(whole) - log_factorial(whole - f->a) : 0) -
           log_factorial(f->a);
}

/* From the moments of u. Where the count tells little, those barely differ from the normal's own,
 * and the moments of the log-likelihood's slope keep more digits. */
static kg_evidence evidence(const kg_law *law, double count, double same, kg_mean_sd g) {
    (void)same;
    const double v = fmax(g.sd * g.sd, 1e-16);
    integrand f = form_of(law, count, g.mean);
    f.precision = 1 / v;
    const span s = span_of(&f);
    const double joints[] = {s.ends[0], s.near_normal ? s.ends[1] : s.peak, s.ends[1]};
    double mass = 0, first = 0, second = 0, third = 0, slope = 0, bend = 0;
    for (int k = 0; k < (2 - s.near_normal) * KG_LEGENDRE_NODES; k++) {
        const double *panel = joints + k / KG_LEGENDRE_NODES;
        double weight = 0;
        const double u = kg_legendre_node(k % KG_LEGENDRE_NODES, panel[0], panel[1], &weight);
        const height h = height_at(&f, u);
        const double off = u - s.peak;
        weight *= exp(h.value - s.top);
        mass += weight, first += weight * off, second += weight * off * off;
        third += weight * off * off * off;
        slope += weight * h.slope, bend += weight * (h.bend - h.slope * h.slope);
    }
    first /= mass, second /= mass, third /= mass, slope /= mass;
    const double variance = second - first * first;
    const bool weak = variance > 0.99 * v;
    return (kg_evidence){s.top + log(mass / sqrt(2 * M_PI * v)) + log_coefficient(law, &f),
                         weak ? slope : (s.peak + first) / v,
                         weak ? bend / mass + slope * slope : (v - variance) / (v * v),
                         (third - first * (3 * variance + first * first)) / (v * v * v)};
}

/* The panels meet at the peak, and either side of the normal's step. */
static double tail(const kg_law *law, double value, kg_mean_sd g, double side) {
    const bool binomial = law->response == &kg_binomial_response;
    if (isnan(value + g.sd + law->exposure) || value < 0 || isinf(value) ||
        (binomial && value >= law->exposure)) {
        return isnan(value + g.sd + law->exposure) ? NAN : (double)((value < 0) == (side < 0));
    }
    integrand f = form_of(law, floor(value) + 1, g.mean);
    f.b += binomial;
    const span s = span_of(&f);
    const double from = fmin(fmax(-6 * g.sd, s.ends[0]), s.ends[1]);
    const double to = fmin(fmax(6 * g.sd, s.ends[0]), s.ends[1]);
    const double joints[] = {s.ends[0], fmin(from, s.peak), fmin(fmax(s.peak, from), to),
                             fmax(to, s.peak), s.ends[1]};
    double mass = 0, sum = 0;
    for (const double *panel = joints; panel < joints + 4; panel++) {
        for (int k = 0; panel[0] < panel[1] && k < KG_LEGENDRE_NODES; k++) {
            double weight = 0;
            const double u = kg_legendre_node(k, panel[0], panel[1], &weight);
            weight *= exp(height_at(&f, u).value - s.top);
            mass += weight;
            sum += weight * kg_normal_below(side * u / g.sd);
        }
    }
    return sum / mass;
}

static kg_mean_sd alone(const kg_law *law, double count) {
    const integrand f = form_of(law, count, 0);
    const kg_mean_sd own = own_peak(&f);
    return (kg_mean_sd){own.mean - f.origin, own.sd};
}

static const char *not_a_count(double value, double exposure) {
    (void)exposure;
    return value < 0 ? "and no count is negative. Correct it, or use the gaussian family"
           : value != floor(value)
               ? "and a count is a whole number. For a rate, give the count and its exposure"
           : value > LARGEST_COUNT ? "and counts are limited to 1e10. Use the gaussian family"
                                   : NULL;
}

static const char *not_among_trials(double value, double trials) {
    return value != floor(value) ? "and a count is a whole number. For a proportion, give the "
                                   "successes and their trials"
           : value > trials && trials == 1
               ? "and a presence is 0 or 1. For a number of successes, give the trials too"
           : value > trials ? "which is more than its trials. Correct one of the two"
                            : not_a_count(value, trials);
}

static double poisson_variance(const kg_law *law, kg_mean_sd rate) {
    return rate.mean / law->exposure;
}

static double negbin_variance(const kg_law *law, kg_mean_sd rate) {
    return poisson_variance(law, rate) + (rate.mean * rate.mean + rate.sd * rate.sd) / law->shape;
}

static double binomial_variance(const kg_law *law, kg_mean_sd p) {
    return fmax(p.mean * (1 - p.mean) - p.sd * p.sd, 0) / law->exposure;
}

const kg_response kg_poisson_response = {.name = "poisson",
                                         .link = &kg_lognormal_observation,
                                         .evidence = evidence,
                                         .tail = tail,
                                         .objection = not_a_count,
                                         .alone = alone,
                                         .counting_variance = poisson_variance};

const kg_response kg_negbin_response = {.name = "negbin",
                                        .link = &kg_lognormal_observation,
                                        .shape_name = "negbin.size",
                                        .least = 1e-3,
                                        .fitted = {0.01, 3, 1e4},
                                        .evidence = evidence,
                                        .tail = tail,
                                        .objection = not_a_count,
                                        .alone = alone,
                                        .counting_variance = negbin_variance};

const kg_response kg_binomial_response = {.name = "binomial",
                                          .link = &kg_logistic_observation,
                                          .evidence = evidence,
                                          .tail = tail,
                                          .objection = not_among_trials,
                                          .alone = alone,
                                          .counting_variance = binomial_variance};
