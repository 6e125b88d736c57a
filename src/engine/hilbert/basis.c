#include "engine/hilbert/basis.h"

#include <stdint.h>

/* Entries of the doubled lattice, each of which costs two operations a reading. */
static const double MAX_TABLE = 1e6;

void kg_survey_extent(const kg_points *points, kg_basis_survey *survey) {
    double lowest[KG_AXES] = {0}, highest[KG_AXES] = {0};
    kg_points_extent(points, lowest, highest);
    for (size_t a = 0; a < KG_AXES; a++) {
        survey->centre[a] = 0.5 * (lowest[a] + highest[a]);
        survey->extent[a] = highest[a] - lowest[a];
    }
}

void kg_survey_system(const kg_system *system, int level, kg_basis_survey *survey) {
    const size_t n = system->points.count;
    kg_survey_extent(&system->points, survey);
    const double first = kg_noise_variance(&system->noise, 0);
    double precision = 0;
    for (size_t i = 0; i < n; i++) {
        precision += first / kg_noise_variance(&system->noise, i);
    }
    survey->noise = first * ((double)n / precision);
    kg_spectrum_of(system->covariance->kernel, &survey->spectrum);
    survey->needs = kg_spectrum_needs(&survey->spectrum, survey->extent, n, survey->noise, level);
}

static bool is_near(double a, double b) { return a <= 1.1 * b && b <= 1.1 * a; }

bool kg_surveys_agree(const kg_basis_survey *a, const kg_basis_survey *b) {
    bool agree = true;
    for (size_t i = 0; i < a->spectrum.dimensions; i++) {
        agree &= is_near(a->needs.reach[i], b->needs.reach[i]);
        for (size_t t = 0; t < a->spectrum.count; t++) { /* the tip of each ellipsoid's axis i */
            const kg_band *band = &a->spectrum.bands[t];
            double tip[KG_AXES];
            for (size_t j = 0; j < KG_AXES; j++) {
                tip[j] = a->needs.cutoff[t] * band->unit[i][j] * band->sharpness[j];
            }
            agree &= is_near(kg_band_radius(&b->spectrum.bands[t], tip), b->needs.cutoff[t]);
        }
    }
    return agree;
}

double kg_survey_overhang(const kg_basis_survey *survey, const kg_points *points, size_t i,
                          size_t axis) {
    return fabs(kg_axis(points, axis)[i] - survey->centre[axis]) - 0.5 * survey->extent[axis];
}

bool kg_survey_touches(const kg_basis_survey *survey, const double *margins,
                       const kg_points *points, size_t i) {
    for (size_t a = 0; a < points->dimensions; a++) {
        if (kg_survey_overhang(survey, points, i, a) > margins[a]) {
            return false;
        }
    }
    return true;
}

void kg_survey_margins(const kg_basis_survey *survey, const kg_points *probes, double *margins) {
    const double *reach = survey->needs.reach;
    for (size_t a = 0; a < KG_AXES; a++) {
        double overhang = 0;
        for (size_t i = 0; probes && a < probes->dimensions && i < probes->count; i++) {
            if (kg_survey_touches(survey, reach, probes, i)) {
                overhang = fmax(overhang, kg_survey_overhang(survey, probes, i, a));
            }
        }
        const double room = 0.2 * overhang + 0.03 * survey->extent[a] + 0.03 * reach[a];
        margins[a] = fmax(overhang, fmin(overhang + room, reach[a]));
    }
}

static bool is_needed(const kg_basis_survey *survey, const kg_lattice *lattice, size_t entry) {
    double omega[KG_AXES];
    kg_lattice_frequency(lattice, entry, omega);
    for (size_t t = 0; t < survey->spectrum.count; t++) {
        if (kg_band_radius(&survey->spectrum.bands[t], omega) <= survey->needs.cutoff[t]) {
            return true;
        }
    }
    return false;
}

kg_basis kg_basis_outline(const kg_basis_survey *survey, const double *margins) {
    kg_basis basis = {.lattice.period = {1, 1, 1}, .count = SIZE_MAX};
    double table = 1;
    for (size_t a = 0; a < survey->spectrum.dimensions; a++) {
        /* From any target within the margins, the readings' periodic images are out of reach. */
        const double period = survey->extent[a] + margins[a] + survey->needs.reach[a];
        double fastest = 0;
        for (size_t t = 0; t < survey->spectrum.count; t++) {
            fastest =
                fmax(fastest, survey->needs.cutoff[t] * survey->spectrum.bands[t].sharpness[a]);
        }
        const double half = floor(fastest * period / (2 * M_PI));
        table *= 4 * half + 1;
        if (!(table <= MAX_TABLE)) {
            return basis;
        }
        basis.lattice.half[a] = (size_t)half;
        basis.lattice.centre[a] = survey->centre[a];
        basis.lattice.period[a] = period;
        basis.margins[a] = margins[a];
    }
    basis.count = 0;
    for (size_t entry = 0; entry < kg_lattice_size(&basis.lattice); entry++) {
        basis.count += is_needed(survey, &basis.lattice, entry);
    }
    return basis;
}

krigo_status kg_basis_fill(krigo_context *context, kg_arena *arena, const kg_basis_survey *survey,
                           kg_basis *basis) {
    basis->entries = KG_NEW(arena, size_t, basis->count);
    basis->offsets = KG_NEW(arena, ptrdiff_t, basis->count);
    KG_TRY(kg_allocated(context, arena));
    for (size_t entry = 0, j = 0; j < basis->count; entry++) {
        if (is_needed(survey, &basis->lattice, entry)) {
            basis->entries[j] = entry;
            basis->offsets[j++] = kg_lattice_doubled_offset(&basis->lattice, entry);
        }
    }
    return KRIGO_OK;
}

void kg_basis_weights(const kg_basis *basis, const kg_kernel *kernel, double *weights) {
    kg_spectrum spectrum;
    kg_spectrum_of(kernel, &spectrum);
    for (size_t j = 0; j < basis->count; j++) {
        double omega[KG_AXES];
        kg_lattice_frequency(&basis->lattice, basis->entries[j], omega);
        weights[j] = kg_spectrum_weight(&spectrum, basis->lattice.period, omega);
    }
}

/* By Poisson's formula the weights of all frequencies sum to k(0) and its periodic images. */
double kg_basis_remainder(const kg_basis *basis, const kg_covariance *covariance,
                          const double *weights) {
    enum { REACH = 5, SIDE = 2 * REACH + 1, MOST = SIDE * SIDE * SIDE };
    const size_t d = covariance->kernel->dimensions;
    const size_t count = d == 1 ? SIDE : d == 2 ? SIDE * SIDE : MOST;
    double lags[KG_AXES * MOST], images[MOST];
    for (size_t i = 0; i < count; i++) {
        for (size_t a = 0, rest = i; a < d; a++, rest /= SIDE) {
            lags[a * count + i] = ((double)(rest % SIDE) - REACH) * basis->lattice.period[a];
        }
    }
    kg_covariance_at_lags(covariance, count, lags, count, images, NULL, 0);
    kg_dd sum = kg_dd_of(0);
    for (size_t i = 0; i < count; i++) {
        sum = kg_dd_add(sum, kg_dd_of(images[i]));
    }
    for (size_t j = 0; j < basis->count; j++) {
        sum = kg_dd_sub(sum, kg_dd_of(weights[j]));
    }
    return fmax(sum.hi, 0); /* a sum of positive weights, so below 0 only by round-off */
}
