#include "covariance/stationary/support.h"

#include "covariance/stationary/prepared.h"

#include <float.h>
#include <string.h>

/* The first rule has the box's variance to within both these shares: of the variance at a point,
 * and of its own. More nodes than FIRST_NODES are spent only where a posterior asks for them. */
#define OF_POINT 2e-4
#define OF_BOX 5e-3
enum { FIRST_NODES = 1024 };

/* The four-point rule on [−½, ½], and the distinct differences between its nodes. */
enum { ORDER = 4, DIFFERENCES = 9 };
static const double nodes[ORDER] = {-0.43056815579702629, -0.16999052179242813, 0.16999052179242813,
                                    0.43056815579702629};
static const double weights[ORDER] = {0.17392742256872693, 0.32607257743127307, 0.32607257743127307,
                                      0.17392742256872693};

/* Offsets are multiples of the side's last place, so that their differences are exact. */
static double quantised(double length, double side) {
    const double quantum = fmax(ldexp(DBL_EPSILON, ilogb(side) + 1), DBL_TRUE_MIN);
    return quantum * round(length / quantum);
}

/* The lags within one panel. */
static void pair_nodes(const double *offsets, double *lags, kg_dd *shares) {
    size_t count = 0;
    for (size_t i = 0; i < ORDER; i++) {
        for (size_t j = 0; j < ORDER; j++) {
            size_t k = 0;
            while (k < count && lags[k] != offsets[i] - offsets[j]) {
                k++;
            }
            count += k == count;
            lags[k] = offsets[i] - offsets[j];
            shares[k] = kg_dd_add(shares[k], kg_two_product(weights[i], weights[j]));
        }
    }
}

static void fill_axis(kg_support *box, size_t a) {
    const double side = box->sides[a];
    const double panels = (double)box->panels[a];
    const double half = quantised(side / panels / 2, side);
    double offsets[ORDER];
    double lags[DIFFERENCES] = {0};
    kg_dd shares[DIFFERENCES] = {{0}};
    for (size_t i = 0; i < ORDER; i++) {
        offsets[i] = quantised(2 * half * nodes[i], side);
    }
    pair_nodes(offsets, lags, shares);
    for (size_t k = 0; k < box->nodes.axes[a].count; k++) {
        const size_t panel = k / ORDER;
        box->nodes.axes[a].offsets[k] =
            (2 * (double)panel + 1 - panels) * half + offsets[k % ORDER];
        box->nodes.axes[a].weights[k] = kg_dd_of(weights[k % ORDER] / panels);
    }
    for (size_t k = 0; k < box->lags.axes[a].count; k++) {
        const size_t shift = k / DIFFERENCES;
        const double apart = (double)shift + 1 - panels;
        box->lags.axes[a].offsets[k] = 2 * apart * half + lags[k % DIFFERENCES];
        box->lags.axes[a].weights[k] =
            kg_dd_scale(shares[k % DIFFERENCES], (panels - fabs(apart)) / (panels * panels));
    }
}

/* It starts as the centre alone, which is all that a side of 0 needs. */
static krigo_status add_axis(krigo_context *context, kg_arena *arena, size_t count, kg_rule *rule) {
    const size_t a = rule->dimensions++;
    rule->count *= count;
    rule->spanned |= (kg_axes)(count > 1) << a;
    rule->axes[a].count = count;
    rule->axes[a].offsets = KG_NEW(arena, double, count);
    rule->axes[a].weights = KG_NEW(arena, kg_dd, count);
    KG_TRY(kg_allocated(context, arena));
    rule->axes[a].weights[0] = kg_dd_of(1);
    return KRIGO_OK;
}

/* Completes a support that has its sides and panels. */
static krigo_status lay_out(krigo_context *context, kg_arena *arena,
                            const kg_covariance *covariance, const kg_support *plan,
                            const kg_support **support) {
    kg_support *box = KG_COPY(arena, kg_support, plan, 1);
    KG_TRY(kg_allocated(context, arena));
    box->nodes = box->lags = (kg_rule){.count = 1};
    for (size_t a = 0; a < covariance->dimensions; a++) {
        const bool flat = box->sides[a] == 0;
        const size_t panels = box->panels[a];
        KG_TRY(add_axis(context, arena, flat ? 1 : ORDER * panels, &box->nodes));
        KG_TRY(add_axis(context, arena, flat ? 1 : DIFFERENCES * (2 * panels - 1), &box->lags));
        if (!flat) {
            fill_axis(box, a);
        }
    }
    box->variance = kg_kernel_box_variance(covariance, box);
    *support = box;
    return KRIGO_OK;
}

/* How many of the kernel's shortest lengths, or periods, fit into one unit along an axis. */
static double lengths_per_unit(const kg_kernel *kernel, size_t axis) {
    double most = 0;
    for (size_t t = 0; t < kernel->term_count; t++) {
        const kg_term *term = &kernel->terms[t];
        if (term->family == KG_PERIODIC) {
            most =
                fmax(most, kg_has_axis(term->axes, axis) / kernel->parameters[term->period].value);
        } else if (term->family != KG_NUGGET) {
            double metric[KG_MAX_BOX_DIMENSIONS * KG_MAX_BOX_DIMENSIONS];
            kg_term_metric(kernel, t, metric);
            for (size_t row = 0; row < kernel->dimensions; row++) {
                most = fmax(most, fabs(metric[row * kernel->dimensions + axis]));
            }
        }
    }
    return most;
}

/* Writes each axis's panel length in the kernel's lengths, and returns the longest. */
static double measure_panels(const kg_kernel *kernel, const kg_support *box, double *spans) {
    double longest = 0;
    for (size_t a = 0; a < kernel->dimensions; a++) {
        spans[a] = box->sides[a] / (double)box->panels[a] * lengths_per_unit(kernel, a);
        longest = fmax(longest, spans[a]);
    }
    return longest;
}

/* Two rules can agree by chance on a field that neither resolves. So a first rule has several nodes
 * a length, the more the cheaper they are: 32 along a line, 8 across a rectangle. */
static bool resolves(const kg_kernel *kernel, const kg_support *box) {
    double spanned = 0;
    double spans[KG_MAX_BOX_DIMENSIONS];
    for (size_t a = 0; a < kernel->dimensions; a++) {
        spanned += box->sides[a] > 0;
    }
    return measure_panels(kernel, box, spans) <= spanned * spanned / 8;
}

/* Panels far shorter than the longest add next to no error, and stay as they are. */
krigo_status kg_support_refine(krigo_context *context, kg_arena *arena,
                               const kg_covariance *covariance, const kg_support *coarse,
                               const kg_support **finer) {
    double spans[KG_MAX_BOX_DIMENSIONS] = {0};
    const double longest = measure_panels(covariance->kernel, coarse, spans);
    kg_support plan = *coarse;
    size_t count = coarse->nodes.count;
    for (size_t a = 0; a < covariance->dimensions; a++) {
        if (coarse->sides[a] > 0 && spans[a] >= longest / 3) {
            plan.panels[a] *= 2;
            count *= 2;
        }
    }
    *finer = NULL;
    return count <= KG_MAX_BOX_NODES ? lay_out(context, arena, covariance, &plan, finer) : KRIGO_OK;
}

krigo_status kg_check_sides(krigo_context *context, size_t dimensions, const double *sides) {
    double longest = 0;
    for (size_t a = 0; a < dimensions; a++) {
        if (!(sides[a] >= 0 && sides[a] <= 1e150)) {
            return KG_REFUSE(context, KRIGO_INVALID_INPUT, KG_TARGET,
                             "Side %zu of the block is %g. Give a length between 0 and 1e150, in "
                             "the coordinates' units.",
                             a + 1, sides[a]);
        }
        longest = fmax(longest, sides[a]);
    }
    if (longest == 0) {
        return KG_REFUSE(context, KRIGO_INVALID_INPUT, KG_TARGET,
                         "Every side of the block is 0. Give it a size, or predict at points.");
    }
    return KRIGO_OK;
}

/* Where the rule's error matters, at a cusp, its variance is what it adds to the box's. That falls
 * at least as fast as 1/nodes. */
krigo_status kg_support_new(krigo_context *context, kg_arena *arena,
                            const kg_covariance *covariance, const double *sides,
                            const kg_support **support, double *error) {
    KG_TRY(kg_check_sides(context, covariance->dimensions, sides));
    const double at_point = covariance->traits.variance - kg_kernel_nugget(covariance->kernel);
    kg_support plan = {.panels = {1, 1, 1}};
    memcpy(plan.sides, sides, covariance->dimensions * sizeof *sides);
    const kg_support *finer = NULL;
    KG_TRY(lay_out(context, arena, covariance, &plan, &finer));
    double change = 0;
    do {
        *support = finer;
        KG_TRY(kg_support_refine(context, arena, covariance, *support, &finer));
        change = fabs(finer->variance - (*support)->variance);
    } while ((change > fmin(OF_POINT * at_point, OF_BOX * finer->variance) ||
              !resolves(covariance->kernel, *support)) &&
             finer->nodes.count <= FIRST_NODES);
    *error = sqrt(change / (1 - (double)(*support)->nodes.count / (double)finer->nodes.count));
    return KRIGO_OK;
}
