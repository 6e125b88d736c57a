#include "report/scale.h"

#include <stdio.h>

void scale_include(scale *s, double value) {
    if (isfinite(value)) {
        s->low = value < s->low ? value : s->low;
        s->high = value > s->high ? value : s->high;
    }
}

void scale_prefer_log(scale *s) { s->log = s->low > 0 && s->high > 5 * s->low; }

scale scale_padded(scale s, double share) {
    if (s.low > s.high) {
        return (scale){0, 1, false};
    }
    if (s.log) {
        const double factor = exp(share * (log(s.high) - log(s.low)));
        return (scale){s.low / factor, s.high * factor, true};
    }
    const double size = fmax(fabs(s.low), fabs(s.high));
    double margin = share * (s.high - s.low);
    if (s.high - s.low <= 1e-13 * size || size < 1e-300) {
        margin = size < 1e-300 ? 1 : size / 10;
    }
    return (scale){s.low - margin, s.high + margin, false};
}

double scale_position(const scale *s, double value) {
    if (s->log) {
        return (log(value) - log(s->low)) / (log(s->high) - log(s->low));
    }
    return (value - s->low) / (s->high - s->low);
}

/* `unit` is the power of ten of the last digit that matters, and `size` the largest tick. */
static void add_tick(ticks *t, double value, int unit, double size) {
    char *label = t->label[t->count];
    t->at[t->count++] = value;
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

static ticks log_ticks(const scale *s, size_t most) {
    const double decades = log10(s->high) - log10(s->low);
    const size_t digits = 3 * decades <= (double)most + 1 ? 3 : 1;
    const int stride = (int)ceil(decades / (double)most);
    ticks t = {0};
    for (int unit = (int)floor(log10(s->low)); unit <= log10(s->high); unit += stride) {
        for (size_t d = 0; d < digits && t.count < MAX_TICKS; d++) {
            const double value = round_digits[d] * pow(10, unit);
            if (value >= s->low && value <= s->high) {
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
    return s->log ? log_ticks(s, most) : linear_ticks(s, most, least_step);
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
