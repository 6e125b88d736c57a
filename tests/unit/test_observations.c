/* What every observation promises. All that a spec can name are tested. */
#include "support/check.h"

#include "base/memory.h"
#include "model/observation/observation.h"

static const kg_observation *subject(int index) {
    return kg_observation_of(&(krigo_model_spec){.transform = (krigo_transform)index});
}

static void the_way_there_rises_and_the_way_back_undoes_it(void **state) {
    (void)state;
    static const double values[] = {-1e9, -1, 0, 1e-300, 1e-5, 0.3, 1, 7, 1e12, 1e300};
    assert_non_null(subject(KRIGO_TRANSFORM_LOG));
    for (int s = 0; subject(s); s++) {
        const kg_observation *it = subject(s);
        double before = -INFINITY;
        assert_string_equal(krigo_transform_name((krigo_transform)s), it->transform);
        for (size_t i = 0; i < KG_COUNT(values); i++) {
            double error = NAN;
            const double x = it->forward(values[i], &error).hi;
            if (it->objection(values[i])) {
                assert_true(x == -INFINITY);
                continue;
            }
            assert_true(x > before && error >= 0 && error <= 1e-25 * fmax(1, fabs(x)));
            assert_true(it->scale || x == values[i]);
            assert_near(it->inverse(x), values[i], 1e-13 * fabs(values[i]));
            before = x;
        }
    }
}

/* The trapezoidal rule converges geometrically under a normal weight. */
static void moments_match_quadrature(void **state) {
    (void)state;
    static const kg_mean_sd normals[] = {{0, 1}, {-3, 0.01}, {5, 1.5}, {2, 0}};
    for (int s = 0; subject(s); s++) {
        for (size_t i = 0; i < KG_COUNT(normals); i++) {
            const kg_mean_sd got = subject(s)->moments(normals[i].mean, pow(normals[i].sd, 2));
            double mean = 0, variance = 0;
            for (int k = -200; k <= 200; k++) {
                const double z = 0.1 * k, weight = 0.1 * exp(-z * z / 2) / sqrt(2 * M_PI);
                const double value = subject(s)->inverse(normals[i].mean + normals[i].sd * z);
                mean += weight * value;
                variance += weight * pow(value - got.mean, 2);
            }
            const double tolerance = 1e-12 * (fabs(got.mean) + got.sd);
            assert_near(got.mean, mean, tolerance);
            assert_near(got.sd, sqrt(variance), tolerance);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_way_there_rises_and_the_way_back_undoes_it),
        cmocka_unit_test(moments_match_quadrature)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
