#include "engine/hilbert/spectrum.h"

#include <math.h>

const char *kg_spectrum_objection(const kg_kernel *kernel) {
    if (kernel->dimensions > KG_AXES) {
        return kernel->geometry == KRIGO_SPHERE ? "the sphere has a further coordinate"
                                                : "there are more than three coordinates";
    }
    if (!kg_kernel_sees_all(kernel)) {
        return "a term sees only some of the coordinates";
    }
    for (size_t t = 0; t < kernel->term_count; t++) {
        const kg_term *term = &kernel->terms[t];
        if (term->family == KG_NUGGET) {
            return "no smooth basis can hold a nugget";
        }
        if (!term->starts_product || term->family > KG_GAUSSIAN) {
            return "the kernel is not a sum of Matérn and gaussian terms";
        }
    }
    return NULL;
}

static double smoothness(const kg_kernel *kernel, const kg_term *term) {
    switch (term->family) {
    case KG_EXPONENTIAL:
        return 0.5;
    case KG_MATERN32:
        return 1.5;
    case KG_MATERN52:
        return 2.5;
    case KG_MATERN:
        return kernel->parameters[term->nu].value;
    default:
        return INFINITY;
    }
}

static double length3(double a, double b, double c) { return hypot(hypot(a, b), c); }

/* Columns are scaled first, so that lengths near 1e±150 overflow no determinant. */
static void set_metric(kg_band *band, size_t d, const double *a) {
    double(*u)[KG_AXES] = band->unit;
    for (size_t j = 0; j < KG_AXES; j++) {
        for (size_t i = 0; i < KG_AXES; i++) {
            u[i][j] = i < d && j < d ? a[i * d + j] : (double)(i == j);
        }
        band->sharpness[j] = length3(u[0][j], u[1][j], u[2][j]);
        for (size_t i = 0; i < KG_AXES; i++) {
            u[i][j] /= band->sharpness[j];
        }
    }
    double(*v)[KG_AXES] = band->invert;
    for (size_t i = 0; i < KG_AXES; i++) { /* cofactors */
        for (size_t j = 0; j < KG_AXES; j++) {
            v[i][j] = u[(i + 1) % 3][(j + 1) % 3] * u[(i + 2) % 3][(j + 2) % 3] -
                      u[(i + 1) % 3][(j + 2) % 3] * u[(i + 2) % 3][(j + 1) % 3];
        }
    }
    const double determinant = u[0][0] * v[0][0] + u[0][1] * v[0][1] + u[0][2] * v[0][2];
    band->skew = fabs(determinant);
    for (size_t j = 0; j < KG_AXES; j++) {
        for (size_t i = 0; i < KG_AXES; i++) {
            v[i][j] /= determinant;
        }
        band->span[j] = length3(v[0][j], v[1][j], v[2][j]) / band->sharpness[j];
    }
}

void kg_spectrum_of(const kg_kernel *kernel, kg_spectrum *spectrum) {
    const double half = 0.5 * (double)kernel->dimensions;
    spectrum->dimensions = kernel->dimensions;
    spectrum->count = kernel->term_count;
    for (size_t t = 0; t < kernel->term_count; t++) {
        kg_band *band = &spectrum->bands[t];
        const double nu = band->nu = smoothness(kernel, &kernel->terms[t]);
        band->variance = kernel->parameters[kernel->terms[t].variance].value;
        band->peak =
            pow(2 * M_PI, half) * (isinf(nu) ? 1 : tgamma(nu + half) / tgamma(nu) / pow(nu, half));
        double a[KG_AXES * KG_AXES];
        kg_term_metric(kernel, t, a);
        set_metric(band, kernel->dimensions, a);
    }
}

double kg_band_radius(const kg_band *band, const double *omega) {
    double square = 0;
    for (size_t i = 0; i < KG_AXES; i++) {
        double sum = 0;
        for (size_t j = 0; j < KG_AXES; j++) {
            sum += band->invert[i][j] * (omega[j] / band->sharpness[j]);
        }
        square += sum * sum;
    }
    return sqrt(square);
}

/* S(ω) for variance 1 and A = I, scaled so that k(lag) = (2π)⁻ᵈ ∫ S(ω) cos(ω·lag) dω. */
static double density(const kg_band *band, size_t dimensions, double radius) {
    const double decay = 0.5 * radius * radius;
    const double power = band->nu + 0.5 * (double)dimensions;
    return band->peak * exp(isinf(band->nu) ? -decay : -power * log1p(decay / band->nu));
}

/* The volume of a box, in units of the band's lengths. */
static double volume(const kg_band *band, size_t dimensions, const double *sides) {
    double product = band->skew;
    for (size_t a = 0; a < dimensions; a++) {
        product *= sides[a] * band->sharpness[a];
    }
    return product;
}

double kg_spectrum_weight(const kg_spectrum *spectrum, const double *periods, const double *omega) {
    const size_t d = spectrum->dimensions;
    double sum = 0;
    for (size_t t = 0; t < spectrum->count; t++) {
        const kg_band *band = &spectrum->bands[t];
        sum += band->variance *
               (density(band, d, kg_band_radius(band, omega)) / volume(band, d, periods));
    }
    return sum;
}

/* The spectrum in thin shells, whose radii grow by a constant factor up to about 2·10⁵. */
enum { SHELLS = 1000 };
static const double FIRST_RADIUS = 0.05;
static const double SHELL_WIDTH = 0.015;

static double shell_radius(size_t i) { return FIRST_RADIUS * exp(SHELL_WIDTH * (double)i); }

/* Evenly spread readings act as a Wiener filter: a frequency whose signal-to-noise ratio is s keeps
 * the share 1/(1 + s) of its variance, and the share s/(1 + s) goes into the mean. */
typedef struct {
    double variance[SHELLS];
    double density[SHELLS];
    double gain;       /* s over the density */
    double resolved;   /* the radius at which s falls to 1, or 1 */
    double unresolved; /* the posterior variance */
} filter;

static void filter_band(const kg_band *band, size_t d, const double *extent, size_t count,
                        double noise, filter *f) {
    const double surface[] = {2, 2 * M_PI, 4 * M_PI};
    for (size_t i = 0; i < SHELLS; i++) {
        const double radius = shell_radius(i);
        f->density[i] = density(band, d, radius);
        f->variance[i] = band->variance * f->density[i] * SHELL_WIDTH * surface[d - 1] *
                         pow(radius / (2 * M_PI), (double)d);
    }
    /* Scattered readings see what is unresolved as more noise, and cover one
     * resolved length more than their extent. Both follow from the answer, so iterate. */
    f->resolved = 1;
    f->unresolved = 0;
    for (int step = 0; step < 12; step++) {
        double sides[KG_AXES];
        for (size_t a = 0; a < d; a++) {
            sides[a] = extent[a] > 0 ? extent[a] + band->span[a] / f->resolved : band->span[a];
        }
        f->gain = (double)count / volume(band, d, sides) * band->variance / (noise + f->unresolved);
        f->unresolved = 0;
        size_t resolved = 0;
        for (size_t i = 0; i < SHELLS; i++) {
            f->unresolved += f->variance[i] / (1 + f->gain * f->density[i]);
            resolved += f->gain * f->density[i] > 1;
        }
        f->resolved = fmax(1, shell_radius(resolved));
    }
}

/* The radius beyond which frequencies add less than `in_mean` to the variance of the mean, and less
 * than `in_field` to that of the field. The second matters for readings in distant clusters, which
 * resolve far more than their average density says; without it no level would see them. */
static double cutoff(const filter *f, double in_mean, double in_field) {
    size_t i = SHELLS - 1;
    for (; i > 0; i--) {
        const double s = f->gain * f->density[i];
        in_mean -= f->variance[i] * s / (1 + s);
        in_field -= f->variance[i];
        if (in_mean < 0 || in_field < 0) {
            break;
        }
    }
    return shell_radius(i + 1);
}

/* In lengths. Every correlation here is near 0.05 at 3 lengths, and rough ones fall slowest from
 * there. A very smooth field that is finely resolved can be extrapolated further. */
static double reach(const kg_band *band, const filter *f, int level) {
    const double extrapolation = 0.3 * fmin(f->resolved, 8) / (1 + 10 / band->nu);
    return 2.8 + extrapolation + (0.3 + 0.55 / sqrt(band->nu)) * level;
}

kg_needs kg_spectrum_needs(const kg_spectrum *spectrum, const double *extent, size_t count,
                           double noise, int level) {
    const size_t d = spectrum->dimensions;
    const double error = 0.05 * pow(1.0 / 3, level); /* of the mean, in posterior sds */
    filter f;
    double unresolved = 0;
    for (size_t t = 0; t < spectrum->count; t++) {
        filter_band(&spectrum->bands[t], d, extent, count, noise, &f);
        unresolved += f.unresolved;
    }
    kg_needs needs = {0};
    for (size_t t = 0; t < spectrum->count; t++) {
        const kg_band *band = &spectrum->bands[t];
        filter_band(band, d, extent, count, noise, &f);
        needs.cutoff[t] = cutoff(&f, error * error * unresolved / (double)spectrum->count,
                                 0.2 * error * band->variance);
        for (size_t a = 0; a < d; a++) {
            needs.reach[a] = fmax(needs.reach[a], reach(band, &f, level) * band->span[a]);
        }
    }
    return needs;
}
