#include "analysis/condition/blocks.h"

#include "audit/matrix.h"
#include "base/text.h"
#include "model/problem.h"

/* Of a reading, a mean or an sd, as the round-off bounds assume. */
#define LARGEST_VALUE 1e100

/* In place of the columns: one row or one column. */
#define VECTOR SIZE_MAX

typedef struct {
    const char *name;
    const krigo_matrix *matrix;
    size_t rows, columns; /* as it should be */
    bool optional;
} shape;

static bool is_empty(const krigo_matrix *matrix) { return !matrix->rows || !matrix->columns; }

static size_t observations(const krigo_blocks *given) {
    return is_empty(&given->kxx) ? 0 : given->kxx.rows;
}

static bool is_vector(const krigo_matrix *matrix, size_t length) {
    return matrix->rows * matrix->columns == length && (matrix->rows == 1 || matrix->columns == 1);
}

static bool fits(const shape *wanted) {
    const krigo_matrix *matrix = wanted->matrix;
    if (!wanted->rows || !wanted->columns) {
        return is_empty(matrix);
    }
    if (!matrix->values) {
        return wanted->optional;
    }
    return wanted->columns != VECTOR
               ? matrix->rows == wanted->rows && matrix->columns == wanted->columns
               : is_vector(matrix, wanted->rows);
}

static void describe(const shape *wanted, char *text, size_t size) {
    const krigo_matrix *matrix = wanted->matrix;
    kg_append(text, size, "%s%s is ", text[0] ? "; " : "", wanted->name);
    kg_append(text, size, matrix->values ? "%zu × %zu" : "missing", matrix->rows, matrix->columns);
    if (!fits(wanted)) {
        kg_append(text, size,
                  !wanted->rows || !wanted->columns ? " but must be empty"
                  : wanted->columns == VECTOR       ? " but must be a vector of %zu"
                                                    : " but must be %zu × %zu",
                  wanted->rows, wanted->columns);
    }
}

static krigo_status check_shapes(krigo_context *context, const krigo_blocks *given) {
    const size_t n = observations(given);
    const size_t t = kg_max(given->kss.rows, 1);
    const shape shapes[] = {
        {"K_XX", &given->kxx, n, n, false},
        {"K_*X", &given->ksx, t, n, false},
        {"K_**", &given->kss, t, t, false},
        {"y", &given->y, n, VECTOR, false},
        {"the observations' mean", &given->mean_x, n, VECTOR, true},
        {"the targets' mean", &given->mean_s, t, VECTOR, true},
        {"the noise matrix", &given->noise_cov, n, n, true},
        {"the claimed mean", &given->claimed_mean, t, VECTOR, true},
        {"the claimed covariance", &given->claimed_cov, t,
         is_vector(&given->claimed_cov, t) ? VECTOR : t, true},
    };
    char text[1024] = "";
    bool all_fit = true;
    for (size_t i = 0; i < KG_COUNT(shapes); i++) {
        if (shapes[i].matrix->values || !shapes[i].optional) {
            describe(&shapes[i], text, sizeof text);
        }
        all_fit = all_fit && fits(&shapes[i]);
    }
    if (!all_fit) {
        const bool transposed = n != t && given->ksx.rows == n && given->ksx.columns == t;
        return KG_REFUSE(context, KRIGO_INVALID_INPUT, KG_DIMENSIONS,
                         "The shapes do not fit %zu observation%s and %zu target%s: %s. %s", n,
                         kg_plural(n), t, kg_plural(t), text,
                         transposed ? "K_*X is transposed: give it one row for each target."
                                    : "Give all of them for the same observations and targets.");
    }
    kg_note(context, "block_sizes", "%zu observation%s and %zu target%s: %s.", n, kg_plural(n), t,
            kg_plural(t), text);
    for (size_t i = 0; i < KG_COUNT(shapes); i++) {
        /* A claim of NaN is a wrong claim, not a wrong call. */
        const krigo_matrix *matrix = shapes[i].matrix;
        if (matrix->values && matrix != &given->claimed_mean && matrix != &given->claimed_cov) {
            KG_TRY(
                kg_audit_entries(context, shapes[i].name, matrix,
                                 shapes[i].columns == VECTOR ? LARGEST_VALUE : KG_LARGEST_ENTRY));
        }
    }
    return KRIGO_OK;
}

static krigo_status check_noise(krigo_context *context, const krigo_blocks *given) {
    const bool observed = observations(given) > 0;
    if (observed && !given->noise_sd == !given->noise_cov.values) {
        return KG_REFUSE(context, KRIGO_INVALID_INPUT, KG_NOISE,
                         "The noise must be stated, and in one way only: as an sd, which is 0 for "
                         "exact readings, or as a covariance matrix.");
    }
    const double sds[] = {given->noise_sd ? *given->noise_sd : 0, given->target_noise_sd};
    for (size_t i = 0; i < KG_COUNT(sds); i++) {
        if (!(sds[i] >= 0 && sds[i] <= LARGEST_VALUE)) {
            return KG_REFUSE(context, sds[i] < 0 ? KRIGO_INVALID_MODEL : KRIGO_INVALID_INPUT,
                             KG_NOISE, "A noise sd is %g. Give a number from 0 to 1e100.", sds[i]);
        }
    }
    if (!observed) {
        kg_note(context, "no_observations", "With no observations, the result is the prior.");
    } else if (given->noise_sd) {
        kg_note_common_noise(context, *given->noise_sd);
    } else {
        kg_note(context, "noise_matrix",
                "The readings' covariance is K + R, where R is the given noise matrix.");
    }
    return KRIGO_OK;
}

static void fill_cross(const krigo_blocks *given, bool transposed, double *joint) {
    const size_t n = observations(given);
    const size_t order = n + given->kss.rows;
    for (size_t s = 0; s < given->kss.rows; s++) {
        for (size_t i = 0; i < n; i++) {
            joint[i + (n + s) * order] = joint[n + s + i * order] =
                given->ksx.values[transposed ? i * n + s : s * n + i];
        }
    }
}

static void fill_diagonal_block(size_t size, const double *block, size_t order, double *corner) {
    for (size_t j = 0; j < size; j++) {
        for (size_t i = 0; i < size; i++) {
            corner[i + j * order] = block[i + j * size];
        }
    }
}

/* The coarsest block decides, but one with fewer than four digits may well be exact. */
static int joint_digits(const krigo_blocks *given) {
    const int each[] = {given->kxx.digits, given->ksx.digits, given->kss.digits};
    int digits = (int)kg_max(kg_max(each[0], each[1]), each[2]);
    for (size_t i = 0; i < KG_COUNT(each); i++) {
        digits = each[i] >= 4 && each[i] < digits ? each[i] : digits;
    }
    return digits;
}

static krigo_status check_joint(krigo_context *context, const krigo_blocks *given, double *joint) {
    const size_t n = observations(given);
    const size_t order = n + given->kss.rows;
    const krigo_matrix matrix = {order, order, joint, NULL, joint_digits(given)};
    const char *name = "The joint matrix, of the observations and then the targets,";
    bool transposed_fits = false;
    fill_cross(given, false, joint);
    const krigo_status status = kg_audit_matrix(context, NULL, name, &matrix, NULL, NULL);
    if (status != KRIGO_INVALID_MODEL) {
        return status;
    }
    if (order == 2 * n) {
        krigo_context *trial = krigo_context_new(&context->settings);
        fill_cross(given, true, joint);
        if (trial) {
            krigo_progress_join(trial, context);
            transposed_fits = krigo_check_matrix(trial, &matrix, NULL) == KRIGO_OK;
        }
        krigo_context_free(trial);
    }
    const char *hint =
        transposed_fits ? "With K_*X transposed it would be valid: give it one row for each target."
                        : "K_XX and K_** are each valid, so K_*X claims more correlation than "
                          "they allow.";
    kg_note(context, transposed_fits ? "cross_transposed" : "cross_too_large", "%s", hint);
    return KG_REFUSE(context, status, NULL, "%s %s", context->message, hint);
}

static krigo_status check_matrices(krigo_context *context, kg_arena *arena, kg_arena *scratch,
                                   const krigo_blocks *given, kg_blocks *blocks) {
    const size_t order = blocks->n + blocks->t;
    const double *kxx = NULL;
    const double *kss = NULL;
    krigo_matrix_summary summary;
    KG_TRY(kg_require_memory(context, 40.0 * (double)order * (double)order, "Conditioning",
                             "Use fewer targets at a time."));
    if (blocks->n == 0) {
        return kg_audit_matrix(context, arena, "K_**", &given->kss, &blocks->joint, NULL);
    }
    KG_TRY(kg_audit_matrix(context, scratch, "K_XX", &given->kxx, &kxx, &summary));
    blocks->kxx_singular = summary.kind == KRIGO_SINGULAR;
    if (given->noise_cov.values) {
        KG_TRY(kg_audit_matrix(context, arena, "The noise matrix", &given->noise_cov,
                               &blocks->noise.matrix, NULL));
        blocks->noise.order = blocks->n;
    }
    KG_TRY(kg_audit_matrix(context, scratch, "K_**", &given->kss, &kss, NULL));
    double *joint = KG_NEW(arena, double, order *order);
    KG_TRY(kg_allocated(context, arena));
    fill_diagonal_block(blocks->n, kxx, order, joint);
    fill_diagonal_block(blocks->t, kss, order, joint + blocks->n * (order + 1));
    kg_arena_free(scratch);
    blocks->joint = joint;
    return check_joint(context, given, joint);
}

krigo_status kg_blocks_new(krigo_context *context, kg_arena *arena, const krigo_blocks *given,
                           kg_blocks *blocks) {
    if (given->target_noise_sd > 0) {
        kg_note(context, "predicts_readings",
                "New readings are predicted: their noise, of sd %.6g, is in the covariance.",
                given->target_noise_sd);
    } else {
        kg_note(context, "predicts_field",
                "The field itself is predicted: no noise is added at the targets.");
    }
    KG_TRY(check_shapes(context, given));
    KG_TRY(check_noise(context, given));
    const double *zeros = KG_NEW(arena, double, kg_max(observations(given), given->kss.rows));
    KG_TRY(kg_allocated(context, arena));
    *blocks = (kg_blocks){.n = observations(given),
                          .t = given->kss.rows,
                          .noise.sd = given->noise_sd ? *given->noise_sd : 0,
                          .y = given->y.values,
                          .mean_x = given->mean_x.values ? given->mean_x.values : zeros,
                          .mean_s = given->mean_s.values ? given->mean_s.values : zeros,
                          .target_noise_sd = given->target_noise_sd};
    kg_arena scratch = {0};
    const krigo_status status = check_matrices(context, arena, &scratch, given, blocks);
    kg_arena_free(&scratch);
    return status;
}
