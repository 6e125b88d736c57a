#include "geometry/adjacent.h"

#include <float.h>
#include <math.h>
#include <string.h>

/* The ball may hold ROOM points. With fewer than FEWEST wanted, or in more dimensions, the count in
 * it is too hard to foresee. */
enum { ROOM = 512, FEWEST = 8, MOST_DIMENSIONS = 3, TRIES = 2, MAX_DEPTH = 40 };

typedef struct {
    double square; /* of the radius */
    size_t count;  /* ROOM if it holds too many */
    kg_index labels[ROOM];
    double squares[ROOM];
} ball;

/* Counts advance by a comparison's value, as a branch on it could not be foreseen. */
static inline __attribute__((always_inline)) void gather(const kg_tree *tree, size_t d,
                                                         const double *query, size_t below,
                                                         const bool *hidden, ball *b) {
    size_t stack[MAX_DEPTH] = {1};
    size_t depth = 1, count = 0;
    const double bound = b->square;
    while (depth > 0 && count < ROOM) {
        const size_t id = stack[--depth];
        if (id < tree->first_leaf) {
            for (size_t child = 2 * id + 1; child >= 2 * id; child--) {
                stack[depth] = child;
                depth += (size_t)(tree->nodes[child].lowest < below) &
                         (size_t)(kg_square_gap(d, tree->boxes + 2 * child * d, query) < bound);
            }
            continue;
        }
        const kg_node leaf = tree->nodes[id];
        if (count + leaf.end - leaf.first >= ROOM) {
            count = ROOM;
            break;
        }
        for (size_t i = leaf.first; i < leaf.end && tree->labels[i] < below; i++) {
            const kg_index label = b->labels[count] = tree->labels[i];
            const double square = b->squares[count] = kg_square_distance(d, tree->x + i * d, query);
            count += (size_t)(square < bound) & (size_t)(!hidden || !hidden[label]);
        }
    }
    b->count = count;
}

/* Squared distances lie about evenly, so sorting into buckets leaves little to insertion. */
static void take_nearest(const ball *b, kg_nearest *nearest) {
    const size_t bucket_count = 2 * b->count;
    uint16_t buckets[ROOM], starts[2 * ROOM + 2];
    kg_index labels[ROOM];
    double squares[ROOM];
    memset(starts, 0, (bucket_count + 2) * sizeof *starts);
    const double scale = (double)bucket_count / b->square;
    for (size_t i = 0; i < b->count; i++) {
        /* NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): gather() set these */
        buckets[i] = (uint16_t)(b->squares[i] * scale);
        starts[buckets[i] + 1]++;
    }
    for (size_t k = 0, sum = 0; k <= bucket_count; k++) {
        sum += starts[k];
        starts[k] = (uint16_t)sum;
    }
    for (size_t i = 0; i < b->count; i++) {
        const size_t at = starts[buckets[i]]++;
        labels[at] = b->labels[i];
        squares[at] = b->squares[i];
    }
    kg_nearest list = {
        .wanted = nearest->wanted, .labels = nearest->labels, .squares = nearest->squares};
    for (size_t i = 0; i < b->count; i++) {
        if (kg_nearest_accepts(&list, squares[i])) {
            kg_nearest_insert(&list, squares[i], labels[i]);
        }
    }
    nearest->count = list.count;
}

static bool found_within(const kg_tree *tree, const double *query, size_t below, double square,
                         kg_nearest *nearest) {
    ball b;
    b.square = square;
    for (int turn = 0; turn < TRIES; turn++, b.square *= 2) {
        if (tree->dimensions == 2) {
            gather(tree, 2, query, below, nearest->hidden, &b);
        } else {
            gather(tree, tree->dimensions, query, below, nearest->hidden, &b);
        }
        if (b.count == ROOM) {
            return false;
        }
        if (b.count >= nearest->wanted) {
            take_nearest(&b, nearest);
            return true;
        }
    }
    return false;
}

/* Among n points the k nearest lie within a squared radius of sparseness·(k/n)^(2/d). The margin is
 * a tenth, and 1.5 sds of a Poisson count. */
void kg_tree_adjacent(const kg_tree *tree, size_t position, size_t below, double *sparseness,
                      kg_nearest *nearest) {
    const double *query = kg_tree_point(tree, position);
    const double k = (double)nearest->wanted;
    const double share = pow(k / (double)kg_min(below, tree->count), 2 / (double)tree->dimensions);
    const double square = *sparseness * share * (1.1 + 1.5 / sqrt(k));
    const bool foreseeable = tree->dimensions <= MOST_DIMENSIONS && nearest->wanted >= FEWEST &&
                             nearest->wanted <= ROOM / 2 && square > ROOM * DBL_MIN;
    if (!foreseeable || !found_within(tree, query, below, square, nearest)) {
        kg_tree_nearest(tree, query, below, nearest);
    }
    *sparseness = nearest->count > 0 ? nearest->squares[nearest->count - 1] / share : 0;
}
