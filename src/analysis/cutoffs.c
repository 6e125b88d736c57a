#include "krigo/simulate.h"

#include "base/sort.h"
#include "base/tasks.h"
#include "numeric/normal.h"

typedef struct {
    size_t units, count, cutoffs;
    const double *draws, *sizes;
    const krigo_cutoff *rows;
    double *sums; /* for each cutoff, the size of each draw and then its content */
} job;

static bool sum_above(const void *data, size_t index, void *workspace) {
    (void)workspace;
    const job *j = data;
    const double cutoff = j->rows[index].cutoff;
    double *size = j->sums + 2 * j->count * index, *content = size + j->count;
    for (size_t i = 0; i < j->units; i++) {
        for (size_t c = 0; c < j->count; c++) {
            const double value = j->draws[i * j->count + c];
            size[c] += value >= cutoff ? j->sizes[i] : 0;
            content[c] += value >= cutoff ? j->sizes[i] * value : 0;
        }
    }
    return true;
}

/* At the rank p·(count + 1), a further draw lies below with the chance p. */
static double quantile(size_t count, const double *sorted, double p) {
    const double at = fmin(fmax(p * (double)(count + 1) - 1, 0), (double)count - 1);
    const size_t below = (size_t)at, above = kg_min(below + 1, count - 1);
    return sorted[below] + (at - (double)below) * (sorted[above] - sorted[below]);
}

static krigo_estimate estimate_of(size_t count, double *values) {
    double sum = 0;
    for (size_t c = 0; c < count; c++) {
        sum += values[c];
    }
    kg_sort(values, count);
    return count ? (krigo_estimate){sum / (double)count, quantile(count, values, KG_MISSED / 2),
                                    quantile(count, values, 1 - KG_MISSED / 2)}
                 : (krigo_estimate){NAN, NAN, NAN};
}

static krigo_status tabulate(krigo_context *context, kg_arena *scratch, job *j,
                             krigo_cutoff *rows) {
    j->sums = KG_NEW(scratch, double, (2 * j->count * j->cutoffs));
    double *grades = KG_NEW(scratch, double, j->count);
    KG_TRY(kg_allocated(context, scratch));
    KG_TRY(kg_tasks_run(context, &(kg_tasks){.count = j->cutoffs, .run = sum_above, .data = j}));
    for (size_t k = 0; k < j->cutoffs; k++) {
        double *size = j->sums + 2 * j->count * k, *content = size + j->count;
        size_t found = 0;
        for (size_t c = 0; c < j->count; c++) {
            grades[found] = content[c] / size[c];
            found += size[c] > 0;
        }
        rows[k].grade = estimate_of(found, grades);
        rows[k].size = estimate_of(j->count, size);
        rows[k].content = estimate_of(j->count, content);
        rows[k].grade.mean = rows[k].content.mean / rows[k].size.mean;
    }
    kg_note(context, "cutoffs_sampled",
            "The table is from %zu draws. By chance a mean is off by about %.2g of its sd, and an "
            "end of an interval by %.2g.",
            j->count, 1 / sqrt((double)j->count),
            sqrt(KG_MISSED / 2 * (1 - KG_MISSED / 2) / (double)j->count) /
                kg_normal_density(KG_Z95));
    return KRIGO_OK;
}

krigo_status krigo_grade_tonnage(krigo_context *context, size_t units, const double *sizes,
                                 size_t count, const double *draws, size_t cutoffs,
                                 krigo_cutoff *rows) {
    if (count < KRIGO_FEWEST_DRAWS) {
        return KG_REFUSE(context, KRIGO_INVALID_INPUT, KG_TARGET,
                         "%zu draws give no 95%% interval. Make at least %d.", count,
                         KRIGO_FEWEST_DRAWS);
    }
    kg_arena scratch = {0};
    const krigo_status status =
        tabulate(context, &scratch, &(job){units, count, cutoffs, draws, sizes, rows, NULL}, rows);
    kg_arena_free(&scratch);
    return status;
}
