/* The body of each vector width. The file that includes this one first defines
 *     LANES, the type `vec` of that many doubles, LANE_NUMBERS (0, 1, … in braces),
 *     VEC_SINPI, VEC_COSPI, VEC_SQRT, VEC_MIN, and decays_of() as in simd_exp.h,
 * and then publishes `evaluate`. But for exp, every width does the same operations in the same
 * order. */
#include "numeric/simd.h"

#include <float.h>

#define INLINE static inline __attribute__((always_inline))

typedef int64_t mask __attribute__((vector_size(sizeof(vec))));

enum { VECTORS = KG_CHUNK / LANES };

INLINE vec all(double a) { return a - (vec){0}; }
INLINE vec only(mask where, vec a) { return (vec)(where & (mask)a); }
INLINE vec at_least(vec a, double least) { return -VEC_MIN(-a, all(-least)); }
INLINE vec within(vec a, double limit) { return at_least(VEC_MIN(a, all(limit)), -limit); }

/* Vector v of an array of `count` numbers, padded with zeros. A count of SIZE_MAX says that the
 * vector is whole. */
INLINE vec load(const double *array, size_t v, size_t count) {
    vec a = {0};
    if (__builtin_expect(count == SIZE_MAX || (v + 1) * LANES <= count, 1)) {
        memcpy(&a, array + v * LANES, sizeof a);
        return a;
    }
    const mask lane = LANE_NUMBERS;
    for (size_t i = v * LANES; i < count; i++) {
        a = (vec)((mask)a | (mask)only(lane == (int64_t)(i % LANES), all(array[i])));
    }
    return a;
}

INLINE void store(double *array, size_t v, size_t count, vec a) {
    if (__builtin_expect((v + 1) * LANES <= count, 1)) {
        memcpy(array + v * LANES, &a, sizeof a);
        return;
    }
    for (size_t lane = 0; lane < LANES; lane++) {
        if (v * LANES + lane < count) {
            array[v * LANES + lane] = a[lane];
        }
    }
}

INLINE size_t vectors_in(const kg_lags *lags) { return (lags->count + LANES - 1) / LANES; }

/* One axis of the lags, by value, so that a loop keeps it in registers. */
typedef struct {
    const double *x, *low;
    double origin, origin_low;
} axis_lags;

INLINE axis_lags along(const kg_lags *lags, size_t axis) {
    const size_t start = axis * lags->stride;
    return (axis_lags){lags->x + start, lags->low ? lags->low + start : NULL, lags->origin[axis],
                       lags->origin_low[axis]};
}

INLINE vec lag_within(axis_lags d, size_t v, size_t count) {
    const vec low = d.low ? load(d.low, v, count) : all(0);
    return (load(d.x, v, count) - d.origin) + (low - d.origin_low);
}

INLINE vec whole_lag(axis_lags d, size_t v) { return lag_within(d, v, SIZE_MAX); }

INLINE vec lag(const kg_lags *lags, size_t axis, size_t v) {
    return lag_within(along(lags, axis), v, lags->count);
}

/* The lag in periods, and the same less the nearest whole number. */
INLINE vec cycles(const kg_radial *radial, const kg_lags *lags, size_t axis, size_t v) {
    return within(lag(lags, radial->axes[axis], v) * radial->frequency, 0x1p51);
}

INLINE vec phase(vec turns) { return turns - ((turns + 0x1.8p52) - 0x1.8p52); }

/* The components along a turned term's own axes. */
typedef struct {
    vec z[3][VECTORS];
} components;

static void load_lags(const kg_lags *lags, size_t axis, vec *restrict out) {
    const axis_lags d = along(lags, axis);
    const size_t whole = lags->count / LANES;
    for (size_t v = 0; v < whole; v++) {
        out[v] = whole_lag(d, v);
    }
    if (whole < vectors_in(lags)) {
        out[whole] = lag(lags, axis, whole);
    }
}

/* Inlined with `count`, the number of turned axes, constant. */
INLINE void turn(const kg_radial *restrict radial, const kg_lags *lags, size_t count,
                 components *restrict own, vec *restrict q) {
    for (size_t a = 0; a < count; a++) {
        load_lags(lags, radial->axes[a], own->z[a]);
    }
    for (size_t v = 0, end = vectors_in(lags); v < end; v++) {
        const vec east = own->z[0][v], north = own->z[1][v], up = count > 2 ? own->z[2][v] : east;
        vec square = all(0);
        for (size_t a = 0; a < count; a++) {
            const double *f = radial->frame[a];
            const vec level = east * f[0] + north * f[1];
            const vec z = (count > 2 ? level + up * f[2] : level) * radial->scales[a];
            own->z[a][v] = z;
            square = a ? square + z * z : z * z;
        }
        q[v] = square;
    }
}

/* zₐ along an axis that is not turned. */
INLINE vec scaled(const kg_radial *radial, const kg_lags *lags, size_t axis, size_t v) {
    const vec d = radial->frequency != 0 ? (vec)VEC_SINPI(phase(cycles(radial, lags, axis, v)))
                                         : lag(lags, radial->axes[axis], v);
    return d * radial->scales[axis];
}

static void distances(const kg_radial *radial, const kg_lags *lags, components *own,
                      vec *restrict q) {
    const size_t plain = radial->frequency == 0 ? lags->count / LANES : 0;
    if (radial->turned == 2) {
        turn(radial, lags, 2, own, q);
    } else if (radial->turned) {
        turn(radial, lags, 3, own, q);
    }
    for (size_t axis = radial->turned; axis < radial->dimensions; axis++) {
        const double scale = radial->scales[axis];
        const axis_lags d = along(lags, radial->axes[axis]);
        for (size_t v = 0; v < plain; v++) {
            const vec z = whole_lag(d, v) * scale;
            q[v] = axis ? q[v] + z * z : z * z;
        }
        for (size_t v = plain; v < vectors_in(lags); v++) {
            const vec z = scaled(radial, lags, axis, v);
            q[v] = axis ? q[v] + z * z : z * z;
        }
    }
}

INLINE bool any(mask where) {
    int64_t found = 0;
    for (size_t lane = 0; lane < LANES; lane++) {
        found |= where[lane];
    }
    return found;
}

/* Few lags are zero on even their first axis, so that axis alone usually settles the chunk. */
static void spikes(const kg_radial *radial, const kg_lags *lags, double *restrict values) {
    const axis_lags d = along(lags, radial->axes[0]);
    const size_t whole = lags->count / LANES;
    mask hits = {0};
    for (size_t v = 0; v < whole; v++) {
        hits |= whole_lag(d, v) == 0;
    }
    const size_t settled = any(hits) ? 0 : whole;
    memset(values, 0, settled * sizeof(vec));
    for (size_t v = settled; v < vectors_in(lags); v++) {
        vec value = all(radial->height);
        for (size_t axis = 0; axis < radial->dimensions; axis++) {
            value = only(lag(lags, radial->axes[axis], v) == 0, value);
        }
        store(values, v, lags->count, value);
    }
}

static void look_up(const kg_radial *radial, kg_matern_part part, size_t count, const vec *q,
                    double *restrict out) {
    const double height = radial->height;
    const double ceiling = radial->table->ceiling;
    const kg_piece *pieces = (const kg_piece *)radial->table->pieces[part];
    for (size_t i = 0; i < count; i++) {
        const double square = ((const double *)q)[i];
        out[i] = height * (square >= KG_MATERN_FLOOR && square < ceiling
                               ? kg_piece_at(pieces[kg_piece_of(square)], square)
                               : kg_matern_at(radial->table, part, square));
    }
}

/* The s in a closed form's exp(−s), or for the spherical one r. */
INLINE vec argument(kg_profile profile, vec q) {
    switch (profile) {
    case KG_PROFILE_MATERN32:
        return VEC_MIN(VEC_SQRT(3 * q), all(KG_LAST_DECAY));
    case KG_PROFILE_MATERN52:
        return VEC_MIN(VEC_SQRT(5 * q), all(KG_LAST_DECAY));
    case KG_PROFILE_GAUSSIAN:
        return VEC_MIN(0.5 * q, all(KG_LAST_DECAY));
    case KG_PROFILE_SPHERICAL:
        return VEC_MIN(VEC_SQRT(q), all(1));
    default:
        return VEC_MIN(VEC_SQRT(q), all(KG_LAST_DECAY));
    }
}

/* Writes k, and unless `slope` is NULL, −r·∂k/∂r. Inlined with `profile` constant. */
INLINE void closed_form(kg_profile profile, double height, size_t count, const vec *q,
                        double *restrict values, vec *restrict slope) {
    const size_t vectors = (count + LANES - 1) / LANES;
    vec arguments[VECTORS + KG_IN_STEP], decays[VECTORS];
    for (size_t v = 0; v < KG_IN_STEP; v++) {
        arguments[v] = argument(profile, q[v < vectors ? v : 0]);
    }
    for (size_t first = 0; first < vectors; first += KG_IN_STEP) {
        for (size_t k = 0; k < KG_IN_STEP; k++) { /* the roots run ahead, beside the exponentials */
            const size_t v = first + KG_IN_STEP + k;
            arguments[v] = argument(profile, q[v < vectors ? v : 0]);
        }
        if (profile != KG_PROFILE_SPHERICAL) {
            decays_of(arguments + first, decays + first);
        }
    }
    for (size_t v = 0; v < vectors; v++) {
        const vec s = arguments[v];
        const vec decay =
            profile == KG_PROFILE_SPHERICAL ? 1 - s : only(s < KG_LAST_DECAY, decays[v]);
        vec value = decay;
        vec fall = s * decay;
        if (profile == KG_PROFILE_MATERN32) {
            value *= 1 + s;
            fall *= s;
        } else if (profile == KG_PROFILE_MATERN52) {
            value *= 1 + s * (1 + s * (1.0 / 3));
            fall *= s * (1 + s) * (1.0 / 3);
        } else if (profile == KG_PROFILE_GAUSSIAN) {
            fall *= 2;
        } else if (profile == KG_PROFILE_SPHERICAL) {
            value *= decay * (1 + 0.5 * s);
            fall *= 1.5 * (1 + s);
        }
        store(values, v, count, value * height);
        if (slope) {
            slope[v] = fall * height;
        }
    }
}

static void profile_of(const kg_radial *radial, size_t count, const vec *q, double *values,
                       vec *slope) {
    switch (radial->profile) {
    case KG_PROFILE_EXPONENTIAL:
        closed_form(KG_PROFILE_EXPONENTIAL, radial->height, count, q, values, slope);
        break;
    case KG_PROFILE_MATERN32:
        closed_form(KG_PROFILE_MATERN32, radial->height, count, q, values, slope);
        break;
    case KG_PROFILE_MATERN52:
        closed_form(KG_PROFILE_MATERN52, radial->height, count, q, values, slope);
        break;
    case KG_PROFILE_GAUSSIAN:
        closed_form(KG_PROFILE_GAUSSIAN, radial->height, count, q, values, slope);
        break;
    case KG_PROFILE_SPHERICAL:
        closed_form(KG_PROFILE_SPHERICAL, radial->height, count, q, values, slope);
        break;
    default:
        look_up(radial, KG_MATERN_VALUE, count, q, values);
        if (slope) {
            slope[(count - 1) / LANES] = all(0);
            look_up(radial, KG_MATERN_SLOPE, count, q, (double *)slope);
        }
    }
}

/* Keeps a component finite, so that far away a slope of 0 gives 0. */
INLINE vec finite_part(vec z) { return within(z, 1e100); }

/* For any parameter θ of the distance, ∂k/∂θ = slope·(−½·∂q/∂θ)/q. Inlined like turn(). */
INLINE void turned_slopes(const kg_radial *restrict radial, size_t count, size_t lags,
                          const components *own, const vec *q, const vec *slope,
                          const kg_slopes *out) {
    const size_t pairs = 2 * count - 3, vectors = (lags + LANES - 1) / LANES;
    vec squares[3][VECTORS], products[3][VECTORS]; /* of the components, over q */
    for (size_t v = 0; v < vectors; v++) {
        const vec inverse = 1 / at_least(q[v], DBL_MIN);
        vec z[3];
        for (size_t a = 0; a < count; a++) {
            z[a] = finite_part(own->z[a][v]);
            squares[a][v] = z[a] * inverse * z[a];
        }
        for (size_t pair = 0; pair < pairs; pair++) {
            products[pair][v] = z[pair ? 2 : 1] * inverse * z[pair / 2];
        }
    }
    double *const by_ratio = out->ratio;
    for (size_t v = 0; by_ratio && v < vectors; v++) {
        store(by_ratio, v, lags, slope[v] * squares[1][v]);
    }
    for (size_t a = 0; out->axes && a < count; a++) {
        double *const by_length = out->axes[a];
        const bool shared = a > 0 && by_length == out->axes[a - 1];
        for (size_t v = 0; by_length && v < vectors; v++) {
            squares[a][v] += shared ? squares[a - 1][v] : all(0);
            store(by_length, v, lags, slope[v] * squares[a][v]);
        }
    }
    for (size_t k = 0; k < 3; k++) {
        double *const by_angle = out->angles[k];
        double rates[3];
        for (size_t pair = 0; pair < pairs; pair++) {
            const double ratio = radial->scales[pair ? 2 : 1] / radial->scales[pair / 2];
            rates[pair] = (ratio - 1 / ratio) * radial->turns[k][pair];
        }
        for (size_t v = 0; by_angle && v < vectors; v++) {
            vec sum = products[0][v] * rates[0];
            for (size_t pair = 1; pair < pairs; pair++) {
                sum += products[pair][v] * rates[pair];
            }
            store(by_angle, v, lags, slope[v] * sum);
        }
    }
}

static void axis_slopes(const kg_radial *radial, const kg_lags *lags, const vec *q,
                        const vec *slope, const kg_slopes *out) {
    for (size_t v = 0; v < vectors_in(lags); v++) {
        const vec inverse = 1 / at_least(q[v], DBL_MIN);
        vec by_period = all(0);
        vec square = all(0);
        for (size_t axis = radial->turned; axis < radial->dimensions; axis++) {
            const vec z = finite_part(scaled(radial, lags, axis, v));
            if (out->axes && out->axes[axis]) {
                square =
                    axis > 0 && out->axes[axis] == out->axes[axis - 1] ? square + z * z : z * z;
                store(out->axes[axis], v, lags->count, slope[v] * (square * inverse));
            }
            if (out->period) {
                const vec turns = cycles(radial, lags, axis, v);
                by_period +=
                    z * finite_part(M_PI * turns * VEC_COSPI(phase(turns)) * radial->scales[axis]);
            }
        }
        if (out->period) {
            store(out->period, v, lags->count, slope[v] * (by_period * inverse));
        }
    }
}

static void differentiate(const kg_radial *radial, const kg_lags *lags, const components *own,
                          const vec *q, const vec *slope, const kg_slopes *out) {
    if (out->length) {
        memcpy(out->length, slope, lags->count * sizeof(double));
    }
    if (out->order) {
        look_up(radial, KG_MATERN_ORDER, lags->count, q, out->order);
    }
    if (radial->turned == 2) {
        turned_slopes(radial, 2, lags->count, own, q, slope, out);
    } else if (radial->turned) {
        turned_slopes(radial, 3, lags->count, own, q, slope, out);
    }
    if ((out->axes || out->period) && radial->dimensions > radial->turned) {
        axis_slopes(radial, lags, q, slope, out);
    }
}

static void evaluate(const kg_radial *radial, const kg_lags *lags, double *values,
                     const kg_slopes *slopes) {
    if (radial->profile == KG_PROFILE_SPIKE || lags->count == 0) {
        spikes(radial, lags, values);
        return;
    }
    vec q[VECTORS];
    vec slope[VECTORS];
    components own;
    distances(radial, lags, &own, q);
    profile_of(radial, lags->count, q, values, slopes ? slope : NULL);
    if (slopes) {
        differentiate(radial, lags, &own, q, slope, slopes);
    }
}
