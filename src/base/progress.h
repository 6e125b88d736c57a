/* Progress and cancelling. Loops report how far they are, callers say what share of their work a
 * call is, and the user gets one fraction that never falls. Only from the calling thread. */
#ifndef KG_BASE_PROGRESS_H
#define KG_BASE_PROGRESS_H

#include "krigo/context.h"

enum { KG_DEEPEST_PART = 32 };

typedef struct {
    const char *stage; /* of the outermost part that names one */
    double end;
    size_t reports_before;
    size_t unweighed;  /* how many of its loops and parts came without a share */
    double loop_share; /* of its next loop */
    struct {
        const char *stage;
        double from, to, fraction;
    } loop;
} kg_gauge_part;

/* Empty when zeroed. */
typedef struct {
    double done;
    size_t reports;
    size_t depth;
    kg_gauge_part parts[KG_DEEPEST_PART];
} kg_gauge;

/* Reports how far a loop is; KRIGO_CANCELLED if the user asked to stop. Another stage, or a smaller
 * fraction, starts another loop. Its share of the work is unknown, unless kg_weigh_loop() gave it.
 */
krigo_status kg_progress(krigo_context *context, const char *stage, double fraction);

/* The next loop in this part is `share` of what is left of it. */
void kg_weigh_loop(krigo_context *context, double share);

static inline krigo_status kg_end_part(krigo_context *context, krigo_status status) {
    krigo_progress_end(context);
    return status;
}

/* The status of `call`, made as a part: see krigo_progress_begin(). Every public call that reports
 * progress is one, with a share of 1. */
#define KG_PART(context, stage, share, call)                                                       \
    kg_end_part(context, krigo_progress_begin(context, stage, share) == KRIGO_OK                   \
                             ? (call)                                                              \
                             : KRIGO_CANCELLED)

/* The share of a part that takes the next `size` of the `left` items still to do. */
static inline double kg_next(size_t size, size_t left) {
    return size < left ? (double)size / (double)left : 1;
}

#endif
