/* From numbers to positions, ticks and colours. */
#ifndef CLI_REPORT_SCALE_H
#define CLI_REPORT_SCALE_H

#include "krigo/model.h"

#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    double low, high;
    const krigo_model *model; /* if set, values go through its transform, as the ends have */
} scale;

#define EMPTY_SCALE ((scale){INFINITY, -INFINITY, NULL})

/* Widens the range to hold `value`, unless that is not finite. */
void scale_include(scale *s, double value);

/* The complete range on the model's scale, if it has a transform and the range is wide enough for
 * that to help. */
scale scale_transformed(scale s, const krigo_model *model);

/* With that share of its width added at each end; an empty or constant range gets some width. */
scale scale_padded(scale s, double share);

/* 0 at the low end and 1 at the high end. */
double scale_position(const scale *s, double value);

enum { MAX_TICKS = 16 };

typedef struct {
    size_t count;
    double at[MAX_TICKS];
    char label[MAX_TICKS][32];
} ticks;

/* Up to about `most` (3 to MAX_TICKS) rising round values, no closer than `least_step`. */
ticks scale_ticks(const scale *s, size_t most, double least_step);

/* A number as it is printed in a picture, with a true minus sign. */
typedef struct {
    char text[40];
} numeral;
numeral typeset(const char *number);
numeral typeset_value(double value); /* with all its digits */

/* The largest 1, 2 or 5 times a power of ten that is not above `x`. */
double round_below(double x);

/* Each runs evenly in perceived lightness; the last does so from its middle, which means zero. */
typedef enum { NO_PALETTE, VALUE_PALETTE, DOUBT_PALETTE, SIGNED_PALETTE } palette;

/* 0xRRGGBB at a position from 0 to 1. */
uint32_t palette_colour(palette p, double position);

/* Whether white stands out on it better than black. */
bool colour_is_dark(uint32_t colour);

/* The index of the k-th of `shown` items that stand for `count`, spread with no period, since
 * one would show as stripes on gridded data. */
static inline size_t thinned_index(size_t k, size_t shown, size_t count) {
    const double golden = 0.6180339887498949;
    return shown == count ? k : (size_t)(fmod((double)k * golden, 1) * (double)count);
}

/* Reservoir sampling, with Knuth's 64-bit congruential generator: where an item goes after `seen`
 * others, if that is among the `kept`. */
static inline size_t reservoir_slot(uint64_t *random, size_t seen, size_t kept) {
    *random = *random * 6364136223846793005U + 1442695040888963407U;
    return seen < kept ? seen : (size_t)((*random >> 20) % (seen + 1));
}

static inline size_t at_most(size_t count, size_t limit) { return count < limit ? count : limit; }

#endif
