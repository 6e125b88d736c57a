#include "posterior/certified/patch_plan.h"

/* Near readings are counted in a sample of at most so many. */
enum { SAMPLE = 2000 };

/* A box of more targets is cut even at a small loss, so that threads can share it. */
enum { LARGEST_LEAF = 16384 };

enum { DEEPEST = 24 };

/* A cell with its cheapest cost for each way of making it, all below it included. */
typedef struct {
    kg_cell cell;
    double costs[KG_WAYS];
    bool has_form[KG_WAYS];
    bool is_leaf;   /* once it has a form */
    double unaided; /* the least cost with no help from the parent, */
    bool is_root;   /* and whether that is as one root */
} option;

typedef struct {
    size_t count;
    size_t *readings;
    double *weights;
} near_list;

typedef struct {
    const kg_patchwork *work;
    kg_arena *arena;
    kg_patch_plan *plan;
    size_t total;  /* of the targets */
    size_t stride; /* of the sample */
    near_list lists[DEEPEST + 2];
    double *errors;
} planner;

static option *option_of(kg_cell *cell) { return (option *)cell; }

/* The series shortens as the box shrinks against the kernel's length. */
static size_t likely_length(const kg_chart *chart, const kg_box *box) {
    const double span = fmax(kg_box_span(chart, box, 0), kg_box_span(chart, box, 1));
    const double degree = fmax(14.5 + 2 * log2(span), 9);
    return (size_t)fmin(0.46 * (degree + 1) * (degree + 2), KG_LONGEST_SERIES);
}

static kg_shape likely_shape(planner *p, const kg_box *box, size_t depth) {
    const near_list *from = &p->lists[depth];
    const kg_allowance allowed = kg_typical_share(p->work, p->stride);
    kg_screen_readings(p->work, box, from->readings, from->weights, from->count, allowed, p->errors,
                       p->errors + KG_GRIDS * from->count);
    near_list *to = &p->lists[depth + 1];
    to->count = 0;
    for (size_t i = 0; i < from->count; i++) {
        to->readings[to->count] = from->readings[i];
        to->weights[to->count] = from->weights[i];
        to->count += p->errors[i] == INFINITY;
    }
    return (kg_shape){likely_length(&p->work->chart, box),
                      kg_min(to->count * p->stride, p->work->solution->factor.n)};
}

/* Moves the targets below the middle to the front, and counts them. No branch is mispredicted. */
static size_t partition(kg_placed *targets, size_t count, size_t axis, double middle) {
    size_t below = 0;
    for (size_t i = 0; i < count; i++) {
        const kg_placed target = targets[i];
        targets[i] = targets[below];
        targets[below] = target;
        below += target.place[axis] < middle;
    }
    return below;
}

/* Halves each side that is not much the shorter one, and drops the empty parts. */
static size_t cut(const kg_chart *chart, const kg_cell *cell, kg_cell parts[4]) {
    const double spans[2] = {kg_box_span(chart, &cell->box, 0), kg_box_span(chart, &cell->box, 1)};
    parts[0] = (kg_cell){.box = cell->box, .targets = cell->targets, .count = cell->count};
    size_t count = 1;
    for (size_t a = 0; a < 2; a++) {
        if (M_SQRT2 * spans[a] < spans[1 - a]) {
            continue;
        }
        for (size_t k = count; k-- > 0;) {
            kg_cell *low = &parts[k];
            kg_cell high = *low;
            low->count = partition(low->targets, low->count, a, low->box.centre[a]);
            high.targets += low->count;
            high.count -= low->count;
            high.box.half[a] = low->box.half[a] /= 2;
            low->box.centre[a] -= low->box.half[a];
            high.box.centre[a] += high.box.half[a];
            if (high.count > 0) {
                parts[low->count > 0 ? count++ : k] = high;
            }
        }
    }
    return count;
}

static double children_cost(const kg_patchwork *work, const kg_cell *cell, kg_way way) {
    double cost = cell->child_count > 0 ? 0 : INFINITY;
    for (size_t k = 0; k < cell->child_count; k++) {
        kg_cell *child = cell->children[k];
        cost += way == KG_SOLVED
                    ? option_of(child)->unaided
                    : fmin(option_of(child)->costs[way], kg_direct_cost(work, child->count));
    }
    return cost;
}

static void weigh(const kg_patchwork *work, kg_shape parent, size_t total, option *own) {
    const kg_cell *cell = &own->cell;
    const kg_shape shape = cell->expected;
    const double as_leaf = kg_leaf_cost(work, shape, cell->count);
    const double projecting = children_cost(work, cell, KG_PROJECTED);
    const double extending = children_cost(work, cell, KG_EXTENDED_FROM_PARENT);
    own->is_leaf = as_leaf * (cell->count > LARGEST_LEAF ? 1.5 : 1) <= projecting;
    const double rank = (double)(shape.length + shape.near);
    const bool fits = 2 * sizeof(double) * rank * rank <= (double)*work->room;
    const double formed = !fits ? INFINITY : own->is_leaf ? as_leaf : projecting;
    for (kg_way way = 0; way < KG_WAYS; way++) {
        const kg_shape from = way == KG_SOLVED ? (kg_shape){0, work->solution->factor.n} : parent;
        const double with = kg_step_cost(work, way, true, from, shape) + formed;
        const double without = way == KG_PROJECTED
                                   ? INFINITY
                                   : kg_step_cost(work, way, false, from, shape) + extending;
        own->has_form[way] = with <= without;
        own->costs[way] = fmin(with, without);
        if (cell->count == total) { /* while it is made, other threads have nothing to do */
            own->costs[way] += kg_step_cost(work, way, own->has_form[way], from, shape);
        }
    }
    const double otherwise =
        fmin(kg_direct_cost(work, cell->count), children_cost(work, cell, KG_SOLVED));
    own->is_root = own->costs[KG_SOLVED] < otherwise;
    own->unaided = fmin(own->costs[KG_SOLVED], otherwise);
}

/* Whether four children, with a third of the near readings and a shorter series, could pay. */
static bool worth_cutting(const kg_patchwork *work, const kg_cell *cell) {
    const kg_shape own = cell->expected;
    const kg_shape hoped = {own.length * 3 / 4, own.near / 3};
    const double steps = 3 * kg_step_cost(work, KG_PROJECTED, true, own, hoped);
    const double as_is =
        fmin(kg_leaf_cost(work, own, cell->count), kg_direct_cost(work, cell->count));
    const double forming = kg_step_cost(work, KG_EXTENDED_FROM_PARENT, true, own, own);
    return cell->count > LARGEST_LEAF ||
           (cell->count > own.length && steps < as_is + (own.near > 4 * own.length ? forming : 0));
}

/* NULL if memory runs out. */
static option *explore(planner *p, const kg_cell *part, kg_shape parent, size_t depth) {
    option *own = KG_NEW(p->arena, option, 1);
    near_list *list = &p->lists[depth + 1];
    if (!list->readings) {
        list->readings = KG_NEW(p->arena, size_t, p->lists[0].count);
        list->weights = KG_NEW(p->arena, double, p->lists[0].count);
    }
    if (p->arena->exhausted) {
        return NULL;
    }
    p->plan->cell_count++;
    kg_cell *cell = &own->cell;
    *cell = *part;
    cell->expected = likely_shape(p, &cell->box, depth);
    if (depth < DEEPEST && worth_cutting(p->work, cell)) {
        kg_cell parts[4];
        cell->child_count = cut(&p->work->chart, cell, parts);
        for (size_t k = 0; k < cell->child_count; k++) {
            option *child = explore(p, &parts[k], cell->expected, depth + 1);
            if (!child) {
                return NULL;
            }
            cell->children[k] = &child->cell;
        }
    }
    weigh(p->work, parent, p->total, own);
    return own;
}

/* Takes the choices that go with this way, and drops the children that they do not use. */
static void settle(const kg_patchwork *work, option *own, kg_way way) {
    kg_cell *cell = &own->cell;
    cell->way = way;
    cell->has_form = own->has_form[way];
    const kg_way next = cell->has_form ? KG_PROJECTED : KG_EXTENDED_FROM_PARENT;
    const size_t explored = cell->has_form && own->is_leaf ? 0 : cell->child_count;
    cell->child_count = 0;
    for (size_t k = 0; k < explored; k++) {
        kg_cell *child = cell->children[k];
        if (option_of(child)->costs[next] < kg_direct_cost(work, child->count)) {
            settle(work, option_of(child), next);
            cell->children[cell->child_count++] = child;
            cell->height = kg_max(cell->height, child->height + 1);
        }
    }
}

static void find_roots(const planner *p, option *own) {
    if (own->is_root) {
        settle(p->work, own, KG_SOLVED);
        p->plan->roots[p->plan->root_count++] = &own->cell;
        return;
    }
    for (size_t k = 0; k < own->cell.child_count; k++) {
        find_roots(p, option_of(own->cell.children[k]));
    }
}

krigo_status kg_plan_patches(krigo_context *context, kg_arena *arena, const kg_patchwork *work,
                             const size_t *indices, size_t count, kg_patch_plan *plan) {
    const size_t n = work->solution->factor.n;
    *plan = (kg_patch_plan){0};
    planner p = {.work = work,
                 .arena = arena,
                 .plan = plan,
                 .total = count,
                 .stride = (n + SAMPLE - 1) / SAMPLE};
    near_list *sample = &p.lists[0];
    sample->count = n / p.stride;
    sample->readings = KG_NEW(arena, size_t, sample->count);
    sample->weights = KG_NEW(arena, double, sample->count);
    p.errors = KG_NEW(arena, double, (KG_GRIDS + 1) * sample->count);
    kg_placed *targets = KG_NEW(arena, kg_placed, count);
    KG_TRY(kg_allocated(context, arena));
    for (size_t i = 0; i < sample->count; i++) {
        sample->readings[i] = i * p.stride;
        sample->weights[i] = work->solution->alpha.hi[i * p.stride];
    }
    const kg_points *points = &work->targets->points;
#pragma omp parallel for num_threads(kg_threads(context)) if (count > KG_MANY_TARGETS)
    for (size_t i = 0; i < count; i++) {
        targets[i].index = indices[i];
        kg_chart_place(&work->chart, kg_axis(points, 0)[indices[i]], kg_axis(points, 1)[indices[i]],
                       targets[i].place);
    }
    const kg_cell all = {.box = {.half = {1, 1}}, .targets = targets, .count = count};
    option *top = explore(&p, &all, (kg_shape){0, n}, 0);
    plan->roots = KG_NEW(arena, kg_cell *, plan->cell_count);
    if (!top || !plan->roots) {
        return kg_out_of_memory(context);
    }
    plan->cost = top->unaided;
    find_roots(&p, top);
    return KRIGO_OK;
}
