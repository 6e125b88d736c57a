#include "base/progress.h"

#include "base/context.h"

#include <math.h>

/* NULL outside every part, and in those too deep to keep, where the fraction stands still. */
static kg_gauge_part *innermost(kg_gauge *gauge) {
    return gauge->depth > 0 && gauge->depth <= KG_DEEPEST_PART ? &gauge->parts[gauge->depth - 1]
                                                               : NULL;
}

/* Where the next piece of `part` ends. Those of unknown share end ½, ⅔, ¾, … of the way, so that
 * any number of them fit. */
static double end_of_piece(const kg_gauge *gauge, kg_gauge_part *part, double share) {
    share = share > 0 ? share : 1 / (2 + (double)part->unweighed++);
    return fmin(gauge->done + share * (part->end - gauge->done), part->end);
}

krigo_status krigo_progress_begin(krigo_context *context, const char *stage, double share) {
    kg_gauge *gauge = context->gauge;
    kg_gauge_part whole = {.end = 1};
    kg_gauge_part *outer = gauge->depth ? innermost(gauge) : &whole;
    gauge->depth++;
    kg_gauge_part *part = innermost(gauge);
    if (part) {
        *part = (kg_gauge_part){.stage = outer->stage ? outer->stage : stage,
                                .end = end_of_piece(gauge, outer, share),
                                .reports_before = gauge->reports};
    }
    return stage ? kg_progress(context, stage, 0) : KRIGO_OK;
}

/* A part that reported nothing had little to do, and leaves its share to those after it. */
void krigo_progress_end(krigo_context *context) {
    kg_gauge *gauge = context->gauge;
    const kg_gauge_part *part = innermost(gauge);
    if (part && gauge->reports > part->reports_before) {
        gauge->done = part->end;
    }
    gauge->depth -= gauge->depth > 0;
    gauge->done = gauge->depth ? gauge->done : 0;
}

void krigo_progress_join(krigo_context *context, krigo_context *whole) {
    context->gauge = whole->gauge;
    context->settings.progress = whole->settings.progress;
    context->settings.progress_data = whole->settings.progress_data;
}

void kg_weigh_loop(krigo_context *context, double share) {
    kg_gauge_part *part = innermost(context->gauge);
    if (part) {
        part->loop_share = share;
        part->loop.stage = NULL;
    }
}

/* A loop takes its share when it first moves. */
static void follow_loop(kg_gauge *gauge, kg_gauge_part *part, const char *stage, double fraction) {
    if (stage != part->loop.stage || fraction < part->loop.fraction) {
        part->loop.stage = stage;
        part->loop.fraction = 0;
    }
    if (!(fraction > 0)) {
        return;
    }
    if (part->loop.fraction == 0) {
        part->loop.from = gauge->done;
        part->loop.to = end_of_piece(gauge, part, part->loop_share);
        part->loop_share = 0;
    }
    part->loop.fraction = fraction;
    const double reached = part->loop.from + fraction * (part->loop.to - part->loop.from);
    gauge->done = fmax(gauge->done, fmin(reached, part->loop.to));
}

krigo_status kg_progress(krigo_context *context, const char *stage, double fraction) {
    const krigo_settings *settings = &context->settings;
    if (!settings->progress) {
        return KRIGO_OK;
    }
    kg_gauge *gauge = context->gauge;
    kg_gauge_part *part = innermost(gauge);
    gauge->reports++;
    if (part) {
        follow_loop(gauge, part, stage, fraction);
        stage = part->stage ? part->stage : stage;
    }
    return settings->progress(settings->progress_data, stage, gauge->done)
               ? KRIGO_OK
               : KG_REFUSE(context, KRIGO_CANCELLED, NULL, "Cancelled.");
}
