/* Screening by medians, with no fitted model: a faulty site would teach a model to expect its
 * faults. A reading's anomaly is its distance from its site's median; its discord is that less the
 * median anomaly of the nearest sites at the same time. */
#include "learn/record.h"

#include "base/sort.h"

#include <math.h>
#include <string.h>

enum { NEIGHBOURS = 7, MAX_NAMED = 12, MIN_HISTORY = 20, PHRASE = 160 };

/* What is known of each site; NaN where it has too few readings. */
enum {
    LEVEL,         /* its median */
    OFFSET,        /* |that less its neighbours'| */
    USUAL_ANOMALY, /* median size of those that are not 0, as rainfall's mostly are */
    USUAL_DISCORD, /* likewise */
    HIGH_DISCORD,  /* the upper decile */
    WORST_DISCORD,
    SPREAD,    /* rms anomaly, without the suspect readings */
    AGREEMENT, /* |correlation| with its neighbours, likewise */
    LONGEST_RUN,
    STATISTICS
};

typedef struct {
    const krigo_pilot *pilot;
    size_t n;
    kg_arena *arena;
    const size_t **nearest; /* for each site, all of them in order of distance */
    double *discord;        /* like the values */
    double *of[STATISTICS];
    double *work; /* max(sites, times) */
} screen;

static double value_at(const screen *s, size_t time, size_t site) {
    return s->pilot->values[time * s->n + site];
}

static double across_sites(const screen *s, int statistic, double fraction) {
    size_t count = 0;
    for (size_t j = 0; j < s->n; j++) {
        if (!isnan(s->of[statistic][j])) {
            s->work[count++] = s->of[statistic][j];
        }
    }
    return kg_sample_quantile(count, s->work, fraction);
}

/* The median of values[i] − levels[i] over the nearest other sites that have one. */
static double nearby(const screen *s, size_t site, const double *values, const double *levels) {
    double found[NEIGHBOURS];
    size_t count = 0;
    for (size_t k = 0; k < s->n && count < NEIGHBOURS; k++) {
        const size_t other = s->nearest[site][k];
        if (other != site && !isnan(values[other])) {
            found[count++] = values[other] - (levels ? levels[other] : 0);
        }
    }
    return kg_sample_quantile(count, found, 0.5);
}

static void find_level(const screen *s, size_t site) {
    size_t count = 0;
    size_t run = 0;
    size_t longest = 0;
    for (size_t t = 0; t < s->pilot->times; t++) {
        const double value = value_at(s, t, site);
        if (!isnan(value)) {
            run = count && value == s->work[count - 1] ? run + 1 : 1;
            longest = kg_max(longest, run);
            s->work[count++] = value;
        }
    }
    s->of[LONGEST_RUN][site] = count ? (double)longest : NAN;
    s->of[LEVEL][site] = kg_sample_quantile(count, s->work, 0.5);
}

/* Leaves the sizes of column[t·n] − centre that are above 0 in `work`, and returns their number. */
static size_t gather_sizes(const screen *s, const double *column, double centre) {
    size_t count = 0;
    for (size_t t = 0; t < s->pilot->times; t++) {
        const double size = fabs(column[t * s->n] - centre);
        if (size > 0) {
            s->work[count++] = size;
        }
    }
    return count;
}

static void find_discord(const screen *s, size_t site) {
    const double level = s->of[LEVEL][site];
    for (size_t t = 0; t < s->pilot->times; t++) {
        const double *now = s->pilot->values + t * s->n;
        s->discord[t * s->n + site] =
            isnan(now[site]) ? NAN : now[site] - level - nearby(s, site, now, s->of[LEVEL]);
    }
    s->of[OFFSET][site] = fabs(level - nearby(s, site, s->of[LEVEL], NULL));
    size_t count = gather_sizes(s, s->pilot->values + site, level);
    s->of[USUAL_ANOMALY][site] = kg_sample_quantile(count, s->work, 0.5);
    count = gather_sizes(s, s->discord + site, 0);
    s->of[USUAL_DISCORD][site] = kg_sample_quantile(count, s->work, 0.5);
    s->of[HIGH_DISCORD][site] = kg_sample_quantile(count, s->work, 0.9);
    s->of[WORST_DISCORD][site] = count ? s->work[count - 1] : NAN;
}

/* A suspect's discord is far beyond the usual, and beyond what the field does over time. Where the
 * field has heavy tails it is also well beyond the worst at the calmer sites; but those may all
 * have faults too, so that excuse has a ceiling. */
static double discord_limit(const screen *s) {
    const double usual = across_sites(s, USUAL_DISCORD, 0.5);
    const double tails = fmin(3 * across_sites(s, WORST_DISCORD, 0.25), 150 * usual);
    return fmax(fmax(15 * usual, 3 * across_sites(s, USUAL_ANOMALY, 0.5)), tails);
}

static void find_behaviour(const screen *s, size_t site, const bool *suspect) {
    double count = 0;
    double own_sum = 0;
    double near_sum = 0;
    double own_squares = 0;
    double near_squares = 0;
    double products = 0;
    for (size_t t = 0; t < s->pilot->times; t++) {
        const double own = value_at(s, t, site) - s->of[LEVEL][site];
        const double near = own - s->discord[t * s->n + site];
        if (!isnan(near) && !suspect[t * s->n + site]) {
            count++;
            own_sum += own;
            near_sum += near;
            own_squares += own * own;
            near_squares += near * near;
            products += own * near;
        }
    }
    s->of[SPREAD][site] = s->of[AGREEMENT][site] = NAN;
    if (count >= MIN_HISTORY) {
        s->of[SPREAD][site] = sqrt(own_squares / count);
        s->of[AGREEMENT][site] = fabs(products - own_sum * near_sum / count) /
                                 sqrt(own_squares - own_sum * own_sum / count) /
                                 sqrt(near_squares - near_sum * near_sum / count);
    }
}

/* An earlier site with the very same readings, or else `site`. */
static size_t original_of(const screen *s, size_t site) {
    for (size_t other = 0; other < site && !isnan(s->of[SPREAD][site]); other++) {
        size_t t = 0;
        while (t < s->pilot->times &&
               (value_at(s, t, site) == value_at(s, t, other) ||
                (isnan(value_at(s, t, site)) && isnan(value_at(s, t, other))))) {
            t++;
        }
        if (t == s->pilot->times) {
            return other;
        }
    }
    return site;
}

static bool is_offset(const screen *s, size_t site, const double *typical) {
    return s->of[OFFSET][site] > fmax(15 * typical[OFFSET], 6 * typical[USUAL_ANOMALY]);
}

/* Leaves `phrase` empty if nothing seems wrong. `typical` holds the medians across sites. */
static void judge_site(const screen *s, size_t site, const double *typical, char *phrase) {
    const double run = s->of[LONGEST_RUN][site];
    const double ratio = s->of[SPREAD][site] / typical[SPREAD];
    const size_t original = original_of(s, site);
    if (run >= 3 && isnan(s->of[USUAL_ANOMALY][site])) {
        kg_append(phrase, PHRASE, "always reads %g", s->of[LEVEL][site]);
    } else if (is_offset(s, site, typical)) {
        kg_append(phrase, PHRASE, "reads about %.4g where its neighbours read about %.4g",
                  s->of[LEVEL][site], nearby(s, site, s->of[LEVEL], NULL));
    } else if (run >= MIN_HISTORY && run > 8 * typical[LONGEST_RUN]) {
        kg_append(phrase, PHRASE, "repeats one value %.0f times in a row", run);
    } else if (ratio > 5 || ratio < 0.1) {
        kg_append(phrase, PHRASE, "varies %.2g times as much as a typical site", ratio);
    } else if (s->of[AGREEMENT][site] < 0.3 && typical[AGREEMENT] > 0.8) {
        kg_append(phrase, PHRASE, "does not follow its neighbours, as the other sites do");
    } else if (original != site) {
        kg_append(phrase, PHRASE, "has the same readings as site %s",
                  kg_site_name(s->pilot, original).text);
    }
}

static void name_sites(krigo_context *context, const screen *s, const double *typical,
                       bool *suspect_site) {
    size_t count = 0;
    for (size_t j = 0; j < s->n; j++) {
        char phrase[PHRASE] = "";
        judge_site(s, j, typical, phrase);
        suspect_site[j] = phrase[0] != '\0';
        if (suspect_site[j] && count++ < MAX_NAMED) {
            kg_note(context, "site_doubtful", "Site %s %s.", kg_site_name(s->pilot, j).text,
                    phrase);
        }
    }
    if (count > 0) {
        kg_note(context, "doubtful_sites_kept",
                "That makes %zu doubtful site%s, kept in the model; leave out any that is faulty.",
                count, kg_plural(count));
    }
}

/* Names each site's worst reading, for the sites with the worst ones. */
static krigo_status name_readings(krigo_context *context, const screen *s, const bool *suspect) {
    size_t worst_time[KRIGO_MAX_PILOT_SITES] = {0};
    size_t counts[KRIGO_MAX_PILOT_SITES] = {0};
    size_t total = 0;
    size_t sites = 0;
    memset(s->work, 0, s->n * sizeof *s->work);
    for (size_t k = 0; k < s->n * s->pilot->times; k++) {
        const size_t j = k % s->n;
        if (suspect[k] && -fabs(s->discord[k]) < s->work[j]) {
            s->work[j] = -fabs(s->discord[k]);
            worst_time[j] = k / s->n;
        }
        sites += suspect[k] && counts[j]++ == 0;
        total += suspect[k];
    }
    if (total == 0) {
        return KRIGO_OK;
    }
    const size_t *order = kg_rising_order(s->arena, s->work, s->n);
    KG_TRY(kg_allocated(context, s->arena));
    char list[KG_MESSAGE_SIZE] = "";
    for (size_t k = 0; k < kg_min(sites, MAX_NAMED); k++) {
        const size_t j = order[k];
        const size_t t = worst_time[j];
        kg_append(list, sizeof list, "%ssite %s reads %.6g at time %s", k ? "; " : "",
                  kg_site_name(s->pilot, j).text, value_at(s, t, j),
                  kg_time_name(s->pilot, t).text);
        if (counts[j] > 1) {
            kg_append(list, sizeof list, " (the worst of %zu)", counts[j]);
        }
    }
    kg_note(context, "readings_suspect",
            "%zu reading%s at %zu site%s look%s faulty, being far from both the site's usual value "
            "and its neighbours': %s%s.",
            total, kg_plural(total), sites, kg_plural(sites), total == 1 ? "s" : "", list,
            sites > MAX_NAMED ? "; and more" : "");
    return KRIGO_OK;
}

static krigo_status run_screen(krigo_context *context, const screen *s, bool *suspect,
                               bool *suspect_site) {
    for (size_t j = 0; j < s->n; j++) {
        find_level(s, j);
    }
    for (size_t j = 0; j < s->n; j++) {
        KG_TRY(kg_progress(context, "screening the readings", (double)j / (double)s->n));
        find_discord(s, j);
    }
    const double common_limit = discord_limit(s);
    double typical[STATISTICS] = {[OFFSET] = across_sites(s, OFFSET, 0.5),
                                  [USUAL_ANOMALY] = across_sites(s, USUAL_ANOMALY, 0.5),
                                  [LONGEST_RUN] = across_sites(s, LONGEST_RUN, 0.5)};
    for (size_t j = 0; j < s->n; j++) {
        /* Where the level itself is wrong, the odd readings may be the good ones. */
        const bool has_level = !is_offset(s, j, typical);
        /* A site that often goes its own way, as one in the sun does, gets more room. */
        const double limit = fmin(fmax(3 * s->of[HIGH_DISCORD][j], common_limit), 3 * common_limit);
        for (size_t t = 0; t < s->pilot->times; t++) {
            const double anomaly = value_at(s, t, j) - s->of[LEVEL][j];
            const double discord = s->discord[t * s->n + j];
            suspect[t * s->n + j] =
                has_level && fabs(discord) > limit && copysign(1, discord) * anomaly > limit / 2;
        }
        find_behaviour(s, j, suspect);
    }
    typical[SPREAD] = across_sites(s, SPREAD, 0.5);
    typical[AGREEMENT] = across_sites(s, AGREEMENT, 0.5);
    name_sites(context, s, typical, suspect_site);
    KG_TRY(name_readings(context, s, suspect));
    if (!memchr(suspect_site, true, s->n) && !memchr(suspect, true, s->n * s->pilot->times)) {
        kg_note(context, "no_faults", "No reading or site looks faulty.");
    }
    return KRIGO_OK;
}

krigo_status kg_find_faults(krigo_context *context, const krigo_pilot *pilot,
                            const kg_points *points, bool *suspect, bool *suspect_site) {
    const size_t n = points->count;
    kg_arena scratch = {0};
    screen s = {.pilot = pilot,
                .n = n,
                .arena = &scratch,
                .nearest = KG_NEW(&scratch, const size_t *, n),
                .discord = KG_NEW(&scratch, double, (n * pilot->times)),
                .work = KG_NEW(&scratch, double, kg_max(n, pilot->times))};
    for (size_t k = 0; k < STATISTICS; k++) {
        s.of[k] = KG_NEW(&scratch, double, n);
    }
    const double *distances = kg_all_distances(&scratch, points);
    for (size_t j = 0; distances && s.nearest && j < n; j++) {
        s.nearest[j] = kg_rising_order(&scratch, distances + j * n, n);
    }
    krigo_status status = kg_allocated(context, &scratch);
    if (status == KRIGO_OK) {
        status = run_screen(context, &s, suspect, suspect_site);
    }
    kg_arena_free(&scratch);
    return status;
}
