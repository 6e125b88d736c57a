/* A code for no value gives itself away twice: by its spelling, and by standing apart from the true
 * values. The less likely a true value is to be spelt so, the less far apart it need stand. */
#include "krigo/screen.h"

#include "base/memory.h"
#include "base/text.h"

#include <math.h>
#include <stdlib.h>

/* Fill values such as 1e20, 1e31, Surfer's 1.70141e38 and the limits of a float begin here. */
#define HUGE_CODE 1e15

/* The chance of refusing a sound column for one spelling: a true extreme is spelt with d given
 * digits about once in 10^d columns, and is refused if its tail chance is under 10^d times this. */
#define FALSE_ALARMS 1e-4

/* A code within a quarter of the values' reach is more likely an instrument's ceiling. */
#define LEAST_REACH 1.25

/* In ranges of the rest: how far out a number of any spelling is a code, if it recurs, if it is
 * whole, or in any case. One survey of a narrow plume in 100 has a true reading beyond the second.
 */
#define RECURRING_GAP 5
#define WHOLE_GAP 100
#define ANY_GAP 1000

enum { MOST_AT_ONE_END = KRIGO_MAX_CODES / 2 - 1, TAIL = 20, MANY = 10 };

static bool is_code(double value, double code) {
    /* 3.4e38 is how people write 3.4028235e38. */
    return fabs(value - code) <= (fabs(code) >= HUGE_CODE ? 1e-3 : 1e-7) * fabs(code);
}

void krigo_blank_codes(size_t code_count, const double *codes, size_t count, double *values) {
    for (size_t k = 0; k < code_count; k++) {
        for (size_t i = 0; i < count; i++) {
            values[i] = is_code(values[i], codes[k]) ? NAN : values[i];
        }
    }
}

typedef struct {
    double code; /* as it was meant, before any rounding to a float */
    int digits;  /* how many digits' worth of coincidence a true value would be; 0 if no code */
} spelling;

/* 999, 8888, and nines with another last digit, as in −996, or with zeros, as in 9.999e9. */
static int repeated_digits(long long number) {
    const long long written = number;
    while (number >= 9990 && number % 10 == 0) {
        number /= 10;
    }
    if (number != written) {
        return number == 999 || number == 9999 || number == 99999 || number == 999999 ? 2 : 0;
    }
    const long long last = number % 10;
    const long long digit = number < 10 ? last : number / 10 % 10;
    int length = 1;
    for (number /= 10; number > 0; number /= 10, length++) {
        if (number % 10 != digit) {
            return 0;
        }
    }
    if (digit == 9 && last == 9) {
        return length;
    }
    return length >= 3 && (digit == 9 || (digit == last && digit >= 6)) ? length - 1 : 0;
}

static spelling spell(double value) {
    static const spelling others[] = {{-999.25, 4},     {6999, 3},      {-6999, 3}, {7999, 3},
                                      {-7999, 3},       {255, 1},       {-128, 1},  {32767, 4},
                                      {-32767, 4},      {-32768, 4},    {65535, 4}, {2147483647, 4},
                                      {-2147483648, 4}, {4294967295, 4}};
    const double size = fabs(value);
    if (size >= HUGE_CODE) {
        return (spelling){value, 1};
    }
    for (size_t k = 0; k < KG_COUNT(others); k++) {
        if (is_code(value, others[k].code)) {
            return others[k];
        }
    }
    if ((value <= -1000 || value >= 1e6) && size == pow(10, round(log10(size)))) {
        return (spelling){value, 1};
    }
    for (int places = 0; places <= 4 && (value <= -9 || value > 9.98); places++) {
        const double scale = pow(10, places);
        const double code = round(value * scale) / scale;
        if (is_code(value, code)) {
            return (spelling){code, repeated_digits(llround(size * scale))};
        }
    }
    return (spelling){value, 0};
}

/* The codes that are common enough to be sought among the true values too. */
static bool is_classic(double value) {
    static const double sizes[] = {99, 99.9, 999, 999.9, 9999, 9999.9, 99999};
    for (size_t k = 0; (value <= -99 || value >= 999) && k < KG_COUNT(sizes); k++) {
        if (is_code(fabs(value), sizes[k])) {
            return true;
        }
    }
    return false;
}

/* The distinct values in rising order. */
typedef struct {
    double value;
    size_t count;
} run;

/* runs[low … high) are taken for true values. */
typedef struct {
    const run *runs;
    size_t low, high;
} core;

/* The chance that a true value lies as far out as `value`, from Hill's estimate of a Pareto tail
 * about the median, with its own uncertainty. Two more excesses of ½ stand in for a short sample.
 * A power law is the most forgiving tail, so skewed data are safe. */
static double tail_chance(core c, double value) {
    const size_t count = c.high - c.low;
    const bool above = value > c.runs[c.low].value;
    const run *last = above ? c.runs + c.high - 1 : c.runs + c.low;
    const ptrdiff_t inward = above ? -1 : 1;
    const double middle = last[inward * (ptrdiff_t)(count / 2)].value;
    const double reach = (value - middle) / (last->value - middle);
    if (reach < LEAST_REACH) {
        return 1;
    }
    const ptrdiff_t k = (ptrdiff_t)kg_min(TAIL, count / 4);
    double excess = 1;
    for (ptrdiff_t i = 0; i < k; i++) {
        excess += log((last[inward * i].value - middle) / (last[inward * k].value - middle));
    }
    return pow(1 + log(reach) / excess, -(double)(k + 2));
}

static double ranges_beyond(core c, double value) {
    const double least = c.runs[c.low].value;
    const double most = c.runs[c.high - 1].value;
    return fmax(least - value, value - most) / (most - least);
}

static bool has_fractions(core c) {
    size_t i = c.low;
    while (i < c.high && c.runs[i].value == round(c.runs[i].value)) {
        i++;
    }
    return i < c.high;
}

/* For a value outside the core. */
static bool stands_apart(core c, run suspect) {
    const int digits = spell(suspect.value).digits;
    const double evidence = digits + (double)suspect.count - 1;
    if (c.low == c.high) {
        return is_classic(suspect.value);
    }
    const double least = c.runs[c.low].value;
    const double most = c.runs[c.high - 1].value;
    if (fabs(suspect.value) >= HUGE_CODE) {
        return fabs(suspect.value) > 1e4 * fmax(-least, most);
    }
    /* The quantity cannot be negative. But among whole numbers, one −9 may be a frost hollow. */
    if (suspect.value < 0 && least >= 0 &&
        (evidence >= 2 || has_fractions(c) ||
         (c.high - c.low >= MANY && ranges_beyond(c, suspect.value) > 1))) {
        return true;
    }
    if (least == most) {
        return digits >= 3 || is_classic(suspect.value);
    }
    return tail_chance(c, suspect.value) < fmin(FALSE_ALARMS * pow(10, evidence), 0.5);
}

/* Any number is a code if it comes again and again far out, as 0 does among air pressures, or even
 * once absurdly far out. Ore grades and plumes do that too, but the rest then show a heavy tail, or
 * span more powers of ten than the gap does. */
static bool is_far_out(core c, run suspect) {
    if (c.high < c.low + MANY) {
        return false;
    }
    const double gap = ranges_beyond(c, suspect.value);
    const double least = c.runs[c.low + (c.runs[c.low].value == 0)].value;
    const double most = c.runs[c.high - 1].value;
    const bool near_in_logs =
        least > 0 && suspect.value > most && suspect.value / most < most / least;
    if (suspect.count >= 3) {
        return gap > RECURRING_GAP &&
               tail_chance(c, suspect.value) < (near_in_logs ? 10 : 1000) * FALSE_ALARMS;
    }
    return gap > (suspect.value == round(suspect.value) ? WHOLE_GAP : ANY_GAP) && !near_in_logs &&
           tail_chance(c, suspect.value) < 10 * FALSE_ALARMS;
}

/* Neither end may hide the other, so each is also judged without both. */
static core drop_far_ends(core c) {
    const core inner = {c.runs, c.low + 1, c.high - 1};
    const run low = c.runs[c.low];
    const run high = c.runs[c.high - 1];
    if (is_far_out(inner, low) && is_far_out(inner, high)) {
        return inner;
    }
    c.high -= is_far_out((core){c.runs, c.low, c.high - 1}, high);
    c.low += is_far_out((core){c.runs, c.low + 1, c.high}, low);
    return c;
}

/* Among the true values, a code is far more frequent than its neighbours. */
static bool is_spike(core c, size_t at) {
    if (c.runs[at].count < MANY || c.high - c.low < MANY || !is_classic(c.runs[at].value)) {
        return false;
    }
    for (size_t i = at - kg_min(at - c.low, TAIL); i < kg_min(c.high, at + TAIL + 1); i++) {
        if (i != at && 4 * c.runs[i].count > c.runs[at].count) {
            return false;
        }
    }
    return true;
}

/* Sets aside the extremes that are spelt like codes, then takes back those that prove to be near.
 */
static core find_core(const run *runs, size_t count) {
    core c = {runs, 0, count};
    while (c.low < kg_min(c.high, MOST_AT_ONE_END) && spell(runs[c.low].value).digits) {
        c.low++;
    }
    while (c.high > c.low && count - c.high < MOST_AT_ONE_END &&
           spell(runs[c.high - 1].value).digits) {
        c.high--;
    }
    if (c.low == c.high) { /* start from the value that is nearest to 0 */
        for (size_t i = c.low = 0; i < count; i++) {
            c.low = fabs(runs[i].value) < fabs(runs[c.low].value) ? i : c.low;
        }
        c.high = c.low + !is_classic(runs[c.low].value);
    }
    while (c.high < count && !stands_apart(c, runs[c.high])) {
        c.high++;
    }
    while (c.low > 0 && !stands_apart(c, runs[c.low - 1])) {
        c.low--;
    }
    return c.high > c.low + MANY ? drop_far_ends(c) : c;
}

/* The two least and the two greatest distinct values. */
typedef struct {
    double least[2], most[2];
} extremes;

static void include(double pair[2], double value) {
    if (value < pair[0]) {
        pair[1] = pair[0];
        pair[0] = value;
    } else if (value > pair[0] && value < pair[1]) {
        pair[1] = value;
    }
}

/* `most` holds the negatives. */
static void widen(extremes *e, size_t count, const double *values) {
    for (size_t i = 0; i < count; i++) {
        if (isfinite(values[i])) {
            include(e->least, values[i]);
            include(e->most, -values[i]);
        }
    }
}

/* Spares most columns the sort. */
static bool may_hold_codes(size_t count, const double *values, extremes known) {
    extremes all = known;
    widen(&all, count, values);
    const double far = (-all.most[0] - all.least[0]) / 4;
    size_t classics = 0;
    for (size_t i = 0; isinf(known.least[0]) && i < count; i++) {
        classics += is_classic(values[i]);
    }
    return classics >= MANY ||
           (all.least[0] < known.least[0] &&
            (spell(all.least[0]).digits || all.least[1] - all.least[0] > far)) ||
           (all.most[0] < known.most[0] &&
            (spell(-all.most[0]).digits || all.most[1] - all.most[0] > far));
}

static int by_value(const void *left, const void *right) {
    const run *a = left;
    const run *b = right;
    return (a->value > b->value) - (a->value < b->value);
}

static size_t add_values(run *runs, size_t used, size_t count, const double *values) {
    for (size_t i = 0; i < count; i++) {
        if (isfinite(values[i])) {
            runs[used++] = (run){values[i], 1};
        }
    }
    return used;
}

static size_t gather_runs(run *runs, size_t count) {
    qsort(runs, count, sizeof *runs, by_value);
    size_t distinct = 0;
    for (size_t i = 0; i < count; i++) {
        if (distinct > 0 && runs[distinct - 1].value == runs[i].value) {
            runs[distinct - 1].count++;
        } else {
            runs[distinct++] = runs[i];
        }
    }
    return distinct;
}

static krigo_status refuse(krigo_context *context, core c, const double *values, size_t cells,
                           krigo_codes *found) {
    size_t code = found->count;
    for (size_t i = 0; code == found->count; i++) {
        found->first = i;
        for (code = 0; code < found->count && !is_code(values[i], found->codes[code]);) {
            code++;
        }
    }
    const double value = found->codes[code];
    char reason[128] = "and no other number is there";
    if (c.low < c.high) {
        const double least = c.runs[c.low].value;
        const double most = c.runs[c.high - 1].value;
        reason[0] = '\0';
        if (value >= least && value <= most) {
            kg_append(reason, sizeof reason, "far more than any number near it fills");
        } else {
            kg_append(reason, sizeof reason, "and the rest lie between %.7g and %.7g", least, most);
        }
    }
    return KG_REFUSE(context, KRIGO_INVALID_INPUT, NULL,
                     "%.10g looks like a code for no value. %s %zu cell%s, %s.", value,
                     found->count > 1 ? "Such numbers fill" : "It fills", cells, kg_plural(cells),
                     reason);
}

krigo_status krigo_screen_codes(krigo_context *context, size_t count, const double *values,
                                size_t known_count, const double *known, krigo_codes *found) {
    *found = (krigo_codes){0};
    extremes sound = {{INFINITY, INFINITY}, {INFINITY, INFINITY}};
    widen(&sound, known_count, known);
    if (!may_hold_codes(count, values, sound)) {
        return KRIGO_OK;
    }
    kg_arena scratch = {0};
    run *runs = KG_NEW(&scratch, run, count + known_count);
    if (!runs) {
        return kg_out_of_memory(context);
    }
    const size_t distinct =
        gather_runs(runs, add_values(runs, add_values(runs, 0, count, values), known_count, known));
    const core c = find_core(runs, distinct);
    size_t cells = 0;
    for (size_t i = 0; i < distinct && found->count < KRIGO_MAX_CODES; i++) {
        const bool is_new = runs[i].value < sound.least[0] || runs[i].value > -sound.most[0];
        if (is_new && (i < c.low || i >= c.high || (known_count == 0 && is_spike(c, i)))) {
            const spelling s = spell(runs[i].value);
            found->stuck = !s.digits && (found->stuck || found->count == 0);
            found->codes[found->count++] = s.digits ? s.code : runs[i].value;
            cells += runs[i].count;
        }
    }
    const krigo_status status = cells ? refuse(context, c, values, cells, found) : KRIGO_OK;
    kg_arena_free(&scratch);
    return status;
}
