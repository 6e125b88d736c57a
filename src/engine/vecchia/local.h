/* The one calculation behind all of this engine: a point regressed on a few neighbours.
 * It is done for KG_LANES points at once, by as many threads as there are. */
#ifndef KG_ENGINE_VECCHIA_LOCAL_H
#define KG_ENGINE_VECCHIA_LOCAL_H

#include "engine/engine.h"
#include "geometry/tree.h"
#include "numeric/batch.h"

enum { KG_SEARCH_LEAF = 16 };

/* Each point's coordinates and then its noise variance, side by side for the cache's sake. */
typedef struct {
    size_t axes;
    double *values;
} kg_records;

static inline double *kg_record(const kg_records *records, size_t index) {
    return records->values + index * (records->axes + 1);
}

/* The records of the system's points, in the given order, or if that is NULL in their own. */
krigo_status kg_records_new(krigo_context *context, kg_arena *arena, const kg_system *system,
                            const size_t *order, kg_records *records);

/* The way back, without the noise. */
krigo_status kg_records_as_points(krigo_context *context, kg_arena *arena,
                                  const kg_records *records, size_t count, kg_points *points);

/* One thread's workspace, laid out as in numeric/batch.h. A system has its neighbours first and
 * its own point last; slots between have infinite noise, and so no effect. */
typedef struct {
    const kg_batch_ops *ops;
    const kg_covariance *covariance;
    size_t axes;
    size_t capacity;
    size_t size;     /* of the systems in hand; the caller sets it before loading them */
    double *records; /* a vector of `capacity` for each axis and for the noise */
    double *lags;    /* or the two points of each pair */
    double *matrix;
    double *derivatives; /* one triangle for each free parameter of the kernel, or NULL */
    double *spare;       /* the caller's, `spare_vectors` of `capacity` entries */
    double *variances;   /* of each lane's point, given its neighbours */
    double *weights;     /* of the neighbours */
    kg_nearest nearest[KG_LANES];
    double sparseness; /* for kg_tree_adjacent(); 0 at the start of each chunk */
    void *own;         /* what the job's `prepare` made, or NULL */
} kg_local;

void kg_local_load(kg_local *local, size_t lane, const kg_records *records,
                   const kg_index *neighbors, size_t count, const double *own_record);

/* The steps in turn: `matrix` and `derivatives`; its factor and `variances`; `weights`. */
void kg_local_evaluate(kg_local *local);
void kg_local_factor(kg_local *local);
void kg_local_regress(kg_local *local);

/* Items go to threads in chunks, KG_SLOTS chunks to a round. Sums kept by slot therefore come out
 * the same on any number of threads. */
enum { KG_SLOTS = 64 };

typedef struct {
    const char *stage;
    size_t count;
    const kg_covariance *covariance; /* NULL if only `nearest` is needed */
    size_t axes;
    size_t neighbors; /* at most */
    bool derivatives;
    size_t spare_vectors;

    /* Handles the `lanes` items from `first` on. */
    void (*work)(const void *data, kg_local *local, size_t first, size_t lanes, size_t slot);
    void *(*prepare)(const void *data, kg_arena *arena, size_t neighbors); /* may be NULL */
    const void *data;
} kg_local_job;

krigo_status kg_local_run(krigo_context *context, const kg_local_job *job);

/* Rough seconds on one core for one point: the search, the kernel and the factorisation. */
static inline double kg_local_seconds(size_t neighbors) {
    const double m = (double)neighbors;
    return 1e-7 * m + 2e-9 * m * m + 1e-11 * m * m * m;
}

#endif
