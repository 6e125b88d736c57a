/* The expected doubt's polynomial, and what the library refuses of a limit or a drop. */
#include "support/check.h"

#include "design/doubt.h"
#include "numeric/normal.h"

/* Twice Owen's T at (a, √(r/(2 − r))), by quadrature in four panels. */
static double expected_doubt(double a, double r) {
    const double panel = sqrt(r / (2 - r)) / 4;
    double sum = 0;
    for (int i = 0; i < 4; i++) {
        for (int k = 0; k < KG_LEGENDRE_NODES; k++) {
            double weight = 0;
            const double x = kg_legendre_node(k, i * panel, (i + 1) * panel, &weight);
            sum += weight * exp(-a * a * (1 + x * x) / 2) / (1 + x * x);
        }
    }
    return sum / M_PI;
}

static void the_curve_keeps_to_its_stated_error(void **state) {
    (void)state;
    for (int i = -200; i <= 200; i++) {
        const double a = i / 20.0, p = kg_normal_below(a);
        const kg_curve curve = kg_curve_of(p);
        assert_near(kg_doubt_left(&curve, 1), p * (1 - p), KG_CURVE_ERROR);
        for (int j = 0; j <= 50; j++) {
            assert_near(kg_doubt_left(&curve, j / 50.0), expected_doubt(a, j / 50.0),
                        KG_CURVE_ERROR);
        }
    }
}

static void a_limit_needs_readings_and_a_drop_needs_sensors(void **state) {
    krigo_context *context = *state;
    const krigo_model_spec spec = {.dimensions = 1,
                                   .kernel = "exponential(variance=1, length=1)",
                                   .noise = KRIGO_NOISE_SD,
                                   .noise_sd = 0.1};
    krigo_model *model = NULL;
    krigo_design *design = NULL;
    assert_ok(context, krigo_model_new(context, &spec, &model));
    krigo_role roles[] = {KRIGO_KEPT, KRIGO_CANDIDATE, KRIGO_CANDIDATE, KRIGO_EXISTING};
    krigo_network network = {
        .sites = {.count = 4, .dimensions = 1, .coordinates = (double[]){0, 0.3, 1.7, 2}},
        .roles = roles,
        .model_count = 1,
        .models = (const krigo_model *[]){model}};
    const krigo_place_options limit = {.criterion = KRIGO_DOUBT, .count = 1, .threshold = 4};
    assert_status(context, krigo_place(context, &network, &limit, &design), KRIGO_INVALID_INPUT);
    network.values = (double[]){0, NAN, NAN, NAN};
    assert_status(context, krigo_place(context, &network, &limit, &design), KRIGO_INVALID_INPUT);
    network.values = (double[]){0, NAN, NAN, 4.5};
    assert_ok(context, krigo_place(context, &network, &limit, &design));
    assert_int_equal(design->steps->site, 2);
    krigo_design_free(design);

    const krigo_place_options drop = {.criterion = KRIGO_MEAN_VARIANCE, .drop = 1};
    assert_ok(context, krigo_place(context, &network, &drop, &design));
    assert_true(design->dropped && design->steps->site == 3 && design->steps->gain < 0);
    krigo_design_free(design);
    roles[3] = KRIGO_KEPT;
    assert_status(context, krigo_place(context, &network, &drop, &design), KRIGO_INVALID_INPUT);
    krigo_model_free(model);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_curve_keeps_to_its_stated_error),
        test_with_context(a_limit_needs_readings_and_a_drop_needs_sensors)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
