/* The library among other threads, across a fork, and under the limits set on a process. */
#include "base/lock.h"
#include "base/machine.h"
#include "base/workspace.h"
#include "numeric/dense.h"
#include "support/check.h"

#include <ftw.h>
#include <omp.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { N = 300, PATIENCE = 60 };

/* scale²·min(i, j), counting from 1, has a factor that is `scale` everywhere, without rounding. */
static bool factors_correctly(int threads, double scale) {
    double *a = malloc(sizeof(double) * N * N);
    for (size_t i = 0; i < (size_t)N * N; i++) {
        a[i] = scale * scale * (double)(kg_min(i % N, i / N) + 1);
    }
    bool right = kg_cholesky(threads, N, a, N) == N;
    for (size_t i = 0; i < (size_t)N * N; i++) {
        right = right && (i % N < i / N || a[i] == scale);
    }
    free(a);
    return right;
}

static void assert_in_child(bool (*holds)(void)) {
    const pid_t child = fork();
    if (child == 0) {
        signal(SIGSEGV, SIG_DFL); /* in place of cmocka's handler */
        alarm(PATIENCE);
        _exit(!holds());
    }
    int status = -1;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}

typedef struct {
    int threads;
    atomic_int rounds_left;
    int wrong;
    pthread_t thread;
} caller;

static void *keep_factoring(void *data) {
    caller *c = data;
    while (c->rounds_left-- > 0) {
        c->wrong += !factors_correctly(c->threads, 1 << (c->rounds_left & 15));
    }
    return NULL;
}

/* qemu ignores a cap on addresses, and aborts if a threaded process's child starts a thread. */
static void skip_if_emulated(void) {
#ifdef KRIGO_EMULATED
    skip();
#endif
}

static void callers_with_different_teams(void **state) {
    (void)state;
    caller callers[] = {{.threads = 8}, {.threads = 2}, {.threads = 1}, {.threads = 4}};
    for (size_t i = 0; i < KG_COUNT(callers); i++) {
        callers[i].rounds_left = 100;
        assert_int_equal(pthread_create(&callers[i].thread, NULL, keep_factoring, &callers[i]), 0);
    }
    for (size_t i = 0; i < KG_COUNT(callers); i++) {
        pthread_join(callers[i].thread, NULL);
        assert_int_equal(callers[i].wrong, 0);
    }
}

static bool works_inside_a_team(void) {
    int wrong = 0;
    for (int levels = 0; levels <= 2; levels++) {
        omp_set_max_active_levels(levels);
#pragma omp parallel num_threads(2) reduction(+ : wrong)
        wrong += !factors_correctly(4, 1 << omp_get_thread_num());
    }
    return wrong == 0;
}

static void a_caller_inside_its_own_parallel_region(void **state) {
    (void)state;
    assert_in_child(works_inside_a_team);
}

static bool factors_on_a_team(void) { return factors_correctly(4, 1); }

static void forks_while_another_thread_factors(void **state) {
    (void)state;
#ifdef __SANITIZE_ADDRESS__
    skip(); /* its allocator stays locked in the child */
#endif
    skip_if_emulated();
    caller other = {.threads = 2, .rounds_left = INT32_MAX};
    assert_int_equal(pthread_create(&other.thread, NULL, keep_factoring, &other), 0);
    for (int round = 0; round < 20; round++) {
        assert_true(factors_on_a_team());
        assert_in_child(factors_on_a_team);
    }
    other.rounds_left = 0;
    pthread_join(other.thread, NULL);
    assert_int_equal(other.wrong, 0);
}

static kg_lock lock;
static int guarded;

static bool counts_under_the_lock(void) {
    guarded = 0;
#pragma omp parallel for num_threads(4)
    for (int i = 0; i < 40; i++) {
        kg_lock_take(&lock);
        const int before = guarded;
        nanosleep(&(struct timespec){.tv_nsec = 100000}, NULL);
        guarded = before + 1;
        kg_lock_release(&lock);
    }
    return guarded == 40;
}

static void a_child_finds_a_lock_open(void **state) {
    (void)state;
    skip_if_emulated();
    kg_lock_take(&lock);
    assert_in_child(counts_under_the_lock);
    kg_lock_release(&lock);
}

/* Not root, whom the limit does not bind. */
static bool works_where_no_thread_can_start(void) {
    if ((getuid() == 0 && setuid(65534) != 0) || setrlimit(RLIMIT_NPROC, &(struct rlimit){1, 1})) {
        return false;
    }
    const krigo_context *context = krigo_context_new(&(krigo_settings){.threads = 8});
    return krigo_threads(context) == 1 && factors_correctly(krigo_threads(context), 1);
}

static void the_team_is_what_the_process_may_start(void **state) {
    (void)state;
    assert_int_equal(kg_machine_threads(3), 3);
    assert_int_equal(kg_machine_threads(1000), KG_MAX_THREADS);
    assert_in_child(works_where_no_thread_can_start);
}

static size_t addresses_in_use(void) {
    char text[32] = "";
    FILE *file = fopen("/proc/self/statm", "r");
    const size_t pages = fgets(text, sizeof text, file) ? strtoull(text, NULL, 10) : 0;
    fclose(file);
    return pages * (size_t)sysconf(_SC_PAGESIZE);
}

static bool shares_the_only_workspace(void) {
    const rlim_t cap = addresses_in_use() + KG_WORKSPACE_BYTES / 2;
    if (setrlimit(RLIMIT_AS, &(struct rlimit){cap, RLIM_INFINITY}) || krigo_context_new(NULL) ||
        !strstr(krigo_message(NULL), "ulimit -v")) {
        return false;
    }
    return !setrlimit(RLIMIT_AS, &(struct rlimit){cap + KG_WORKSPACE_BYTES, RLIM_INFINITY}) &&
           krigo_context_new(NULL) && factors_on_a_team();
}

/* The first test, while the pool of workspaces is still empty. */
static void no_room_for_a_workspace_and_room_for_one(void **state) {
    (void)state;
#ifdef __SANITIZE_ADDRESS__
    skip(); /* it needs addresses of its own */
#endif
    skip_if_emulated();
    assert_in_child(shares_the_only_workspace);
}

static void put(const char *path, const char *text) {
    char folder[200] = "";
    for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
        snprintf(folder, sizeof folder, "%.*s", (int)(slash - path), path);
        mkdir(folder, 0700);
    }
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fputs(text, file);
    fclose(file);
}

static size_t limit_of(const char *cgroup, const char *mountinfo) {
    put("cgroup", cgroup);
    put("mountinfo", mountinfo);
    return kg_cgroup_memory("cgroup", "mountinfo");
}

static int remove_entry(const char *path, const struct stat *about, int kind, struct FTW *walk) {
    (void)about, (void)kind, (void)walk;
    return remove(path);
}

#define OTHERS "22 1 8:1 / / rw shared:1 - ext4 /dev/sda1 rw\n"
#define V2(root) "30 22 0:26 " root " two rw,nosuid shared:4 - cgroup2 cgroup2 rw,nsdelegate\n"
#define V1(root, mount, kinds) "40 22 0:36 " root " " mount " rw - cgroup cgroup rw," kinds "\n"

static void the_least_limit_of_a_cgroup_and_its_ancestors(void **state) {
    (void)state;
    char folder[] = "/tmp/krigo-cgroup-XXXXXX";
    assert_int_equal(chdir(mkdtemp(folder)), 0);
    put("two/slurm/memory.max", "9000\n");
    put("two/slurm/job:7/memory.max", "5000\n");
    put("two/slurm/job:7/step/memory.max", "max\n");
    put("two/slurm/job:8/memory.max", "12000\n");
    assert_int_equal(limit_of("0::/slurm/job:7/step\n", OTHERS V2("/")), 5000);
    assert_int_equal(limit_of("0::/slurm/job:8\n", OTHERS V2("/")), 9000);
    assert_int_equal(limit_of("0::/\n", OTHERS V2("/")), SIZE_MAX);
    put("two/memory.max", "7000\n"); /* a container's own */
    assert_int_equal(limit_of("0::/\n", OTHERS V2("/")), 7000);

    put("one/memory.limit_in_bytes", "9223372036854771712\n");
    put("one/job/memory.limit_in_bytes", "3000\n");
    put("cpu/job/memory.limit_in_bytes", "1\n");
    const char *hybrid = V1("/", "cpu", "cpu,cpuacct") V1("/", "one", "blkio,memory") V2("/");
    assert_int_equal(limit_of("5:cpu,cpuacct:/\n4:blkio,memory:/job/step\n0::/\n", hybrid), 3000);
    assert_int_equal(limit_of("5:cpu,cpuacct:/job\n4:blkio,memory:/\n0::/\n", hybrid), 7000);
    assert_int_equal(limit_of("4:memory:/docker/a/job\n", V1("/docker/a", "one", "memory")), 3000);
    assert_int_equal(limit_of("4:memory:/docker/ab\n", V1("/docker/a", "one", "memory")), SIZE_MAX);

    assert_int_equal(limit_of("nonsense\n:\n", " - cgroup2\n1 2 3 4 5 - cgroup\n"), SIZE_MAX);
    assert_int_equal(kg_cgroup_memory("absent", "absent"), SIZE_MAX);
    assert_int_equal(nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_room_for_a_workspace_and_room_for_one),
        cmocka_unit_test(callers_with_different_teams),
        cmocka_unit_test(a_caller_inside_its_own_parallel_region),
        cmocka_unit_test(forks_while_another_thread_factors),
        cmocka_unit_test(a_child_finds_a_lock_open),
        cmocka_unit_test(the_team_is_what_the_process_may_start),
        cmocka_unit_test(the_least_limit_of_a_cgroup_and_its_ancestors),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
