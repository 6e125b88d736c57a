/* A learned covariance in double-double arithmetic. Points carry no features of that precision, so
 * the work goes to the few columns y, and a row x needs only its cᵢ(x):
 *
 *     K(x, y) = Σ vᵢ(x) cᵢ(x)·Cᵢ⁻¹G b(y) + Σ sᵢ(x) sᵢ(y) · [Rᵢ(x, y) − cᵢ(x)·Cᵢ⁻¹cᵢ(y)].
 *
 * At pilot site j, b is the j-th unit vector and every s is 0. */
#include "covariance/learned/extension.h"

#include "krigo/learn.h"

#define UNDERFLOWS 600 /* as an exponent, for a weight that no sum can show */

enum { TILE = 8, PARTS = KG_MAX_REFERENCES + 1 };

typedef struct {
    size_t site;    /* kg_pilot_site_at() */
    kg_dd v[PARTS]; /* 0 for the mean's part */
    kg_dd s[PARTS];
} place;

static kg_dd square_apart(const kg_points *a, size_t i, const kg_points *b, size_t j, double unit) {
    kg_dd sum = {0};
    for (size_t axis = 0; axis < a->dimensions; axis++) {
        const kg_dd step = kg_dd_div(
            kg_dd_sub(kg_coordinate(a, i, axis), kg_coordinate(b, j, axis)), kg_dd_of(unit));
        sum = kg_dd_add(sum, kg_dd_mul(step, step));
    }
    return sum;
}

static void weigh(const kg_extension *e, const kg_points *points, size_t point, place *p) {
    const size_t count = e->spec->reference_count;
    *p = (place){.site = kg_pilot_site_at(e->sites, points, point)};
    if (p->site < e->sites->count) {
        return;
    }
    kg_dd squares[PARTS] = {{0}};
    size_t nearest = 0;
    for (size_t i = 0; count > 1 && i < count; i++) {
        squares[i] =
            square_apart(points, point, e->sites, e->spec->references[i].site, e->spec->bandwidth);
        nearest = kg_dd_sub(squares[i], squares[nearest]).hi < 0 ? i : nearest;
    }
    kg_dd sum = {0};
    for (size_t i = 0; i < count; i++) {
        const kg_dd exponent = kg_dd_sub(squares[nearest], squares[i]);
        p->v[i] = exponent.hi > -UNDERFLOWS ? kg_dd_exp(exponent) : kg_dd_of(0);
        sum = kg_dd_add(sum, p->v[i]);
    }
    for (size_t i = 0; i < e->part_count; i++) {
        p->v[i] = kg_dd_div(p->v[i], sum);
        p->s[i] = i < count ? kg_dd_sqrt(p->v[i]) : kg_dd_of(1);
    }
}

static void factor_once(const kg_extension *e) {
    kg_lock_take(&e->extended_factors->lock);
    for (size_t i = 0; !e->extended_factors->done && i < e->part_count; i++) {
        const kg_wide l = e->parts[i].extended;
        kg_covariance_block(e->parts[i].kernel, e->sites, e->sites, l.hi, l.lo, l.ld);
        kg_wide_cholesky_extended(e->sites->count, l); /* which succeeded even in doubles */
    }
    e->extended_factors->done = true;
    kg_lock_release(&e->extended_factors->lock);
}

static void divide(const kg_extension *e, size_t part, size_t count, kg_wide x) {
    kg_wide_solve(1, KG_AS_IS, e->sites->count, count, e->parts[part].extended, x);
    kg_wide_solve(1, KG_TRANSPOSED, e->sites->count, count, e->parts[part].extended, x);
}

static void add_to(kg_wide a, size_t i, size_t j, kg_dd value) {
    kg_wide_set(a, i, j, kg_dd_add(kg_wide_get(a, i, j), value));
}

/* At most TILE columns, with n numbers each. */
typedef struct {
    kg_points points;
    place places[TILE];
    kg_wide g_b; /* G b */
    kg_wide u;   /* Cᵢ⁻¹G b */
    kg_wide w;   /* Cᵢ⁻¹cᵢ */
} tile;

static void find_weights(const kg_extension *e, size_t part, const tile *t) {
    kg_covariance_block(e->parts[part].kernel, e->sites, &t->points, t->w.hi, t->w.lo, t->w.ld);
    divide(e, part, t->points.count, t->w);
}

static kg_wide factor_row(const kg_extension *e, size_t site) {
    return kg_wide_of(e->spec->factor + site * e->spec->rank, NULL, e->spec->rank);
}

static void find_g_b(const kg_extension *e, const tile *t) {
    const size_t n = e->sites->count;
    const size_t count = t->points.count;
    const kg_wide b = t->g_b;
    const kg_wide g = t->u;
    kg_wide_clear(n, count, b);
    kg_wide_clear(n, count, g);
    for (size_t part = 0; part < e->spec->reference_count; part++) {
        find_weights(e, part, t);
        for (size_t k = 0; k < n * count; k++) {
            add_to(b, k % n, k / n,
                   kg_dd_mul(t->places[k / n].v[part], kg_wide_get(t->w, k % n, k / n)));
        }
    }
    for (size_t y = 0; y < count; y++) {
        for (size_t j = 0; j < n; j++) {
            const kg_dd weight = j == t->places[y].site ? kg_dd_of(1) : kg_wide_get(b, j, y);
            for (size_t r = 0; r < e->spec->rank; r++) {
                add_to(g, r, y, kg_dd_scale(weight, factor_row(e, j).hi[r]));
            }
        }
        for (size_t j = 0; j < n; j++) {
            kg_wide_set(t->g_b, j, y,
                        kg_wide_dot(e->spec->rank, factor_row(e, j), kg_wide_at(g, 0, y)));
        }
    }
}

static void add_part(const kg_extension *e, size_t part, const kg_points *rows, const tile *t,
                     kg_wide out) {
    const size_t n = e->sites->count;
    const kg_covariance *kernel = e->parts[part].kernel;
    find_weights(e, part, t);
    kg_wide_copy(n, t->points.count, t->g_b, t->u);
    divide(e, part, t->points.count, t->u);
    for (size_t x = 0; x < rows->count; x++) {
        place row;
        weigh(e, rows, x, &row);
        if (row.site < n) {
            for (size_t y = 0; y < t->points.count; y++) {
                kg_wide_set(out, x, y, kg_wide_get(t->g_b, row.site, y));
            }
            continue;
        }
        double high[KRIGO_MAX_PILOT_SITES + TILE];
        double low[KRIGO_MAX_PILOT_SITES + TILE];
        const kg_points own = kg_points_slice(rows, x, 1);
        const kg_wide c = {high, low, n};
        kg_covariance_block(kernel, e->sites, &own, high, low, n);
        kg_covariance_block(kernel, &t->points, &own, high + n, low + n, TILE);
        for (size_t y = 0; y < t->points.count; y++) {
            const kg_dd bracket =
                kg_dd_sub(kg_wide_get(c, n + y, 0), kg_wide_dot(n, c, kg_wide_at(t->w, 0, y)));
            add_to(out, x, y, kg_dd_mul(row.v[part], kg_wide_dot(n, c, kg_wide_at(t->u, 0, y))));
            add_to(out, x, y, kg_dd_mul(kg_dd_mul(row.s[part], t->places[y].s[part]), bracket));
        }
    }
}

void kg_learned_extended_block(const kg_extension *e, const kg_points *rows,
                               const kg_points *columns, kg_wide out) {
    const size_t n = e->sites->count;
    if (kg_all_pilot_sites(e, rows) && kg_all_pilot_sites(e, columns)) {
        for (size_t k = 0; k < rows->count * columns->count; k++) {
            const size_t x = k % rows->count, y = k / rows->count;
            kg_wide_set(out, x, y,
                        kg_wide_dot(e->spec->rank,
                                    kg_wide_of(rows->features + x * e->width, NULL, 1),
                                    kg_wide_of(columns->features + y * e->width, NULL, 1)));
        }
        return;
    }
    factor_once(e);
    kg_wide_clear(rows->count, columns->count, out);
    double memory[6][KRIGO_MAX_PILOT_SITES * TILE];
    tile t = {.g_b = {memory[0], memory[1], n},
              .u = {memory[2], memory[3], n},
              .w = {memory[4], memory[5], n}};
    for (size_t first = 0; first < columns->count; first += TILE) {
        t.points = kg_points_slice(columns, first, kg_min(TILE, columns->count - first));
        for (size_t y = 0; y < t.points.count; y++) {
            weigh(e, &t.points, y, &t.places[y]);
        }
        find_g_b(e, &t);
        for (size_t part = 0; part < e->part_count; part++) {
            add_part(e, part, rows, &t, kg_wide_at(out, 0, first));
        }
    }
}

/* A row's weights Cᵢ⁻¹cᵢ(x) are implied here, with the same backward error as a column's. So the
 * bound has the terms of that in doubles, with η for what one solve and the products after it lose.
 * There each term has at least eight roundings in its place. On the sphere the points' own error
 * also moves the exponents of the weights vᵢ. */
double kg_learned_extended_gain(const kg_extension *e, const kg_points *rows,
                                const kg_points *columns) {
    const size_t n = e->sites->count;
    double eta =
        kg_gamma(KG_EXTENDED, 5 * n + 4 * e->part_count) + kg_dot_error(KG_EXTENDED, 2 * n);
    double kernels = 0;
    for (size_t i = 0; i < e->part_count; i++) {
        const kg_points *pairs[][2] = {
            {e->sites, e->sites}, {e->sites, rows}, {e->sites, columns}, {rows, columns}};
        for (size_t k = 0; k < KG_COUNT(pairs); k++) {
            kernels = fmax(kernels, kg_covariance_error(e->parts[i].kernel, pairs[k][0],
                                                        pairs[k][1], KG_EXTENDED));
        }
    }
    if (rows->low) {
        eta += 32 * KG_EARTH_RADIUS_KM * KG_EMBEDDING_ERROR / pow(e->spec->bandwidth, 2);
    }
    return (eta + kernels) / KG_UNIT;
}
