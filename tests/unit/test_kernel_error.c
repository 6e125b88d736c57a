/* Kernel entries against Arb: the stated bound holds in both precisions, and is not slack.
 * KRIGO_CASES sets the number of random kernels. */
#include "numeric/bessel.h"
#include "support/check.h"
#include "support/kernels.h"
#include "support/oracle.h"

#include <stdlib.h>

enum { SITES = 6, MOST_DIMENSIONS = 12, BITS = 160 };

typedef struct {
    double worst[2]; /* error over bound, by precision */
    double bound[2];
} outcome;

static void compare(const char *text, double high, double low, const arb_t exact, double allowed,
                    double *worst) {
    const double share = oracle_distance(high, low, exact) / allowed;
    if (!(share <= 1)) {
        fail_msg("%s: %.17g is off by %g times the bound", text, high, share);
    }
    *worst = fmax(*worst, share);
}

/* All pairs of SITES sites; with `sides`, the columns are boxes. */
static outcome audit(krigo_context *context, const char *text, krigo_geometry geometry, size_t d,
                     const double *sites, const double *sides) {
    kg_arena arena = {0};
    const kg_covariance *covariance = covariance_from(context, &arena, text, geometry, d);
    const kg_kernel *kernel = covariance->kernel;
    const kg_points rows = points_from(context, &arena, covariance, SITES, sites);
    kg_points columns = rows;
    arb_t exact;
    arb_init(exact);
    oracle_kernel(exact, kernel, sites, sites, BITS);
    if (sides) {
        assert_ok(context, kg_support_new(context, &arena, covariance, sides, &columns.support,
                                          &(double){0}));
        oracle_box_variance(exact, kernel, columns.support, BITS);
    }
    outcome result = {0};
    double high[2][SITES * SITES];
    double low[2][SITES * SITES] = {0};
    double allowed[2];
    for (kg_precision p = KG_DOUBLE; p <= KG_EXTENDED; p++) {
        result.bound[p] = kg_covariance_error(covariance, &rows, &columns, p);
        kg_covariance_diagonal(covariance, &columns, high[p], p ? low[p] : NULL);
        compare(text, high[p][0], low[p][0], exact, result.bound[p] * high[p][0], &result.worst[p]);
        allowed[p] = result.bound[p] * sqrt(high[p][0]) * sqrt(kg_kernel_variance(kernel));
        kg_covariance_block(covariance, &rows, &columns, high[p], p ? low[p] : NULL, SITES);
    }
    for (size_t k = 0; k < (size_t)SITES * SITES; k++) {
        const double *x = sites + k % SITES * d;
        const double *y = sites + k / SITES * d;
        if (sides) {
            oracle_box(exact, kernel, columns.support, x, y, BITS);
        } else {
            oracle_kernel(exact, kernel, x, y, BITS);
        }
        for (kg_precision p = KG_DOUBLE; p <= KG_EXTENDED; p++) {
            compare(text, high[p][k], low[p][k], exact, allowed[p], &result.worst[p]);
        }
    }
    arb_clear(exact);
    kg_arena_free(&arena);
    return result;
}

/* A cluster about `centre`, with one site very near the first and one far from it. */
static void scatter(kg_random *random, size_t d, const double *centre, double spread,
                    double *sites) {
    const double reach[SITES] = {1, random_size(random, 1e-14, 1e-2), 1, 1, 2, 30};
    for (size_t i = 0; i < SITES; i++) {
        for (size_t a = 0; a < d; a++) {
            sites[i * d + a] =
                (i ? sites[a] : centre[a]) + reach[i] * spread * kg_random_normal(random);
        }
    }
}

static void the_bound_holds_for_random_kernels(void **state) {
    const char *knob = getenv("KRIGO_CASES");
    const size_t cases = knob ? strtoul(knob, NULL, 10) : 150;
    double worst[2] = {0};
    for (size_t c = 0; c < cases; c++) {
        kg_random random = kg_random_new(1, c);
        const bool sphere = c % 4 == 0;
        const size_t d = sphere  ? 2 + c / 4 % 3
                         : c % 2 ? 2
                                 : 1 + kg_random_below(&random, MOST_DIMENSIONS);
        const double spread =
            sphere ? random_size(&random, 1e-5, 5) : random_size(&random, 1e-100, 1e100);
        double centre[MOST_DIMENSIONS];
        double sites[SITES * MOST_DIMENSIONS];
        for (size_t a = 0; a < d; a++) {
            centre[a] = sphere ? 200 * kg_random_uniform(&random) - 100
                               : spread * random_size(&random, 1e-3, 1e7);
        }
        scatter(&random, d, centre, spread, sites);
        for (size_t i = 0; sphere && i < SITES; i++) {
            sites[d * i] = fmod(sites[d * i], 720);
            sites[d * i + 1] = fmax(-90, fmin(90, sites[d * i + 1]));
            for (size_t a = 2; a < d; a++) { /* a degree is about 100 km */
                sites[d * i + a] *= 100;
            }
        }
        const krigo_geometry geometry = sphere ? KRIGO_SPHERE : KRIGO_PLANE;
        const kernel_text kernel =
            random_kernel(&random, geometry, d, sphere ? 100 * spread : spread);
        const outcome result = audit(*state, kernel.text, geometry, d, sites, NULL);
        worst[0] = fmax(worst[0], result.worst[0]);
        worst[1] = fmax(worst[1], result.worst[1]);
    }
    print_message("largest error over bound: %.3f in doubles, %.3f extended\n", worst[0], worst[1]);
}

static const double ordinary[2 * SITES] = {0.1, 0.7, 0.3, 0.2, 0.9, 0.4, 0.5, 0.5, 0.6, 0.1, 2, 3};

static void the_bound_is_small_for_ordinary_kernels(void **state) {
    const char *const kernels[] = {"exponential(variance=2, length=0.3) + nugget(variance=1)",
                                   "matern32(variance=2, length=[0.3, 2])",
                                   "matern52(variance=2, length=0.3)",
                                   "gaussian(variance=2, length=1, ratio=0.4, azimuth=30)",
                                   "spherical(variance=2, length=0.7)"};
    for (size_t k = 0; k < KG_COUNT(kernels); k++) {
        const outcome result = audit(*state, kernels[k], KRIGO_PLANE, 2, ordinary, NULL);
        assert_true(result.bound[KG_DOUBLE] < 20 * KG_UNIT);
        assert_true(result.bound[KG_EXTENDED] < 0x1p-97);
    }
}

static void the_bound_holds_at_the_ends_of_the_doubles(void **state) {
    const double sites[2 * SITES] = {0,     0, 5e-324, 0,      1e-170, 1e-160,
                                     1e-30, 0, 1e150,  -1e150, 1,      1};
    const char *const kernels[] = {
        "matern(variance=1, length=1, nu=0.05) + nugget(variance=1)",
        "matern(variance=1e300, length=1e-200, nu=0.3, ratio=1e-6, azimuth=45)",
        "matern52(variance=1e-300, length=1e200)",
        "gaussian(variance=1e-200, length=1e-160) * spherical(variance=1e200, length=1e-200)",
        "periodic(variance=1, length=1, period=1e149)",
        "exponential(variance=1, length=1e-200, ratio=0.5, azimuth=90)"};
    for (size_t k = 0; k < KG_COUNT(kernels); k++) {
        const outcome result = audit(*state, kernels[k], KRIGO_PLANE, 2, sites, NULL);
        assert_true(result.bound[KG_DOUBLE] < 1e-9);
    }
}

static void the_bound_holds_for_boxes(void **state) {
    const char *const kernels[] = {
        "exponential(variance=2, length=3) + nugget(variance=1)",
        "matern52(variance=2, length=0.5, ratio=0.5, azimuth=70)",
        "matern32(variance=2, length=0.5, on=1) * exponential(variance=1, length=2, on=2)",
        "gaussian(variance=2, length=0.5, on=2) + nugget(variance=1, on=1)",
        "gaussian(variance=2, length=1) * periodic(variance=1, length=2, period=0.7)"};
    for (size_t k = 0; k < KG_COUNT(kernels); k++) {
        const outcome result =
            audit(*state, kernels[k], KRIGO_PLANE, 2, ordinary, (double[]){0.1, 0.2});
        assert_true(result.bound[KG_DOUBLE] < 1e-13 && result.bound[KG_EXTENDED] < 1e-28);
    }
}

static void matern_tables_hold_at_every_scale(void **state) {
    const double orders[] = {0.05, 0.11, 0.5 - 1e-9, 1 - 1e-13, 1, 1 + 1e-8, 2, 3.7, 20, 50};
    double worst[2] = {0};
    arb_t exact;
    arb_init(exact);
    for (size_t k = 0; k < KG_COUNT(orders); k++) {
        kg_arena arena = {0};
        const kg_matern_table *table = NULL;
        kg_kernel kernel;
        assert_ok(*state, kg_matern_table_new(*state, &arena, orders[k], &table));
        assert_ok(*state,
                  kg_kernel_parse(*state, "matern(variance=1, length=1)", KRIGO_PLANE, 1, &kernel));
        kernel.parameters[kernel.terms[0].nu].value = orders[k];
        kg_random random = kg_random_new(2, k);
        for (int i = 0; i < 120; i++) {
            /* A float's square is exact in a double. */
            const double r =
                (float)random_size(&random, i % 2 ? 1e-22 : 1e-2, 2 * sqrt(table->ceiling));
            oracle_kernel(exact, &kernel, &r, &(double){0}, BITS);
            const kg_dd rho = kg_matern_exact(table, kg_dd_of(r * r), 0);
            compare("table", kg_matern_at(table, KG_MATERN_VALUE, r * r), 0, exact, KG_MATERN_ERROR,
                    &worst[0]);
            compare("exact table", rho.hi, rho.lo, exact, KG_MATERN_EXACT_ERROR, &worst[1]);
        }
        kg_arena_free(&arena);
    }
    arb_clear(exact);
    print_message("largest error over bound: %.3f in doubles, %.4f extended\n", worst[0], worst[1]);
}

static void elementary_functions_meet_their_bounds(void **state) {
    (void)state;
    kg_random random = kg_random_new(3, 0);
    arb_ptr x = _arb_vec_init(3);
    double worst = 0;
    for (int i = 0; i < 3000; i++) {
        const double high = random_size(&random, 1e-4, 650) * (i % 2 ? 1 : -1);
        const kg_dd a = kg_two_sum(high, high * KG_UNIT * kg_random_normal(&random));
        arb_set_d(x, a.hi);
        arb_set_d(x + 1, a.lo);
        arb_add(x, x, x + 1, BITS);
        const kg_dd power = kg_dd_exp(a);
        arb_exp(x + 1, x, BITS);
        compare("exp", power.hi, power.lo, x + 1, 4 * KG_DD_UNIT * power.hi, &worst);
        kg_dd_run run;
        const size_t last = (size_t)i % KG_DD_RUN;
        for (size_t k = 0; k <= last; k++) {
            kg_run_set(&run, k, k < last ? kg_dd_of(1) : a);
        }
        kg_dd_exp_run(last + 1, &run);
        assert_true(run.hi[last] == power.hi && run.lo[last] == power.lo);
        if (high > 0) {
            const kg_dd l = kg_dd_log(a);
            arb_log(x + 1, x, BITS);
            compare("log", l.hi, l.lo, x + 1, 16 * KG_DD_UNIT * fmax(1, fabs(l.hi)), &worst);
        }
        const kg_dd_angle angle = kg_dd_sincos(a, 360);
        arb_div_ui(x, x, 180, BITS);
        arb_sin_cos_pi(x + 1, x + 2, x, BITS);
        compare("sin", angle.sine.hi, angle.sine.lo, x + 1, 8 * KG_DD_UNIT * fabs(angle.sine.hi),
                &worst);
        compare("cos", angle.cosine.hi, angle.cosine.lo, x + 2,
                8 * KG_DD_UNIT * fabs(angle.cosine.hi), &worst);
    }
    _arb_vec_clear(x, 3);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        test_with_context(the_bound_holds_for_random_kernels),
        test_with_context(the_bound_is_small_for_ordinary_kernels),
        test_with_context(the_bound_holds_at_the_ends_of_the_doubles),
        test_with_context(the_bound_holds_for_boxes),
        test_with_context(matern_tables_hold_at_every_scale),
        cmocka_unit_test(elementary_functions_meet_their_bounds)};
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    flint_cleanup();
    return failures;
}
