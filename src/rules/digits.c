/* Exact conversions between doubles and decimal text. C has no call for the shortest digits, and
 * its own conversions would take longer than the kriging.
 *
 * Numbers of ordinary size are converted in 128-bit integers, in which a 64-bit significand times a
 * power of five up to 5²⁷ is exact. The rest go through the C library. */
#include "base/text.h"
#include "krigo/cells.h"

#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

__extension__ typedef unsigned __int128 wide;

enum { MOST_FIVES = 27, FRACTION_BITS = 52, EXPONENT_BIAS = 1023 };

#define FOUR_POWERS(first) (first), 5 * (first), 25 * (first), 125 * (first)
static const uint64_t powers_of_five[MOST_FIVES + 1] = {FOUR_POWERS(1ULL),
                                                        FOUR_POWERS(625ULL),
                                                        FOUR_POWERS(390625ULL),
                                                        FOUR_POWERS(244140625ULL),
                                                        FOUR_POWERS(152587890625ULL),
                                                        FOUR_POWERS(95367431640625ULL),
                                                        FOUR_POWERS(59604644775390625ULL)};

typedef union {
    double value;
    uint64_t bits;
} binary;

/* digits · 10^exponent */
typedef struct {
    uint64_t digits;
    int exponent;
} decimal;

/* With value = m·2⁻ᵉ, scale by the 10ᵏ that makes the gap between doubles at least 1 and under 10.
 * Of the integers that round to the value, at most one is then a multiple of ten: it is the
 * shortest, and if there is none the nearest is (Giulietti's Schubfach). The interval's ends are
 * never integers. Returns false outside the range of the table. */
static bool shortest(double value, decimal *out) {
    const uint64_t bits = (binary){value}.bits;
    const uint64_t fraction = bits & ((1ULL << FRACTION_BITS) - 1);
    const int e = EXPONENT_BIAS + FRACTION_BITS - (int)(bits >> FRACTION_BITS);
    const int k = e > 0 ? (e * 78913 >> 18) + 1 : 0; /* ⌈e·log₁₀2⌉ */
    if (k < 1 || k > MOST_FIVES) {
        return false;
    }
    const int shift = e - k + 2;
    const wide quarter = powers_of_five[k]; /* of the gap, in units of 2^−shift */
    const wide centre = 4 * (fraction | 1ULL << FRACTION_BITS) * quarter;
    const uint64_t highest = (uint64_t)((centre + 2 * quarter) >> shift);
    const uint64_t lowest = (uint64_t)((centre - (fraction ? 2 : 1) * quarter) >> shift) + 1;
    const uint64_t odd = (uint64_t)(centre >> shift) & 1U;
    const uint64_t nearest = (uint64_t)((centre + ((wide)1 << (shift - 1)) - 1 + odd) >> shift);
    const uint64_t tens = highest / 10 * 10;
    *out = (decimal){tens >= lowest ? tens : nearest >= lowest ? nearest : lowest, -k};
    return out->digits <= highest;
}

#define TEN_PAIRS(tens)                                                                            \
    tens "0" tens "1" tens "2" tens "3" tens "4" tens "5" tens "6" tens "7" tens "8" tens "9"
static const char pairs[] = TEN_PAIRS("0") TEN_PAIRS("1") TEN_PAIRS("2") TEN_PAIRS("3")
    TEN_PAIRS("4") TEN_PAIRS("5") TEN_PAIRS("6") TEN_PAIRS("7") TEN_PAIRS("8") TEN_PAIRS("9");

static void spell_four(size_t digits, char *text) {
    memcpy(text, pairs + 2 * (digits / 100), 2);
    memcpy(text + 2, pairs + 2 * (digits % 100), 2);
}

static void spell_eight(uint32_t digits, char *text) {
    spell_four(digits / 10000, text);
    spell_four(digits % 10000, text + 4);
}

/* The digits lie between 2⁵² and 10·2⁵³, so there are 16 or 17, and at most 16 before the point.
 * Copies are of a fixed length, which is quicker, and so run past the end that is returned. */
static char *lay_out(char *text, decimal d) {
    enum { LONGEST = 17, EIGHT_DIGITS = 100000000 };
    char buffer[2 * LONGEST] = "";
    const uint32_t upper = (uint32_t)(d.digits / EIGHT_DIGITS);
    buffer[0] = (char)('0' + upper / EIGHT_DIGITS);
    spell_eight(upper % EIGHT_DIGITS, buffer + 1);
    spell_eight((uint32_t)(d.digits % EIGHT_DIGITS), buffer + 9);
    const char *digits = buffer + (upper < EIGHT_DIGITS);
    int count = (int)(buffer + LONGEST - digits);
    const int point = count + d.exponent; /* the digits before the decimal point */
    count -= d.digits % 10 == 0;
    while (digits[count - 1] == '0') {
        count--;
    }
    const bool scientific = point < -3;
    const int whole = scientific ? 1 : point;
    if (whole <= 0) {
        memcpy(text, "0.000", sizeof "0.000");
        memcpy(text + 2 - whole, digits, LONGEST);
        return text + 2 - whole + count;
    }
    memcpy(text, digits, LONGEST);
    text[whole] = '.';
    memcpy(text + whole + 1, digits + whole, LONGEST - 1);
    text += whole < count ? count + 1 : whole;
    if (scientific) {
        *text++ = 'e';
        *text++ = '-';
        memcpy(text, pairs + 2 * (size_t)(1 - point), 2);
        text += 2;
    }
    return text;
}

char *krigo_write_digits(char text[KRIGO_NUMBER_SIZE], double value) {
    decimal d;
    if (shortest(fabs(value), &d)) {
        *text = '-';
        return lay_out(text + (value < 0), d);
    }
    const locale_t before = kg_enter_c_locale();
    for (int precision = 15;; precision++) {
        const int length = snprintf(text, KRIGO_NUMBER_SIZE, "%.*g", precision, value);
        if (precision == 17 || value == 0 || strtod(text, NULL) == value) {
            kg_leave_c_locale(before);
            return text + length;
        }
    }
}

/* The quotient has at least 62 bits, and a remainder shows in the last, so that converting it
 * rounds as the exact value would. */
static double nearest_double(decimal d) {
    const uint64_t fives = powers_of_five[abs(d.exponent)];
    if (d.exponent >= 0) {
        return (double)((wide)d.digits * fives) * (double)(1U << d.exponent);
    }
    if (d.digits < 1ULL << 53 && fives < 1ULL << 53) { /* both are doubles, so one rounding */
        return (double)d.digits / ((double)fives * (double)(1U << -d.exponent));
    }
    const int up = __builtin_clzll(d.digits);
    const int down = __builtin_clzll(fives);
    const wide numerator = (wide)(d.digits << up) << 63;
    const uint64_t quotient = (uint64_t)(numerator / (fives << down));
    const bool inexact = (wide)quotient * (fives << down) != numerator;
    const int twos = d.exponent + down - up - 63;
    return (double)(quotient | inexact) *
           (binary){.bits = (uint64_t)(twos + EXPONENT_BIAS) << FRACTION_BITS}.value;
}

static bool is_digit(char c) { return c >= '0' && c <= '9'; }

/* Appends digits to *number, and sets *overflow once it would pass 19 digits. */
static const char *gather(const char *text, uint64_t *number, bool *overflow) {
    uint64_t sum = *number;
    bool full = false;
    for (; is_digit(*text); text++) {
        full |= sum >= 1000000000000000000ULL;
        sum = 10 * sum + (uint64_t)(*text - '0');
    }
    *number = sum;
    *overflow |= full;
    return text;
}

bool krigo_parse_plain(const char *text, double *value) {
    const char *first = text + (*text == '-' || *text == '+');
    uint64_t digits = 0;
    uint64_t power = 0;
    bool overflow = false;
    const char *point = gather(first, &digits, &overflow);
    const char *end = *point == '.' ? gather(point + 1, &digits, &overflow) : point;
    const long decimals = end > point ? end - point - 1 : 0;
    if (point == first && decimals == 0) {
        return false;
    }
    const char *sign = *end == 'e' || *end == 'E' ? end + 1 : "";
    const char *numeral = sign + (*sign == '-' || *sign == '+');
    if (is_digit(*numeral)) {
        end = gather(numeral, &power, &overflow);
    }
    if (*end) {
        return false;
    }
    overflow |= power > INT16_MAX;
    const long exponent = overflow ? 0 : (*sign == '-' ? -(long)power : (long)power) - decimals;
    if (overflow || labs(exponent) > MOST_FIVES) {
        const locale_t before = kg_enter_c_locale();
        *value = strtod(text, NULL);
        kg_leave_c_locale(before);
        return isfinite(*value);
    }
    const double size = digits > 0 ? nearest_double((decimal){digits, (int)exponent}) : 0;
    *value = *text == '-' ? -size : size;
    return true;
}
