/* The fraction that the callback is given: by hand for a few parts, and over every errand. */
#include "support/check.h"
#include "support/errands.h"

#include "base/context.h"

#include <math.h>
#include <string.h>

typedef struct {
    krigo_context *context;
    const char *stage;
    double fraction;
    bool stop;
    size_t call; /* tells one outermost part from the next */
    size_t reports, late, faults;
} record;

static bool keep(void *data, const char *stage, double fraction) {
    record *r = data;
    const kg_gauge *gauge = r->context->gauge;
    const size_t call = gauge->parts[0].reports_before;
    r->faults += gauge->depth == 0 || gauge->depth > KG_DEEPEST_PART || !(fraction <= 1) ||
                 !(fraction >= (call == r->call ? r->fraction : 0));
    r->reports++;
    r->late += fraction > 0.98;
    r->call = call;
    r->stage = stage;
    r->fraction = fraction;
    return !r->stop;
}

static krigo_context *recording(record *r) {
    *r = (record){0};
    r->context =
        krigo_context_new(&(krigo_settings){.threads = 1, .progress = keep, .progress_data = r});
    return r->context;
}

static void expect(record *r, double fraction, const char *stage, double whole) {
    assert_ok(r->context, kg_progress(r->context, "loop", fraction));
    assert_string_equal(r->stage, stage);
    assert_true(fabs(r->fraction - whole) < 1e-12);
}

static void parts_nest_and_the_outermost_names_the_stage(void **state) {
    (void)state;
    record r;
    krigo_context *context = recording(&r);
    for (int job = 0; job < 2; job++) {
        krigo_progress_begin(context, NULL, 1);
        krigo_progress_begin(context, NULL, 0.9); /* reports nothing, and so takes nothing */
        krigo_progress_end(context);
        krigo_progress_begin(context, "outer", 0.4);
        krigo_progress_begin(context, "inner", 0.5);
        kg_weigh_loop(context, 1);
        expect(&r, 0.5, "outer", 0.1);
        krigo_progress_end(context);
        expect(&r, 0, "outer", 0.2);
        krigo_progress_end(context);
        expect(&r, 0, "loop", 0.4);
        krigo_progress_end(context);
    }
    assert_int_equal(r.faults, 0);
    krigo_context_free(context);
}

static void loops_of_unknown_number_approach_the_end(void **state) {
    (void)state;
    record r;
    krigo_context *context = recording(&r);
    krigo_progress_begin(context, NULL, 1);
    for (int k = 1; k <= 1000; k++) {
        expect(&r, 0, "loop", 1 - 1.0 / k);
        expect(&r, 1, "loop", 1 - 1.0 / (k + 1));
    }
    krigo_context_free(context);
}

static void parts_too_deep_to_keep_stand_still(void **state) {
    (void)state;
    record r;
    krigo_context *context = recording(&r);
    for (int k = 0; k < 2 * KG_DEEPEST_PART; k++) {
        krigo_progress_begin(context, NULL, 1);
    }
    expect(&r, 0.5, "loop", 0);
    for (int k = 0; k < KG_DEEPEST_PART; k++) {
        krigo_progress_end(context);
    }
    expect(&r, 0.5, "loop", 0.25);
    krigo_context_free(context);
}

static void a_joined_context_carries_on_and_can_be_cancelled(void **state) {
    record r;
    krigo_context *whole = recording(&r), *aside = *state;
    krigo_progress_join(aside, whole);
    krigo_progress_begin(whole, NULL, 1);
    expect(&r, 1, "loop", 0.5);
    r.stop = true;
    assert_int_equal(krigo_progress_begin(aside, "aside", 1), KRIGO_CANCELLED);
    assert_true(r.fraction == 0.5 && strcmp(r.stage, "aside") == 0);
    assert_string_equal(krigo_message(whole), "");
    krigo_context_free(whole);
}

/* Reports are a rough measure of work, so a fraction that waits at the end has most of them late.
 */
static void no_call_falls_back_or_waits_at_the_end(void **state) {
    (void)state;
    for (const errand *e = errands; e < errands + errand_count; e++) {
        record r;
        assert_int_equal(run_errand(e, recording(&r), &(uint64_t){0}), e->expected);
        krigo_context_free(r.context);
        if (r.faults || 4 * r.late > r.reports) {
            fail_msg("%s: of %zu reports, %zu fell and %zu were late", e->name, r.reports, r.faults,
                     r.late);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(parts_nest_and_the_outermost_names_the_stage),
        cmocka_unit_test(loops_of_unknown_number_approach_the_end),
        cmocka_unit_test(parts_too_deep_to_keep_stand_still),
        test_with_context(a_joined_context_carries_on_and_can_be_cancelled),
        cmocka_unit_test(no_call_falls_back_or_waits_at_the_end)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
