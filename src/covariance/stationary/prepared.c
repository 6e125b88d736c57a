/* Prepares a kernel for evaluation. */
#include "covariance/stationary/prepared.h"

static kg_profile profile_of(const kg_kernel *kernel, const kg_term *term) {
    static const kg_profile profiles[] = {
        [KG_EXPONENTIAL] = KG_PROFILE_EXPONENTIAL, [KG_MATERN32] = KG_PROFILE_MATERN32,
        [KG_MATERN52] = KG_PROFILE_MATERN52,       [KG_MATERN] = KG_PROFILE_TABLE,
        [KG_GAUSSIAN] = KG_PROFILE_GAUSSIAN,       [KG_SPHERICAL] = KG_PROFILE_SPHERICAL,
        [KG_PERIODIC] = KG_PROFILE_GAUSSIAN,       [KG_NUGGET] = KG_PROFILE_SPIKE};
    if (term->family == KG_MATERN && !kernel->parameters[term->nu].free) {
        const double nu = kernel->parameters[term->nu].value;
        if (nu == 0.5 || nu == 1.5 || nu == 2.5) {
            return profiles[nu == 0.5 ? KG_EXPONENTIAL : nu == 1.5 ? KG_MATERN32 : KG_MATERN52];
        }
    }
    return profiles[term->family];
}

static void set_metric(const kg_kernel *kernel, const kg_term *term, kg_prepared_term *factor) {
    const kg_parameter *parameters = kernel->parameters;
    kg_radial *radial = &factor->radial;
    if (term->period >= 0) {
        factor->period = parameters[term->period].value;
        radial->frequency = 1 / factor->period;
    }
    factor->frame = kg_frame_of(kernel, term);
    radial->turned = factor->frame.count;
    for (size_t k = 0; k < 9; k++) {
        radial->frame[k / 3][k % 3] = factor->frame.rows[k / 3][k % 3].hi;
        radial->turns[k / 3][k % 3] = factor->frame.turns[k / 3][k % 3];
    }
    for (size_t a = 0; term->length >= 0 && a < radial->dimensions; a++) {
        factor->lengths[a] = kg_length_along(kernel, term, radial->axes[a]);
        const double length = parameters[factor->lengths[a]].value;
        const double ratio = term->ratio >= 0 && a == 1 ? parameters[term->ratio].value : 1;
        factor->scales[a] =
            kg_dd_div(kg_dd_of(term->period >= 0 ? 2 : 1), kg_two_product(length, ratio));
        radial->scales[a] = factor->scales[a].hi;
    }
}

static krigo_status prepare_factor(krigo_context *context, kg_arena *arena, const kg_kernel *kernel,
                                   const kg_term *term, kg_prepared_term *factor) {
    factor->height = kg_dd_of(1);
    factor->radial = (kg_radial){.profile = profile_of(kernel, term), .height = 1};
    for (size_t axis = 0; axis < kernel->dimensions; axis++) {
        if (kg_has_axis(term->axes, axis)) {
            factor->radial.axes[factor->radial.dimensions++] = (unsigned char)axis;
        }
    }
    set_metric(kernel, term, factor);
    if (factor->radial.profile != KG_PROFILE_TABLE) {
        return KRIGO_OK;
    }
    return kg_matern_table_new(context, arena, kernel->parameters[term->nu].value,
                               &factor->radial.table);
}

static void prepare_products(kg_prepared *prepared) {
    const kg_kernel *kernel = &prepared->kernel;
    for (size_t first = 0; first < kernel->term_count; first = kg_product_end(kernel, first)) {
        const kg_product product = {first, kg_product_end(kernel, first),
                                    kg_product_nugget_axes(kernel, first)};
        prepared->products[prepared->product_count++] = product;
        kg_dd height = kg_dd_of(1);
        int twos = 0; /* kept apart, so that no partial product underflows */
        for (size_t t = first; t < product.end; t++) {
            int power = 0;
            const double variance = kernel->parameters[kernel->terms[t].variance].value;
            height = kg_dd_scale(height, frexp(variance, &power));
            twos += power;
        }
        height = kg_dd_ldexp(height, twos);
        prepared->factors[first].height = height;
        prepared->factors[first].radial.height = height.hi;
        prepared->variance = kg_dd_add(prepared->variance, height);
    }
}

static krigo_status require_values(krigo_context *context, const kg_kernel *kernel) {
    for (size_t p = 0; p < kernel->parameter_count; p++) {
        const kg_parameter *parameter = &kernel->parameters[p];
        if (isnan(parameter->value)) {
            return KG_REFUSE(context, KRIGO_INVALID_INPUT, NULL,
                             "The kernel's %s term has no value for its %s. State it or fit it.",
                             kg_family_name(kernel->terms[parameter->term].family),
                             kg_role_name(parameter->role));
        }
    }
    return kg_kernel_check(context, kernel);
}

/* Two derivatives or more. */
static bool is_very_smooth(const kg_kernel *kernel, const kg_term *term) {
    return term->family == KG_MATERN
               ? kernel->parameters[term->nu].value > 2
               : term->family != KG_EXPONENTIAL && term->family != KG_MATERN32 &&
                     term->family != KG_SPHERICAL;
}

/* Nothing screens under a spherical term, with its kink at the range, or a periodic one; nor under
 * a product that stays high along some axis, where far readings say as much as near ones. */
static kg_traits traits_of(const kg_kernel *kernel) {
    kg_traits traits = {.variance = kg_kernel_variance(kernel),
                        .nugget = kg_kernel_nugget(kernel),
                        .very_smooth = true,
                        .timed = kernel->time > 1,
                        .periodic = kg_kernel_has(kernel, KG_PERIODIC)};
    for (size_t t = 0; t < kernel->term_count; t++) {
        const size_t first = kg_product_start(kernel, t);
        traits.very_smooth &= is_very_smooth(kernel, &kernel->terms[t]);
        traits.additive |= kg_product_axes(kernel, first) != kg_all_axes(kernel->dimensions);
        traits.discrete |=
            kg_product_is_nugget(kernel, first) ? 0 : kg_product_nugget_axes(kernel, first);
    }
    traits.screens = !traits.periodic && !traits.additive && !kg_kernel_has(kernel, KG_SPHERICAL);
    return traits;
}

static krigo_status without_nugget(krigo_context *context, kg_arena *arena,
                                   const kg_covariance *self, const kg_covariance **rest) {
    kg_kernel kernel = *self->kernel;
    for (size_t first = 0; first < kernel.term_count; first = kg_product_end(&kernel, first)) {
        if (kg_product_is_nugget(&kernel, first)) {
            kernel.parameters[kernel.terms[first].variance].value = 0;
        }
    }
    return kg_covariance_of_kernel(context, arena, &kernel, rest);
}

static krigo_status take_part(krigo_context *context, kg_arena *arena, const kg_covariance *self,
                              kg_products kept, const kg_covariance **part) {
    const kg_prepared *prepared = self->state;
    kg_kernel kernel = *self->kernel;
    for (size_t p = 0; p < prepared->product_count; p++) {
        kernel.parameters[kernel.terms[prepared->products[p].first].variance].value *=
            kept >> p & 1;
    }
    return kg_covariance_of_kernel(context, arena, &kernel, part);
}

krigo_status kg_covariance_lasting(krigo_context *context, kg_arena *arena,
                                   const kg_covariance *whole, kg_axes spanned,
                                   const kg_covariance **lasting) {
    return take_part(context, arena, whole, kg_lasting_products(whole->kernel, spanned), lasting);
}

krigo_status kg_covariance_of_kernel(krigo_context *context, kg_arena *arena,
                                     const kg_kernel *kernel, const kg_covariance **covariance) {
    static const kg_pair_ops pair_ops = {kg_kernel_pairs, kg_kernel_metric, without_nugget};
    static const kg_covariance_ops ops = {
        NULL, kg_kernel_block, kg_kernel_diagonal, kg_kernel_error, &pair_ops, take_part};
    KG_TRY(require_values(context, kernel));
    kg_prepared *prepared = KG_NEW(arena, kg_prepared, 1);
    kg_prepared_term *factors = KG_NEW(arena, kg_prepared_term, kernel->term_count);
    KG_TRY(kg_allocated(context, arena));
    for (size_t t = 0; t < kernel->term_count; t++) {
        KG_TRY(prepare_factor(context, arena, kernel, &kernel->terms[t], &factors[t]));
    }
    prepared->kernel = *kernel;
    prepared->simd = kg_simd_available(0);
    prepared->factors = factors;
    prepare_products(prepared);
    int free_count = 0;
    for (size_t p = 0; p < kernel->parameter_count; p++) {
        prepared->slots[p] = kernel->parameters[p].free ? free_count++ : -1;
    }
    prepared->covariance =
        (kg_covariance){.ops = &ops,
                        .geometry = kernel->geometry,
                        .dimensions = kernel->dimensions - (kernel->geometry == KRIGO_SPHERE),
                        .parameter_count = (size_t)free_count,
                        .traits = traits_of(kernel),
                        .kernel = &prepared->kernel,
                        .proven_valid = true,
                        .state = prepared};
    *covariance = &prepared->covariance;
    return KRIGO_OK;
}

krigo_status kg_covariance_summands(krigo_context *context, kg_arena *arena,
                                    const kg_covariance *sum,
                                    const kg_covariance *each[KG_MAX_TERMS], size_t *count) {
    const kg_kernel *kernel = sum->kernel;
    *count = 0;
    for (size_t first = 0; first < kernel->term_count; first = kg_product_end(kernel, first)) {
        kg_kernel own = *kernel;
        own.time = 0;
        own.term_count = kg_product_end(kernel, first) - first;
        memcpy(own.terms, kernel->terms + first, own.term_count * sizeof *own.terms);
        if (kg_kernel_variance(&own) > 0) {
            KG_TRY(kg_covariance_of_kernel(context, arena, &own, &each[(*count)++]));
        }
    }
    return KRIGO_OK;
}
