/* Tasks on threads: each runs once, in its round, in a workspace that no other is using. */
#include "support/check.h"

#include "base/tasks.h"

#include <stdatomic.h>

enum { COUNT = 1000, ROUND = 7, MARK = 42 };

static atomic_size_t runs[COUNT], finished, faults;

static void prepare(const void *data, kg_arena *arena, void *workspace) {
    *(size_t **)workspace = KG_COPY(arena, size_t, data, 1);
}

static bool count_run(const void *data, size_t index, void *workspace) {
    volatile size_t *own = *(size_t **)workspace;
    faults += *own != *(const size_t *)data || finished < index / ROUND * ROUND;
    *own = index;
    runs[index]++;
    faults += *own != index;
    *own = MARK;
    finished++;
    return true;
}

static void each_task_runs_once_and_rounds_keep_their_order(void **state) {
    const kg_tasks tasks = {.count = COUNT,
                            .round = ROUND,
                            .workspace_size = sizeof(size_t *),
                            .prepare = prepare,
                            .run = count_run,
                            .data = &(size_t){MARK}};
    assert_ok(*state, kg_tasks_run(*state, &tasks));
    assert_int_equal(faults, 0);
    for (size_t i = 0; i < COUNT; i++) {
        assert_int_equal(runs[i], 1);
    }
}

static bool run_below(const void *data, size_t index, void *workspace) {
    (void)workspace;
    finished++;
    return index < *(const size_t *)data;
}

static bool until_halfway(void *data, const char *stage, double fraction) {
    (void)data, (void)stage;
    return fraction < 0.5;
}

static void cancelling_stops_only_tasks_that_report(void **state) {
    krigo_context *context = *state;
    context->settings.progress = until_halfway;
    kg_tasks tasks = {.stage = "counting",
                      .count = COUNT,
                      .threads = 1,
                      .run = run_below,
                      .data = &(size_t){COUNT}};
    for (tasks.round = 0; tasks.round <= 10; tasks.round += 10) {
        finished = 0;
        krigo_progress_begin(context, NULL, 1);
        kg_weigh_loop(context, 1);
        assert_int_equal(kg_tasks_run(context, &tasks), KRIGO_CANCELLED);
        krigo_progress_end(context);
        assert_int_equal(finished, COUNT / 2);
    }
    tasks.stage = NULL;
    assert_ok(context, kg_tasks_run(context, &tasks));
}

static void running_out_of_memory_stops_the_rest(void **state) {
    kg_tasks tasks = {.count = COUNT, .threads = 1, .run = run_below, .data = &(size_t){3}};
    finished = 0;
    assert_int_equal(kg_tasks_run(*state, &tasks), KRIGO_FAILED);
    assert_int_equal(finished, 4);
    tasks.workspace_size = SIZE_MAX / 2;
    assert_int_equal(kg_tasks_run(*state, &tasks), KRIGO_FAILED);
    assert_int_equal(finished, 4);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        test_with_context(each_task_runs_once_and_rounds_keep_their_order),
        test_with_context(cancelling_stops_only_tasks_that_report),
        test_with_context(running_out_of_memory_stops_the_rest),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
