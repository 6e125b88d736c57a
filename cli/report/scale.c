#include "report/scale.h"

#include <float.h>
#include <stdio.h>
#include <string.h>

void scale_include(scale *s, double value) {
    if (isfinite(value)) {
        s->low = value < s->low ? value : s->low;
        s->high = value > s->high ? value : s->high;
    }
}

scale scale_transformed(scale s, const krigo_model *model) {
    const double low = s.low == 0 ? DBL_MIN : s.low; /* under a logarithm it has underflowed */
    const scale bent = {krigo_model_to_scale(model, low), krigo_model_to_scale(model, s.high),
                        model};
    const krigo_model_spec *spec = krigo_model_describe(model);
    const bool helps = krigo_scale_of(spec) && spec->family != KRIGO_FAMILY_BINOMIAL &&
                       s.high > 5 * s.low && isfinite(bent.high - bent.low);
    return helps ? bent : s;
}

scale scale_padded(scale s, double share) {
    if (s.low > s.high) {
        return (scale){0, 1, NULL};
    }
    const double size = fmax(fabs(s.low), fabs(s.high));
    double margin = share * (s.high - s.low);
    if (s.high - s.low <= 1e-13 * size || size < 1e-300) {
        margin = size < 1e-300 ? 1 : size / 10;
    }
    return (scale){s.low - margin, s.high + margin, s.model};
}

double scale_position(const scale *s, double value) {
    return ((s->model ? krigo_model_to_scale(s->model, value) : value) - s->low) /
           (s->high - s->low);
}

/* `unit` is the power of ten of the last digit that matters, and `size` the largest tick. */
static void add_tick(ticks *t, double value, int unit, double size) {
    size_t k = t->count++;
    for (; k > 0 && t->at[k - 1] > value; k--) {
        t->at[k] = t->at[k - 1];
        memcpy(t->label[k], t->label[k - 1], sizeof t->label[k]);
    }
    char *label = t->label[k];
    t->at[k] = value;
    if (size < 1e8 && size > 1e-4) {
        snprintf(label, sizeof t->label[0], "%.*f", unit < 0 ? -unit : 0, value);
    } else {
        snprintf(label, sizeof t->label[0], "%.*g", (int)floor(log10(size)) - unit + 1, value);
    }
}

static const double round_digits[] = {1, 2, 5};

static ticks linear_ticks(const scale *s, size_t most, double least_step) {
    const double least = fmax((s->high - s->low) / ((double)most - 0.01), least_step);
    int unit = (int)floor(log10(least));
    size_t digit = 0;
    while (round_digits[digit] * pow(10, unit) < least) {
        digit = (digit + 1) % 3;
        unit += digit == 0;
    }
    const double step = round_digits[digit] * pow(10, unit);
    const double first = ceil(s->low / step - 1e-9);
    ticks t = {0};
    while (t.count < most && first + (double)t.count <= s->high / step + 1e-9) {
        add_tick(&t, (first + (double)t.count) * step, unit, fmax(fabs(s->low), fabs(s->high)));
    }
    return t;
}

static bool has_room(const scale *s, const ticks *t, double value, double gap) {
    const double position = scale_position(s, value);
    bool room = t->count < MAX_TICKS && position >= 0 && position <= 1;
    for (size_t k = 0; room && k < t->count; k++) {
        room = fabs(position - scale_position(s, t->at[k])) >= gap;
    }
    return room;
}

/* Zero, then powers of ten, then their fives and twos in any decade that is wide enough. */
static ticks transformed_ticks(const scale *s, size_t most) {
    const double gap = 0.8 / (double)most;
    ticks t = {0};
    if (has_room(s, &t, 0, gap)) {
        add_tick(&t, 0, 0, 1);
    }
    for (size_t d = 0; d < 3; d++) {
        for (int unit = DBL_MAX_10_EXP - 1; unit > DBL_MIN_10_EXP; unit--) {
            const double decade = pow(10, unit);
            const double value = round_digits[(3 - d) % 3] * decade;
            if (has_room(s, &t, value, gap) &&
                (d == 0 || scale_position(s, 10 * decade) - scale_position(s, decade) > gap)) {
                add_tick(&t, value, unit, value);
            }
        }
    }
    return t;
}

ticks scale_ticks(const scale *s, size_t most, double least_step) {
    if (!isfinite(s->high - s->low)) {
        return (ticks){0};
    }
    return s->model ? transformed_ticks(s, most) : linear_ticks(s, most, least_step);
}

numeral typeset(const char *number) {
    numeral n;
    snprintf(n.text, sizeof n.text, "%s%s", *number == '-' ? "−" : "", number + (*number == '-'));
    return n;
}

numeral typeset_value(double value) {
    char text[32];
    snprintf(text, sizeof text, "%.12g", value + 0.0);
    return typeset(text);
}

double round_below(double x) {
    const double decade = pow(10, floor(log10(x)));
    return decade * (x >= 5 * decade ? 5 : x >= 2 * decade ? 2 : 1);
}

bool colour_is_dark(uint32_t colour) {
    return ((colour >> 8) & 0xff) < 0x90; /* green carries most of the light */
}

enum { STOPS = 13 };

/* Samples of viridis and magma (van der Walt and Smith 2015), and cool-warm (Moreland 2009). */
static const uint32_t stops[][STOPS] = {
    [VALUE_PALETTE] = {0x440154, 0x481f70, 0x443983, 0x3b528b, 0x31688e, 0x287c8e, 0x21918c,
                       0x20a486, 0x35b779, 0x5ec962, 0x90d743, 0xc8e020, 0xfde725},
    [DOUBT_PALETTE] = {0xfcf0b2, 0xfecf92, 0xfeae77, 0xfc8a62, 0xf4695c, 0xe34e65, 0xc83e73,
                       0xab337c, 0x8e2a81, 0x721f81, 0x54137d, 0x36106b, 0x1a1042},
    [SIGNED_PALETTE] = {0x3b4cc0, 0x5470de, 0x6f92f3, 0x8db0fe, 0xaac7fd, 0xc5d6f2, 0xdddcdc,
                        0xefcebd, 0xf7b89c, 0xf4987a, 0xe7745b, 0xd1493f, 0xb40426}};

uint32_t palette_colour(palette p, double position) {
    const double along = fmin(fmax(position, 0), 1) * (STOPS - 1);
    const size_t below = at_most((size_t)along, STOPS - 2);
    uint32_t colour = 0;
    for (int shift = 0; shift < 24; shift += 8) {
        const double from = (stops[p][below] >> shift) & 0xff;
        const double to = (stops[p][below + 1] >> shift) & 0xff;
        colour |= (uint32_t)lround(from + (to - from) * (along - (double)below)) << shift;
    }
    return colour;
}
