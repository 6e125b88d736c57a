#include "audit/matrix_rows.h"

#include "base/text.h"
#include "numeric/wide.h"

#include <string.h>

enum { MOST_NAMED = 6, LARGEST_SUPPORT = 32, MOST_DEPENDENCIES = 4 };

/* The indices of up to `most` largest entries of v that matter, largest first. */
static size_t largest_entries(size_t n, const double *v, size_t most, size_t *rows) {
    size_t count = 0;
    for (size_t i = 0; i < n; i++) {
        size_t at = count;
        count += count < most;
        for (; at > 0 && fabs(v[i]) > fabs(v[rows[at - 1]]); at--) {
            if (at < most) {
                rows[at] = rows[at - 1];
            }
        }
        if (at < most) {
            rows[at] = i;
        }
    }
    while (count > 1 && !(fabs(v[rows[count - 1]]) > 1e-6 * fabs(v[rows[0]]))) {
        count--;
    }
    return count;
}

static void name_row(size_t row, const char *const *ids, char *text, size_t size) {
    kg_label number = {""};
    kg_append(number.text, sizeof number.text, "%zu", row + 1);
    kg_append(text, size, "%s", number.text);
    if (ids && strcmp(ids[row], number.text) != 0) {
        kg_label id = {""};
        kg_append(id.text, sizeof id.text, "%s", ids[row]);
        kg_append(text, size, " (%s)", id.text);
    }
}

void kg_name_rows(size_t n, const double *v, const char *const *ids, char *text, size_t size) {
    size_t rows[MOST_NAMED + 1];
    const size_t found = largest_entries(n, v, MOST_NAMED + 1, rows);
    const size_t count = kg_min(found, MOST_NAMED);
    kg_append(text, size, "row%s", kg_plural(count));
    for (size_t i = 0, named = 0; named < count; i++) {
        for (size_t k = 0; k < count; k++) {
            if (rows[k] == i) {
                kg_append(text, size, named == 0 ? " " : named + 1 == found ? " and " : ", ");
                name_row(i, ids, text, size);
                named++;
            }
        }
    }
    kg_append(text, size, "%s", found > count ? " and others" : "");
}

static double quadratic_form(const kg_eigenvalues *spectrum, const double *v) {
    const size_t n = spectrum->n;
    kg_dd sum = {0, 0};
    for (size_t j = 0; j < n; j++) {
        const kg_dd row =
            kg_wide_dot(n, kg_wide_of(spectrum->k + j * n, NULL, n), kg_wide_of(v, NULL, n));
        sum = kg_dd_add(sum, kg_dd_scale(row, v[j]));
    }
    return sum.hi * spectrum->scale[0] * spectrum->scale[0];
}

/* Brackets the least eigenvalue within a factor of two by bisection. Just beyond it, inverse
 * iteration favours the negative eigenvalues at least twofold a step. */
static krigo_status least_eigenvector(const kg_eigenvalues *spectrum, double slack, double *v) {
    double failing = slack;
    double passing = 2 * (double)spectrum->n; /* the scale keeps every entry below 1 */
    bool definite = false;
    while (passing > 2 * failing) {
        const double middle = sqrt(failing * passing);
        KG_TRY(kg_eigenvalues_above(spectrum, middle, &definite));
        *(definite ? &passing : &failing) = middle;
    }
    KG_TRY(kg_eigenvalues_above(spectrum, 1.25 * passing, &definite));
    kg_eigenvalues_least(spectrum, 80, v);
    return KRIGO_OK;
}

/* Replaces v by the least eigenvector on these rows alone, if its eigenvalue is below −slack. */
static krigo_status try_rows(const kg_eigenvalues *spectrum, const size_t *rows, size_t count,
                             double slack, double *v, bool *found) {
    double block[LARGEST_SUPPORT * LARGEST_SUPPORT];
    double values[LARGEST_SUPPORT];
    const double scale = spectrum->scale[0];
    for (size_t j = 0; j < count; j++) {
        for (size_t i = 0; i < count; i++) {
            block[i + j * count] = spectrum->k[rows[i] + rows[j] * spectrum->n] * scale * scale;
        }
    }
    KG_TRY(kg_eigen(spectrum->context, count, block, count, true, values));
    *found = values[0] < -slack;
    if (*found) {
        memset(v, 0, spectrum->n * sizeof *v);
        for (size_t i = 0; i < count; i++) {
            v[rows[i]] = block[i];
        }
    }
    return KRIGO_OK;
}

krigo_status kg_find_witness(const kg_eigenvalues *spectrum, double slack, double *v, double *form,
                             double *least) {
    KG_TRY(least_eigenvector(spectrum, slack, v));
    *least = quadratic_form(spectrum, v);
    size_t rows[LARGEST_SUPPORT];
    const size_t most = largest_entries(spectrum->n, v, LARGEST_SUPPORT, rows);
    bool found = false;
    for (size_t count = 1; !found && count <= most; count++) {
        KG_TRY(try_rows(spectrum, rows, count, fmax(slack, -*least / 100), v, &found));
    }
    *form = quadratic_form(spectrum, v);
    return KRIGO_OK;
}

krigo_status kg_find_dependencies(kg_arena *scratch, const kg_eigenvalues *spectrum, double slack,
                                  const char *const *ids, size_t *rank, char *text, size_t size) {
    const size_t n = spectrum->n;
    size_t *order = KG_NEW(scratch, size_t, n);
    KG_TRY(kg_allocated(spectrum->context, scratch));
    kg_eigenvalues_load(spectrum, 0);
    KG_TRY(kg_cholesky_pivoted(spectrum->context, n, spectrum->factor, n, slack, order, rank));
    *rank = kg_min(*rank, n - 1); /* the pivots can all exceed an eigenvalue that is too small */
    double *combination = spectrum->work;
    double *by_row = spectrum->work + n;
    for (size_t row = *rank; row < kg_min(n, *rank + MOST_DEPENDENCIES); row++) {
        for (size_t j = 0; j < *rank; j++) {
            combination[j] = spectrum->factor[row + j * n];
        }
        if (*rank > 0) {
            kg_trsm(1, KG_LEFT, KG_TRANSPOSED, *rank, 1, spectrum->factor, n, combination, n);
        }
        memset(by_row, 0, n * sizeof *by_row);
        for (size_t j = 0; j < *rank; j++) {
            by_row[order[j]] = combination[j];
        }
        kg_append(text, size, " Row ");
        name_row(order[row], ids, text, size);
        if (kg_norm(n, by_row) > slack) {
            kg_append(text, size, " follows from ");
            kg_name_rows(n, by_row, ids, text, size);
        } else {
            kg_append(text, size, " is zero");
        }
        kg_append(text, size, ".");
    }
    if (n - *rank > MOST_DEPENDENCIES) {
        kg_append(text, size, " There are %zu more such rows.", n - *rank - MOST_DEPENDENCIES);
    }
    return KRIGO_OK;
}
