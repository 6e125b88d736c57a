/* The learned covariance and mean against their definitions in ball arithmetic. */
#include "support/check.h"
#include "support/oracle.h"

#include "base/random.h"
#include "covariance/learned/learned.h"

#include <arb_mat.h>

enum { SITES = 9, PLACES = 14, BITS = 256 };

typedef struct {
    kg_learned_spec spec;
    double sites[2 * SITES], weights[SITES], factor[SITES * SITES];
    double places[2 * PLACES];
} example;

/* The places are two of the sites, one a hair from a site, one far away, and the rest at random. */
static void make_example(example *e, krigo_geometry geometry, size_t rank, uint64_t seed) {
    kg_random random = kg_random_new(seed, 0);
    for (size_t k = 0; k < KG_COUNT(e->sites); k++) {
        e->sites[k] = 40 + kg_random_uniform(&random);
    }
    for (size_t k = 0; k < KG_COUNT(e->places); k++) {
        e->places[k] = k < 6 ? e->sites[k] : 39.5 + 2 * kg_random_uniform(&random);
    }
    e->places[4] += 1e-9;
    e->places[6] = -120;
    for (size_t k = 0; k < KG_COUNT(e->factor); k++) {
        e->factor[k] = e->weights[k % SITES] = kg_random_normal(&random);
    }
    const bool plane = geometry == KRIGO_PLANE;
    e->spec = (kg_learned_spec){
        .geometry = geometry,
        .sites = {.count = SITES, .dimensions = 2, .coordinates = e->sites},
        .level = 3,
        .mean_kernel = "exponential(variance=0.5, length=40)",
        .weights = e->weights,
        .rank = rank,
        .factor = e->factor,
        .bandwidth = plane ? 0.5 : 50,
        .reference_count = 3,
        .references = {{0, plane ? "matern32(variance=2, length=1, ratio=0.5, azimuth=30)"
                                 : "matern32(variance=2, length=100)"},
                       {4, "exponential(variance=9, length=300)"},
                       {7, "exponential(variance=1, length=0.3)"}}};
}

static kg_kernel parsed(krigo_context *context, const example *e, const char *text) {
    kg_kernel kernel;
    assert_ok(context, kg_kernel_parse(context, text, e->spec.geometry, 2, &kernel));
    return kernel;
}

/* Needs `matrix` to have its shape. */
static void exact_block(arb_mat_t matrix, const kg_kernel *kernel, const double *rows,
                        const double *columns) {
    for (slong i = 0; i < arb_mat_nrows(matrix); i++) {
        for (slong j = 0; j < arb_mat_ncols(matrix); j++) {
            oracle_kernel(arb_mat_entry(matrix, i, j), kernel, rows + 2 * i, columns + 2 * j, BITS);
        }
    }
}

/* v[i·PLACES + p] is the weight of reference i at place p. */
static void exact_weights(krigo_context *context, const example *e, arb_ptr v) {
    kg_kernel gaussian = parsed(context, e, "gaussian(variance=1, length=1)");
    gaussian.parameters[gaussian.terms[0].length].value = e->spec.bandwidth;
    arb_t sum;
    arb_init(sum);
    for (size_t p = 0; p < PLACES; p++) {
        arb_zero(sum);
        for (size_t i = 0; i < e->spec.reference_count; i++) {
            arb_ptr weight = v + i * PLACES + p;
            oracle_kernel(weight, &gaussian, e->places + 2 * p,
                          e->sites + 2 * e->spec.references[i].site, BITS);
            arb_sqr(weight, weight, BITS);
            arb_add(sum, sum, weight, BITS);
        }
        for (size_t i = 0; i < e->spec.reference_count; i++) {
            arb_div(v + i * PLACES + p, v + i * PLACES + p, sum, BITS);
        }
    }
    arb_clear(sum);
}

/* Adds one kernel's bracket to `k`, and unless `v` is NULL its share to `b`. */
static void add_exact_part(const example *e, const kg_kernel *kernel, arb_srcptr v, arb_mat_t b,
                           arb_mat_t k) {
    arb_mat_t c, cross, solved, bracket;
    arb_t scale;
    arb_mat_init(c, SITES, SITES);
    arb_mat_init(cross, SITES, PLACES);
    arb_mat_init(solved, SITES, PLACES);
    arb_mat_init(bracket, PLACES, PLACES);
    arb_init(scale);
    exact_block(c, kernel, e->sites, e->sites);
    exact_block(cross, kernel, e->sites, e->places);
    exact_block(bracket, kernel, e->places, e->places);
    assert_true(arb_mat_solve(solved, c, cross, BITS));
    for (slong p = 0; p < PLACES; p++) {
        for (slong q = 0; q < PLACES; q++) {
            for (slong j = 0; j < SITES; j++) {
                arb_submul(arb_mat_entry(bracket, p, q), arb_mat_entry(cross, j, p),
                           arb_mat_entry(solved, j, q), BITS);
            }
            arb_one(scale);
            if (v) {
                arb_mul(scale, v + p, v + q, BITS);
                arb_sqrtpos(scale, scale, BITS);
            }
            arb_addmul(arb_mat_entry(k, p, q), scale, arb_mat_entry(bracket, p, q), BITS);
        }
        for (slong j = 0; v && j < SITES; j++) {
            arb_addmul(arb_mat_entry(b, j, p), v + p, arb_mat_entry(solved, j, p), BITS);
        }
    }
    arb_mat_clear(c);
    arb_mat_clear(cross);
    arb_mat_clear(solved);
    arb_mat_clear(bracket);
    arb_clear(scale);
}

static void exact_covariance(krigo_context *context, const example *e, arb_mat_t k) {
    const slong rank = (slong)e->spec.rank;
    arb_ptr v = _arb_vec_init(KG_MAX_REFERENCES * PLACES);
    arb_mat_t b, factor, g;
    arb_mat_init(b, SITES, PLACES);
    arb_mat_init(factor, rank, SITES);
    arb_mat_init(g, rank, PLACES);
    exact_weights(context, e, v);
    for (size_t i = 0; i < e->spec.reference_count; i++) {
        const kg_kernel kernel = parsed(context, e, e->spec.references[i].kernel);
        add_exact_part(e, &kernel, v + i * PLACES, b, k);
    }
    const kg_kernel mean_kernel = parsed(context, e, e->spec.mean_kernel);
    add_exact_part(e, &mean_kernel, NULL, b, k);
    for (slong i = 0; i < SITES * rank; i++) {
        arb_set_d(arb_mat_entry(factor, i % rank, i / rank), e->factor[i]);
    }
    arb_mat_mul(g, factor, b, BITS);
    for (slong i = 0; i < PLACES * PLACES; i++) {
        for (slong r = 0; r < rank; r++) {
            arb_addmul(arb_mat_entry(k, i / PLACES, i % PLACES), arb_mat_entry(g, r, i / PLACES),
                       arb_mat_entry(g, r, i % PLACES), BITS);
        }
    }
    arb_mat_clear(b);
    arb_mat_clear(factor);
    arb_mat_clear(g);
    _arb_vec_clear(v, KG_MAX_REFERENCES * PLACES);
}

static const kg_learned *build(krigo_context *context, kg_arena *arena, const example *e,
                               kg_points *points) {
    const kg_learned *learned = NULL;
    const krigo_sites places = {.count = PLACES, .dimensions = 2, .coordinates = e->places};
    assert_ok(context, kg_learned_new(context, arena, &e->spec, &learned));
    assert_ok(context, kg_covariance_locate(context, arena, kg_learned_covariance(learned), &places,
                                            points));
    return learned;
}

static void check_entries(const kg_covariance *covariance, const kg_points *points,
                          const arb_mat_t exact) {
    double k[PLACES * PLACES];
    double variances[PLACES];
    kg_covariance_block(covariance, points, points, k, NULL, PLACES);
    kg_covariance_diagonal(covariance, points, variances, NULL);
    for (size_t p = 0; p < PLACES; p++) {
        for (size_t q = 0; q < PLACES; q++) {
            const kg_points row = kg_points_slice(points, p, 1);
            const kg_points column = kg_points_slice(points, q, 1);
            const double relative = kg_covariance_error(covariance, &row, &column, KG_DOUBLE);
            const double bound = relative * sqrt(variances[p] * variances[q]);
            double alone = 0;
            kg_covariance_block(covariance, &row, &column, &alone, NULL, 1);
            assert_true(relative < (p < 2 && q < 2 ? 1e-14 : 1e-7));
            assert_true(oracle_distance(k[p + q * PLACES], 0, arb_mat_entry(exact, p, q)) <= bound);
            assert_true(oracle_distance(alone, 0, arb_mat_entry(exact, p, q)) <= bound);
            double low = 0;
            kg_covariance_block(covariance, &row, &column, &alone, &low, 1);
            const double finer = kg_covariance_error(covariance, &row, &column, KG_EXTENDED);
            assert_true(finer < (p < 2 && q < 2 ? 1e-28 : 1e-14));
            assert_true(oracle_distance(alone, low, arb_mat_entry(exact, p, q)) <=
                        bound * finer / relative);
            assert_true(p != q ||
                        oracle_distance(variances[p], 0, arb_mat_entry(exact, p, p)) <= bound);
        }
    }
}

static void the_covariance_is_within_its_bound(void **state) {
    for (uint64_t seed = 0; seed < 8; seed++) {
        example e;
        make_example(&e, seed % 2 ? KRIGO_SPHERE : KRIGO_PLANE, seed < 4 ? SITES : 2, seed);
        kg_arena arena = {0};
        kg_points points;
        const kg_covariance *covariance = kg_learned_covariance(build(*state, &arena, &e, &points));
        arb_mat_t exact;
        arb_mat_init(exact, PLACES, PLACES);
        exact_covariance(*state, &e, exact);
        check_entries(covariance, &points, exact);
        arb_mat_clear(exact);
        kg_arena_free(&arena);
    }
}

static void the_mean_is_within_its_bound(void **state) {
    example e;
    make_example(&e, KRIGO_SPHERE, SITES, 1);
    kg_arena arena = {0};
    kg_points points;
    double mean[PLACES];
    const kg_learned *learned = build(*state, &arena, &e, &points);
    const double bound = kg_learned_mean_error(learned, &points);
    assert_true(bound < 1e-13);
    kg_learned_mean(learned, &points, mean);
    const kg_kernel kernel = parsed(*state, &e, e.spec.mean_kernel);
    arb_ptr sum = _arb_vec_init(3);
    for (size_t p = 0; p < PLACES; p++) {
        arb_set_d(sum, e.spec.level);
        for (size_t j = 0; j < SITES; j++) {
            oracle_kernel(sum + 1, &kernel, e.places + 2 * p, e.sites + 2 * j, BITS);
            arb_set_d(sum + 2, e.weights[j]);
            arb_addmul(sum, sum + 1, sum + 2, BITS);
        }
        assert_true(oracle_distance(mean[p], 0, sum) <= bound + KG_UNIT * fabs(mean[p]));
    }
    _arb_vec_clear(sum, 3);
    kg_arena_free(&arena);
}

static void sites_that_a_kernel_cannot_tell_apart_are_refused(void **state) {
    example e;
    make_example(&e, KRIGO_PLANE, SITES, 1);
    e.sites[2] = e.sites[0];
    e.sites[3] = e.sites[1] + 1e-13;
    kg_arena arena = {0};
    const kg_learned *learned = NULL;
    assert_status(*state, kg_learned_new(*state, &arena, &e.spec, &learned), KRIGO_UNRELIABLE);
    kg_arena_free(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        test_with_context(the_covariance_is_within_its_bound),
        test_with_context(the_mean_is_within_its_bound),
        test_with_context(sites_that_a_kernel_cannot_tell_apart_are_refused),
    };
    const int failed = cmocka_run_group_tests(tests, NULL, NULL);
    flint_cleanup();
    return failed;
}
