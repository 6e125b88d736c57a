#include "geometry/surround.h"

#include <math.h>

enum { MAX_DEPTH = 64 };

/* Over the last rank of the search before, which was mostly for a place close by. */
#define MARGIN 1.4

static kg_handicap lesser(kg_handicap a, kg_handicap b) {
    return (kg_handicap){fmin(a.crowding, b.crowding), fmin(a.floor, b.floor)};
}

krigo_status kg_surround_new(krigo_context *context, kg_arena *arena, const kg_tree *tree,
                             const kg_handicap *by_label, kg_surround *surround) {
    kg_handicap *of_point = KG_NEW(arena, kg_handicap, tree->count);
    kg_handicap *of_node = KG_NEW(arena, kg_handicap, 2 * tree->first_leaf);
    KG_TRY(kg_allocated(context, arena));
    for (size_t id = tree->first_leaf; id < 2 * tree->first_leaf; id++) {
        of_node[id] = (kg_handicap){INFINITY, INFINITY};
        for (size_t i = tree->nodes[id].first; i < tree->nodes[id].end; i++) {
            of_point[i] = by_label[tree->labels[i]];
            of_node[id] = lesser(of_node[id], of_point[i]);
        }
    }
    for (size_t id = tree->first_leaf - 1; id > 0; id--) {
        of_node[id] = lesser(of_node[2 * id], of_node[2 * id + 1]);
    }
    *surround = (kg_surround){tree, of_point, of_node};
    return KRIGO_OK;
}

static inline double rank_of(const kg_place *place, double square, kg_handicap handicap) {
    return square < place->square_near
               ? square
               : kg_larger(square * kg_larger(square * handicap.crowding, 1), handicap.floor);
}

typedef struct {
    size_t id;
    double rank;
} pending;

/* Inlined for the usual places, so that the loops over axes unroll. */
static inline __attribute__((always_inline)) void
search(const kg_surround *surround, size_t d, kg_place place, double limit, kg_nearest *nearest) {
    const kg_tree *tree = surround->tree;
    pending stack[MAX_DEPTH];
    size_t depth = 0;
    size_t seen = 0;
    stack[depth++] = (pending){1, 0};
    while (depth > 0 && (seen < tree->patience || nearest->count < nearest->wanted)) {
        const pending next = stack[--depth];
        if (next.rank > limit || !kg_nearest_accepts(nearest, next.rank)) {
            continue;
        }
        if (next.id < tree->first_leaf) {
            pending children[2];
            for (size_t side = 0; side < 2; side++) {
                const size_t id = 2 * next.id + side;
                const double *box = tree->boxes + 2 * id * d;
                children[side] = (pending){id, rank_of(&place, kg_square_gap(d, box, place.centre),
                                                       surround->of_node[id])};
            }
            const bool left_first = children[0].rank <= children[1].rank;
            stack[depth + left_first] = children[0];
            stack[depth + !left_first] = children[1];
            depth += 2;
            continue;
        }
        for (size_t i = tree->nodes[next.id].first; i < tree->nodes[next.id].end; i++, seen++) {
            const double *x = tree->x + i * d;
            const double rank =
                rank_of(&place, kg_square_distance(d, x, place.centre), surround->of_point[i]);
            if (!(rank > limit) && kg_nearest_accepts(nearest, rank)) {
                kg_nearest_insert(nearest, rank, tree->labels[i]);
            }
        }
    }
}

static void find_within(const kg_surround *surround, const kg_place *place, double limit,
                        kg_nearest *nearest) {
    const size_t d = surround->tree->dimensions;
    kg_nearest found = *nearest;
    found.count = 0;
    if (d == 2) {
        search(surround, 2, *place, limit, &found);
    } else if (d == 3) {
        search(surround, 3, *place, limit, &found);
    } else {
        search(surround, d, *place, limit, &found);
    }
    nearest->count = found.count;
}

/* A limit only passes over what a full list would not have kept. */
void kg_surround_find(const kg_surround *surround, const kg_place *place, kg_nearest *nearest) {
    const bool foreseen = nearest->count == nearest->wanted && surround->tree->patience == SIZE_MAX;
    if (foreseen) {
        find_within(surround, place, MARGIN * nearest->squares[nearest->count - 1], nearest);
    }
    if (!foreseen || nearest->count < nearest->wanted) {
        find_within(surround, place, INFINITY, nearest);
    }
}
