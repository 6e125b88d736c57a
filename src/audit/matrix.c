#include "audit/matrix.h"

#include "audit/matrix_rows.h"
#include "base/text.h"
#include "numeric/dense.h"

#include <float.h>
#include <math.h>

/* Shares of the largest entry. A product such as K_*X·solve(K, K_X*) is seldom more asymmetric than
 * the first, and a defect beyond the second is hardly the work of round-off in doubles. */
#define HARMLESS_ASYMMETRY 1e-10
#define COMPUTED_DEFECT 1e-6

typedef struct {
    const char *name;
    const krigo_matrix *given;
    double largest; /* of the entries' sizes */
    krigo_matrix_summary summary;
} examination;

/* What counts as round-off in a matrix of that norm. */
static double roundoff_slack(size_t n, double norm) { return 4 * (double)n * DBL_EPSILON * norm; }

/* The step of the last printed digit of the largest entry; 0 if too few digits hint at rounding. */
static double printed_step(const examination *exam) {
    const int digits = exam->given->digits;
    return digits >= 2 && digits < DBL_DECIMAL_DIG
               ? pow(10, floor(log10(exam->largest)) + 1 - digits)
               : 0;
}

static bool is_single_precision(const krigo_matrix *matrix) {
    for (size_t i = 0; i < matrix->rows * matrix->columns; i++) {
        const double value = matrix->values[i];
        if (fabs(value) > FLT_MAX || value != (float)value) {
            return false;
        }
    }
    return true;
}

/* Names the rounding that would explain a defect of that size, if one would. `steps` is how many
 * roundings of one entry can add up in it. */
static bool blame_rounding(const examination *exam, double defect, double steps, char *text,
                           size_t size) {
    if (defect <= steps * FLT_EPSILON * exam->largest && is_single_precision(exam->given)) {
        kg_append(text, size,
                  "Its entries are in single precision (float32), and that rounding alone would "
                  "explain the defect: compute it in double precision from the start.");
    } else if (defect <= steps * printed_step(exam)) {
        kg_append(text, size,
                  "It has only %d significant digits, and that rounding alone would explain the "
                  "defect: save it again with 17, or as .npy of float64.",
                  exam->given->digits);
    }
    return text[0] != '\0';
}

krigo_status kg_audit_entries(krigo_context *context, const char *name, const krigo_matrix *matrix,
                              double limit) {
    for (size_t i = 0; i < matrix->rows * matrix->columns; i++) {
        if (!(fabs(matrix->values[i]) <= limit)) {
            return KG_REFUSE(context, KRIGO_INVALID_INPUT, KG_DIMENSIONS,
                             "%s holds %g in row %zu, column %zu. Every entry must be a number "
                             "within ±1e%.0f.",
                             name, matrix->values[i], i / matrix->columns + 1,
                             i % matrix->columns + 1, log10(limit));
        }
    }
    return KRIGO_OK;
}

typedef struct {
    double gap;
    size_t row, column;
} pair;

static void keep_worse(pair *worst, pair other) {
    *worst = other.gap > worst->gap ? other : *worst;
}

static void describe_pair(const krigo_matrix *matrix, pair p, char *text, size_t size) {
    kg_append(text, size,
              "The worst pair is row %zu, column %zu (%.15g) against row %zu, column %zu (%.15g).",
              p.row + 1, p.column + 1, matrix->values[p.row * matrix->rows + p.column],
              p.column + 1, p.row + 1, matrix->values[p.column * matrix->rows + p.row]);
}

static krigo_status refuse_asymmetric(krigo_context *context, examination *exam, pair worst) {
    exam->summary.kind = KRIGO_ASYMMETRIC;
    char where[256] = "";
    char cure[256] = "";
    describe_pair(exam->given, worst, where, sizeof where);
    if (!blame_rounding(exam, worst.gap, 1.01, cure, sizeof cure)) {
        kg_append(cure, sizeof cure, "%s",
                  worst.gap <= COMPUTED_DEFECT * exam->largest
                      ? "So small a gap is usually round-off from computing it, above all with an "
                        "explicit inverse: give (K + Kᵀ)/2."
                      : "Check that its rows and columns are in the same order.");
    }
    return KG_REFUSE(context, KRIGO_INVALID_MODEL, KG_VALIDITY,
                     "%s is not symmetric, as a covariance must be. %s %s", exam->name, where,
                     cure);
}

static krigo_status require_symmetry(krigo_context *context, examination *exam) {
    const size_t n = exam->given->rows;
    const double *a = exam->given->values;
    pair worst = {0};
    pair in_own_units = {0};
    for (size_t i = 0; i < n; i++) {
        for (size_t j = i; j < n; j++) {
            exam->largest = fmax(exam->largest, fmax(fabs(a[i * n + j]), fabs(a[j * n + i])));
            const double gap = fabs(a[i * n + j] - a[j * n + i]);
            keep_worse(&worst, (pair){gap, i, j});
            if (gap > 0 && a[i * n + i] > 0 && a[j * n + j] > 0) {
                keep_worse(&in_own_units,
                           (pair){gap / sqrt(a[i * n + i]) / sqrt(a[j * n + j]), i, j});
            }
        }
    }
    const double slack = roundoff_slack(n, exam->largest);
    if (worst.gap > fmax(slack, HARMLESS_ASYMMETRY * exam->largest)) {
        return refuse_asymmetric(context, exam, worst);
    }
    if (worst.gap > slack || in_own_units.gap > COMPUTED_DEFECT) {
        char where[256] = "";
        describe_pair(exam->given, worst.gap > slack ? worst : in_own_units, where, sizeof where);
        kg_note(context, "matrix_nearly_symmetric",
                "%s is symmetric only to within %.2g of its largest entry, as round-off can leave "
                "it; its upper triangle is used. %s",
                exam->name, worst.gap / exam->largest, where);
    }
    return KRIGO_OK;
}

static void scale_by_largest(const examination *exam, const kg_eigenvalues *spectrum) {
    for (size_t i = 0; i < spectrum->n; i++) {
        spectrum->scale[i] = exam->largest > 0 ? 1 / sqrt(exam->largest) : 1;
    }
}

/* To a correlation matrix, so that rows in different units weigh alike. */
static void scale_by_diagonal(const examination *exam, const kg_eigenvalues *spectrum) {
    scale_by_largest(exam, spectrum);
    for (size_t i = 0; i < spectrum->n; i++) {
        const double variance = spectrum->k[i + i * spectrum->n];
        if (variance > 1e-150 * exam->largest) {
            spectrum->scale[i] = 1 / sqrt(variance);
        }
    }
}

static krigo_status refuse_indefinite(kg_arena *scratch, examination *exam,
                                      const kg_eigenvalues *spectrum, double slack) {
    krigo_context *context = spectrum->context;
    const size_t n = spectrum->n;
    double *v = KG_NEW(scratch, double, n);
    KG_TRY(kg_allocated(context, scratch));
    double form = 0;
    double least = 0;
    KG_TRY(kg_find_witness(spectrum, slack, v, &form, &least));
    if (!(form < 0)) { /* a failed factorisation alone proves nothing */
        return KRIGO_OK;
    }
    exam->summary.kind = KRIGO_INDEFINITE;
    KG_TRY(kg_set_witness(context, v, n));
    char rows[1024] = "";
    char cure[256] = "";
    kg_name_rows(n, v, exam->given->ids, rows, sizeof rows);
    /* Independent roundings make a matrix of norm about step·√(n/3), and never above step·n/2. */
    const double steps = fmin((double)n / 2, sqrt((double)n));
    if (!blame_rounding(exam, -least * exam->largest, steps, cure, sizeof cure)) {
        kg_append(cure, sizeof cure, "%s",
                  -least <= COMPUTED_DEFECT
                      ? "So small a defect can be round-off from a difference of larger matrices, "
                        "such as a posterior covariance. If so, start from the prior and all the "
                        "readings, or set the negative eigenvalues to zero yourself."
                      : "Check those rows' entries, and that all come from one valid model; noise "
                        "or jitter would only hide the fault.");
    }
    return KG_REFUSE(context, KRIGO_INVALID_MODEL, KG_VALIDITY,
                     "%s is not a valid covariance: the witness v, a combination of %s, would have "
                     "the negative variance vᵀKv = %.3g. Its least eigenvalue is about %.3g. %s",
                     exam->name, rows, form * exam->largest, least * exam->largest, cure);
}

static krigo_status note_singular(kg_arena *scratch, examination *exam,
                                  const kg_eigenvalues *spectrum, double slack) {
    char rows[2048] = "";
    exam->summary.kind = KRIGO_SINGULAR;
    KG_TRY(kg_find_dependencies(scratch, spectrum, slack, exam->given->ids, &exam->summary.rank,
                                rows, sizeof rows));
    kg_note(spectrum->context, "matrix_singular",
            "%s is valid but singular to within round-off, with rank %zu of %zu.%s", exam->name,
            exam->summary.rank, spectrum->n, rows);
    return KRIGO_OK;
}

static krigo_status classify(kg_arena *scratch, examination *exam, const kg_eigenvalues *spectrum) {
    const size_t n = spectrum->n;
    bool definite = false;
    scale_by_diagonal(exam, spectrum);
    const double norm = fmax(1, kg_eigenvalues_norm(spectrum));
    const double slack = roundoff_slack(n, norm);
    KG_TRY(kg_eigenvalues_above(spectrum, -slack, &definite));
    if (definite) {
        const double least = kg_eigenvalues_least(spectrum, 8, spectrum->work) + slack;
        exam->summary = (krigo_matrix_summary){KRIGO_POSITIVE_DEFINITE, n, fmax(1, norm / least)};
        kg_note(spectrum->context, "matrix_positive_definite",
                "%s is positive definite, with a condition number of about %.2g.", exam->name,
                exam->summary.condition);
        return KRIGO_OK;
    }
    KG_TRY(kg_eigenvalues_above(spectrum, slack, &definite));
    if (definite) {
        return note_singular(scratch, exam, spectrum, slack);
    }
    /* Small rows may be all round-off, as in a posterior covariance, so the verdict is by the norm.
     */
    scale_by_largest(exam, spectrum);
    const double overall = roundoff_slack(n, fmax(1, kg_eigenvalues_norm(spectrum)));
    KG_TRY(kg_eigenvalues_above(spectrum, overall, &definite));
    KG_TRY(definite ? KRIGO_OK : refuse_indefinite(scratch, exam, spectrum, overall));
    KG_TRY(note_singular(scratch, exam, spectrum, overall));
    kg_note(spectrum->context, "small_rows_invalid",
            "The matrix's smallest rows are not valid on their own scale, and count as round-off "
            "beside the "
            "largest; if they are in other units, test it again as a correlation matrix.");
    return KRIGO_OK;
}

static krigo_status examine(krigo_context *context, kg_arena *arena, kg_arena *scratch,
                            examination *exam, const double **symmetric) {
    const krigo_matrix *given = exam->given;
    const size_t n = given->rows;
    if (n == 0 || n != given->columns || !given->values) {
        return KG_REFUSE(context, KRIGO_INVALID_INPUT, KG_DIMENSIONS,
                         "%s is %zu × %zu, but a covariance matrix is square and not empty. Give "
                         "one row and one column for each site.",
                         exam->name, n, given->columns);
    }
    KG_TRY(kg_require_memory(context, 24.0 * (double)n * (double)n, "Testing the matrix",
                             "Use fewer sites."));
    KG_TRY(kg_audit_entries(context, exam->name, given, KG_LARGEST_ENTRY));
    KG_TRY(require_symmetry(context, exam));
    kg_arena *home = symmetric ? arena : scratch;
    double *copy = KG_COPY(home, double, given->values, n *n);
    KG_TRY(kg_allocated(context, home));
    kg_mirror_lower(n, copy, n);
    if (symmetric) {
        *symmetric = copy;
    }
    kg_eigenvalues spectrum;
    KG_TRY(kg_eigenvalues_new(context, scratch, n, copy, &spectrum));
    return classify(scratch, exam, &spectrum);
}

krigo_status kg_audit_matrix(krigo_context *context, kg_arena *arena, const char *name,
                             const krigo_matrix *matrix, const double **symmetric,
                             krigo_matrix_summary *summary) {
    examination exam = {.name = name, .given = matrix, .summary.condition = INFINITY};
    kg_arena scratch = {0};
    const krigo_status status = examine(context, arena, &scratch, &exam, symmetric);
    kg_arena_free(&scratch);
    if (summary) {
        *summary = exam.summary;
    }
    return status;
}

krigo_status krigo_check_matrix(krigo_context *context, const krigo_matrix *matrix,
                                krigo_matrix_summary *summary) {
    if (matrix->rows == matrix->columns) {
        kg_note(context, "matrix_size", "The matrix is %zu × %zu.", matrix->rows, matrix->columns);
    }
    return KG_PART(context, NULL, 1,
                   kg_audit_matrix(context, NULL, "The matrix", matrix, NULL, summary));
}
