#include "model/parameters.h"

#include "numeric/dense.h"

#define Z95 1.959963984540054

/* An sd of θ beyond this says only that the readings do not determine it: e^(1.96·7) ≈ 10⁶. */
#define WIDEST 7.0

/* Added to the unit diagonal, so that parameters which only act together get WIDEST. */
#define RIDGE 1e-10

const char *kg_row_title(kg_arena *arena, const kg_parameters *table, size_t row) {
    const kg_kernel *kernel = &table->kernel;
    const kg_parameter *parameter = kg_row(table, row);
    if (parameter == &table->noise) {
        return "noise.sd";
    }
    const kg_term *term = &kernel->terms[parameter->term];
    size_t alike = 0;
    for (size_t t = 0; t < kernel->term_count; t++) {
        alike += kernel->terms[t].family == term->family;
    }
    char title[512] = "";
    kg_append(title, sizeof title, "%s", kg_family_name(term->family));
    if (alike > 1) {
        kg_append(title, sizeof title, "#%zu", parameter->term + 1);
    }
    kg_append(title, sizeof title, ".%s", kg_role_name(parameter->role));
    if (parameter->role == KG_LENGTH && term->length_count > 1) {
        kg_append(title, sizeof title, "[");
        kg_append_coordinates(kernel, parameter->axes, title, sizeof title);
        kg_append(title, sizeof title, "]");
    }
    return kg_copy_text(arena, title);
}

/* The roots of the diagonal of the information's inverse. `work` holds count² numbers. */
static void standard_errors(const kg_estimate *estimate, double *work, double *errors) {
    const size_t count = estimate->count;
    for (size_t i = 0; i < count; i++) {
        errors[i] = 1 / sqrt(fmax(estimate->information[i + i * count], 1e-100));
    }
    for (size_t k = 0; k < count * count; k++) {
        const size_t i = k % count, j = k / count;
        work[k] = i == j ? 1 + RIDGE : estimate->information[k] * errors[i] * errors[j];
    }
    const bool regular = kg_cholesky(1, count, work, count) == count;
    if (regular) {
        kg_cholesky_invert(1, count, work, count);
    }
    for (size_t i = 0; i < count; i++) {
        errors[i] = regular ? errors[i] * sqrt(work[i + i * count]) : INFINITY;
    }
}

/* Wald's limits in θ. A variance that the readings can hardly tell from 0 has a vast sd in its
 * logarithm, though not in itself: there the upper limit goes on in proportion to the sd. */
static void set_limits(kg_role role, double error, krigo_parameter *p) {
    const kg_role_facts *facts = &kg_roles[role];
    const double theta = facts->link(p->value);
    const double reach = role == KG_AZIMUTH ? fmin(Z95 * error, M_PI_2) : Z95 * fmin(error, WIDEST);
    const double power = role == KG_VARIANCE ? 1 : role == KG_NOISE_SD ? 2 : 0;
    const double up = power * error > 1 ? (Z95 + fmin(log(power * error), 50)) / power : reach;
    p->lower = fmax(facts->unlink(theta - reach), facts->least);
    p->upper = fmin(facts->unlink(theta + up), role == KG_RATIO ? 1 : facts->most);
}

krigo_status kg_parameters_list(krigo_context *context, kg_arena *arena, const kg_parameters *table,
                                const kg_estimate *estimate, const krigo_parameter **list) {
    krigo_parameter *rows = KG_NEW(arena, krigo_parameter, kg_row_count(table));
    double *work = KG_NEW(arena, double, (estimate->count * estimate->count));
    KG_TRY(kg_allocated(context, arena));
    double errors[KG_MAX_ROWS] = {0};
    standard_errors(estimate, work, errors);
    for (size_t row = 0, k = 0; row < kg_row_count(table); row++) {
        const kg_parameter *parameter = kg_row(table, row);
        rows[row] = (krigo_parameter){kg_row_title(arena, table, row), parameter->value, NAN, NAN};
        if (estimate->fitted[row]) {
            set_limits(parameter->role, errors[k++], &rows[row]);
        }
    }
    *list = rows;
    return kg_allocated(context, arena);
}
