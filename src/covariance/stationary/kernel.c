#include "covariance/stationary/kernel.h"

#include "base/text.h"

#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char *kg_family_name(kg_family family) {
    static const char *const names[] = {"exponential", "matern32",  "matern52", "matern",
                                        "gaussian",    "spherical", "periodic", "nugget"};
    return names[family];
}

static double radians(double angle) { return angle * (M_PI / 180); }
static double degrees(double angle) { return angle / (M_PI / 180); }

const kg_role_facts kg_roles[] = {[KG_VARIANCE] = {"variance", 0, INFINITY, log, exp},
                                  [KG_LENGTH] = {"length", KG_MIN_LENGTH, KG_MAX_LENGTH, log, exp},
                                  [KG_NU] = {"nu", KG_MIN_NU, KG_MAX_NU, log, exp},
                                  [KG_PERIOD] = {"period", KG_MIN_LENGTH, KG_MAX_LENGTH, log, exp},
                                  [KG_RATIO] = {"ratio", KG_MIN_RATIO, 1 / KG_MIN_RATIO, log, exp},
                                  [KG_AZIMUTH] = {"azimuth", -1e9, 1e9, radians, degrees},
                                  [KG_DIP] = {"dip", -1e9, 1e9, radians, degrees},
                                  [KG_ROLL] = {"roll", -1e9, 1e9, radians, degrees},
                                  [KG_NOISE_SD] = {"sd", 0, INFINITY, log, exp},
                                  [KG_FAMILY_SHAPE] = {"shape", 0, INFINITY, log, exp}};

size_t kg_kernel_free_count(const kg_kernel *kernel) {
    size_t count = 0;
    for (size_t p = 0; p < kernel->parameter_count; p++) {
        count += kernel->parameters[p].free;
    }
    return count;
}

size_t kg_product_end(const kg_kernel *kernel, size_t first) {
    size_t end = first + 1;
    while (end < kernel->term_count && !kernel->terms[end].starts_product) {
        end++;
    }
    return end;
}

size_t kg_product_start(const kg_kernel *kernel, size_t term) {
    while (!kernel->terms[term].starts_product) {
        term--;
    }
    return term;
}

static kg_axes product_axes(const kg_kernel *kernel, size_t first, bool nuggets_only) {
    kg_axes axes = 0;
    for (size_t t = first, end = kg_product_end(kernel, first); t < end; t++) {
        axes |= !nuggets_only || kernel->terms[t].family == KG_NUGGET ? kernel->terms[t].axes : 0;
    }
    return axes;
}

kg_axes kg_product_axes(const kg_kernel *kernel, size_t first) {
    return product_axes(kernel, first, false);
}

kg_axes kg_product_nugget_axes(const kg_kernel *kernel, size_t first) {
    return product_axes(kernel, first, true);
}

kg_products kg_lasting_products(const kg_kernel *kernel, kg_axes spanned) {
    kg_products lasting = 0;
    for (size_t first = 0, p = 0; first < kernel->term_count;
         first = kg_product_end(kernel, first), p++) {
        lasting |= (kg_products) !(kg_product_nugget_axes(kernel, first) & spanned) << p;
    }
    return lasting;
}

kg_label kg_term_name(const kg_kernel *kernel, size_t term) {
    const kg_family family = kernel->terms[term].family;
    size_t alike = 0;
    for (size_t t = 0; t < kernel->term_count; t++) {
        alike += kernel->terms[t].family == family;
    }
    kg_label name = {""};
    kg_append(name.text, sizeof name.text, "%s", kg_family_name(family));
    if (alike > 1) {
        kg_append(name.text, sizeof name.text, "#%zu", term + 1);
    }
    return name;
}

bool kg_product_is_nugget(const kg_kernel *kernel, size_t first) {
    return kg_product_nugget_axes(kernel, first) == kg_all_axes(kernel->dimensions);
}

double kg_product_variance(const kg_kernel *kernel, size_t term) {
    const size_t first = kg_product_start(kernel, term);
    double product = 1;
    for (size_t t = first, end = kg_product_end(kernel, first); t < end; t++) {
        product *= kernel->parameters[kernel->terms[t].variance].value;
    }
    return product;
}

bool kg_kernel_has(const kg_kernel *kernel, kg_family family) {
    for (size_t t = 0; t < kernel->term_count; t++) {
        if (kernel->terms[t].family == family) {
            return true;
        }
    }
    return false;
}

bool kg_kernel_sees_all(const kg_kernel *kernel) {
    for (size_t t = 0; t < kernel->term_count; t++) {
        if (kernel->terms[t].axes != kg_all_axes(kernel->dimensions)) {
            return false;
        }
    }
    return true;
}

int kg_length_along(const kg_kernel *kernel, const kg_term *term, size_t axis) {
    int length = term->length;
    while (!kg_has_axis(kernel->parameters[length].axes, axis)) {
        length++;
    }
    return length;
}

static double summed_variance(const kg_kernel *kernel, bool nuggets_only) {
    double sum = 0;
    for (size_t first = 0; first < kernel->term_count; first = kg_product_end(kernel, first)) {
        const bool counts = !nuggets_only || kg_product_is_nugget(kernel, first);
        sum += counts ? kg_product_variance(kernel, first) : 0;
    }
    return sum;
}

double kg_kernel_variance(const kg_kernel *kernel) { return summed_variance(kernel, false); }
double kg_kernel_nugget(const kg_kernel *kernel) { return summed_variance(kernel, true); }

static kg_dd_angle angle_of(const kg_kernel *kernel, int parameter) {
    return kg_dd_sincos(kg_dd_of(kernel->parameters[parameter].value), 360);
}

/* (a, b) ← (a·cos + b·sin, b·cos − a·sin) */
static void turn(kg_dd_angle angle, kg_dd *a, kg_dd *b) {
    for (int i = 0; i < 3; i++) {
        const kg_dd first = kg_dd_add(kg_dd_mul(a[i], angle.cosine), kg_dd_mul(b[i], angle.sine));
        b[i] = kg_dd_sub(kg_dd_mul(b[i], angle.cosine), kg_dd_mul(a[i], angle.sine));
        a[i] = first;
    }
}

/* At first the axes point along the azimuth, to its right, and down. The dip lowers the first, and
 * the roll the second. */
kg_frame kg_frame_of(const kg_kernel *kernel, const kg_term *term) {
    if (term->azimuth < 0) {
        return (kg_frame){0};
    }
    const kg_dd_angle azimuth = angle_of(kernel, term->azimuth);
    kg_frame frame = {
        2, {{azimuth.sine, azimuth.cosine}, {azimuth.cosine, kg_dd_neg(azimuth.sine)}}, {{1}}};
    if (term->dip < 0) {
        return frame;
    }
    const kg_dd_angle dip = angle_of(kernel, term->dip), roll = angle_of(kernel, term->roll);
    frame.count = 3;
    frame.rows[2][2] = kg_dd_of(-1);
    turn(dip, frame.rows[0], frame.rows[2]);
    turn(roll, frame.rows[1], frame.rows[2]);
    const double turns[3][3] = {
        {dip.cosine.hi * roll.cosine.hi, -dip.cosine.hi * roll.sine.hi, dip.sine.hi},
        {roll.sine.hi, roll.cosine.hi, 0},
        {0, 0, 1}};
    memcpy(frame.turns, turns, sizeof turns);
    return frame;
}

void kg_term_metric(const kg_kernel *kernel, size_t term, double *a) {
    const kg_term *t = &kernel->terms[term];
    const kg_frame frame = kg_frame_of(kernel, t);
    const size_t d = kernel->dimensions;
    memset(a, 0, d * d * sizeof *a);
    size_t row = 0;
    for (kg_axes rows = t->axes; rows; rows &= rows - 1, row++) {
        const size_t axis = (size_t)__builtin_ctzll(rows);
        const double length = kernel->parameters[kg_length_along(kernel, t, axis)].value *
                              (row == 1 && t->ratio >= 0 ? kernel->parameters[t->ratio].value : 1);
        a[axis * d + axis] = 1 / length;
        kg_axes columns = t->axes;
        for (size_t k = 0; row < frame.count && k < frame.count; k++, columns &= columns - 1) {
            a[axis * d + (size_t)__builtin_ctzll(columns)] = frame.rows[row][k].hi / length;
        }
    }
}

static krigo_status check_parameter(krigo_context *context, const kg_kernel *kernel,
                                    const kg_parameter *parameter) {
    const double limit[2] = {kg_roles[parameter->role].least, kg_roles[parameter->role].most};
    const double value = parameter->value;
    const char *name = kg_role_name(parameter->role);
    const char *family = kg_family_name(kernel->terms[parameter->term].family);
    if (isnan(value) || (value >= limit[0] && value <= limit[1])) {
        return KRIGO_OK;
    }
    if (value <= 0 && limit[0] >= 0) {
        return KG_REFUSE(context, KRIGO_INVALID_MODEL, KG_VALIDITY,
                         "The %s of the kernel's %s term is %g, which no covariance can have. Give "
                         "a positive %s, or write %s=fit.",
                         name, family, value, name, name);
    }
    return KG_REFUSE(context, KRIGO_INVALID_INPUT, KG_VALIDITY,
                     "The %s of the kernel's %s term is %g, but it must lie between %g and %g. %s",
                     name, family, value, limit[0], limit[1],
                     parameter->role == KG_NU && value > 1 ? "For a smoother field use gaussian."
                                                           : "Give a value in that range.");
}

krigo_status kg_kernel_check(krigo_context *context, const kg_kernel *kernel) {
    for (size_t p = 0; p < kernel->parameter_count; p++) {
        KG_TRY(check_parameter(context, kernel, &kernel->parameters[p]));
    }
    if (isinf(kg_kernel_variance(kernel))) {
        return KG_REFUSE(context, KRIGO_INVALID_INPUT, KG_VALIDITY,
                         "The kernel's total variance is too large for a double. Give the values "
                         "in larger units.");
    }
    return KRIGO_OK;
}

/* The fewest digits that read back to `value`: %g drops trailing zeros, so 15 covers all below. */
kg_label kg_spell(const kg_parameter *parameter) {
    kg_label label = {"fit"};
    for (int digits = 15; !parameter->free && digits <= 17; digits++) {
        (void)snprintf(label.text, sizeof label.text, "%.*g", digits, parameter->value);
        if (strtod(label.text, NULL) == parameter->value) {
            break;
        }
    }
    return label;
}

static void append_name(const char *name, char *text, size_t size) {
    const bool plain = name[0] && !strchr("0123456789 ", name[0]) &&
                       name[strlen(name) - 1] != ' ' && !strpbrk(name, ",]\"\t\r\n");
    kg_append(text, size, "%s", plain ? "" : "\"");
    for (const char *rest = name; *rest;) { /* a quote is doubled */
        const size_t length = strcspn(rest, "\"");
        kg_append(text, size, "%.*s%s", (int)length, rest, rest[length] ? "\"\"" : "");
        rest += length + (rest[length] != 0);
    }
    kg_append(text, size, "%s", plain ? "" : "\"");
}

void kg_append_coordinates(const kg_kernel *kernel, kg_axes axes, char *text, size_t size) {
    const char *separator = "";
    for (size_t c = 0; c < kernel->dimensions - (kernel->geometry == KRIGO_SPHERE); c++) {
        if (axes & kg_axes_of_coordinate(kernel->geometry, c)) {
            kg_append(text, size, "%s", separator);
            separator = ",";
            if (kernel->names && kernel->names[c]) {
                append_name(kernel->names[c], text, size);
            } else {
                kg_append(text, size, "%zu", c + 1);
            }
        }
    }
}

static void append_term(const kg_kernel *kernel, size_t t, char *text, size_t size) {
    const kg_term *term = &kernel->terms[t];
    const int indices[] = {term->variance, term->length,  term->nu,  term->period,
                           term->ratio,    term->azimuth, term->dip, term->roll};
    const bool timed = kg_has_time_length(kernel, term);
    kg_append(text, size, "%s(", kg_family_name(term->family));
    for (kg_role role = KG_VARIANCE; role <= KG_ROLL; role++) {
        if (indices[role] < 0) {
            continue;
        }
        const size_t count = role == KG_LENGTH ? term->length_count - timed : 1;
        kg_append(text, size, "%s%s=%s", role == KG_VARIANCE ? "" : ", ", kg_role_name(role),
                  count > 1 ? "[" : "");
        for (size_t i = 0; i < count; i++) {
            kg_append(text, size, "%s%s", i ? ", " : "",
                      kg_spell(&kernel->parameters[(size_t)indices[role] + i]).text);
        }
        kg_append(text, size, "%s", count > 1 ? "]" : "");
        if (role == KG_LENGTH && timed) {
            kg_append(text, size, ", time_length=%s",
                      kg_spell(&kernel->parameters[(size_t)term->length + count]).text);
        }
    }
    const kg_axes all = kg_all_axes(kernel->dimensions);
    if (term->axes != all && (term->axes == kernel->time || term->axes == (all & ~kernel->time))) {
        kg_append(text, size, ", on=%s", term->axes == kernel->time ? "time" : "space");
    } else if (term->axes != all) {
        kg_append(text, size, ", on=[");
        kg_append_coordinates(kernel, term->axes, text, size);
        kg_append(text, size, "]");
    }
    kg_append(text, size, ")");
}

char *kg_kernel_format(kg_arena *arena, const kg_kernel *kernel) {
    size_t names = 8;
    for (size_t c = 0; c < kernel->dimensions - (kernel->geometry == KRIGO_SPHERE); c++) {
        names += 4 + (kernel->names && kernel->names[c] ? 2 * strlen(kernel->names[c]) : 0);
    }
    const size_t size = 1 + (24 + names) * kernel->term_count + 40 * kernel->parameter_count;
    char *text = KG_NEW(arena, char, size);
    if (!text) {
        return NULL;
    }
    const locale_t before = kg_enter_c_locale();
    for (size_t t = 0; t < kernel->term_count; t++) {
        if (t > 0) {
            kg_append(text, size, "%s", kernel->terms[t].starts_product ? " + " : " * ");
        }
        append_term(kernel, t, text, size);
    }
    kg_leave_c_locale(before);
    return text;
}
