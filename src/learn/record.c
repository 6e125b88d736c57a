#include "learn/record.h"

#include <math.h>
#include <string.h>

#define LARGEST_VALUE 1e60
#define MAX_GAP_WORK 2e10

enum { MIN_SITES = 3, MIN_TIMES = 3, MAX_NAMED = 20 };

static krigo_status check_pilot(krigo_context *context, const krigo_pilot *pilot) {
    const size_t n = pilot->sites.count;
    if (n < MIN_SITES || n > KRIGO_MAX_PILOT_SITES) {
        return KG_REFUSE(context, KRIGO_INVALID_INPUT, KG_DIMENSIONS,
                         "The pilot has %zu site%s. Learning takes from %d to %d.", n, kg_plural(n),
                         MIN_SITES, KRIGO_MAX_PILOT_SITES);
    }
    KG_TRY(kg_require_memory(context, 17.0 * (double)n * (double)pilot->times, "The pilot's record",
                             "Average the readings over longer periods."));
    for (size_t k = 0; k < n * pilot->times; k++) {
        if (fabs(pilot->values[k]) > LARGEST_VALUE) {
            return KG_REFUSE(context, KRIGO_INVALID_INPUT, KG_DIMENSIONS,
                             "Site %s reads %g at time number %zu, beyond the limit of ±1e60. "
                             "Make it a gap, or use larger units.",
                             kg_site_name(pilot, k % n).text, pilot->values[k], k / n + 1);
        }
    }
    return KRIGO_OK;
}

/* The pilot's columns and the places they go to. */
typedef struct {
    const krigo_pilot *pilot;
    const bool *dropped; /* or NULL */
    size_t *place;       /* one a column; SIZE_MAX for an empty one */
    const kg_observation *scale;
} merger;

static bool has_reading(const merger *m, size_t time, size_t site) {
    const size_t k = time * m->pilot->sites.count + site;
    return !isnan(m->pilot->values[k]) && !(m->dropped && m->dropped[k]);
}

static bool is_empty(const merger *m, size_t site) {
    for (size_t t = 0; t < m->pilot->times; t++) {
        if (has_reading(m, t, site)) {
            return false;
        }
    }
    return true;
}

void kg_list_name(char *list, size_t *count, const char *name) {
    if (*count <= MAX_NAMED) {
        kg_append(list, KG_MESSAGE_SIZE, "%s%s", *count ? ", " : "",
                  *count < MAX_NAMED ? name : "…");
    }
    ++*count;
}

/* `first` is kg_points_first_alike()'s. Describes each place and returns their number.
 */
static size_t assign_places(krigo_context *context, const merger *m, const size_t *first,
                            double *coordinates, kg_label *names) {
    const krigo_sites *sites = &m->pilot->sites;
    char empty[KG_MESSAGE_SIZE] = "";
    char shared[KG_MESSAGE_SIZE] = "";
    size_t empty_count = 0;
    size_t shared_count = 0;
    size_t places = 0;
    for (size_t j = 0; j < sites->count; j++) {
        size_t twin = first[j];
        while (twin < j && (first[twin] != first[j] || m->place[twin] == SIZE_MAX)) {
            twin++;
        }
        if (is_empty(m, j)) {
            m->place[j] = SIZE_MAX;
            kg_list_name(empty, &empty_count, kg_site_name(m->pilot, j).text);
        } else if (twin < j) {
            char pair[2 * sizeof(kg_label) + 8] = "";
            kg_append(pair, sizeof pair, "%s with %s", kg_site_name(m->pilot, j).text,
                      kg_site_name(m->pilot, twin).text);
            kg_list_name(shared, &shared_count, pair);
            m->place[j] = m->place[twin];
        } else {
            memcpy(coordinates + places * sites->dimensions,
                   sites->coordinates + j * sites->dimensions, sites->dimensions * sizeof(double));
            names[places] = kg_site_name(m->pilot, j);
            m->place[j] = places++;
        }
    }
    if (empty_count) {
        kg_note(context, "empty_sites_left_out", "Left out %zu site%s with no readings: %s.",
                empty_count, kg_plural(empty_count), empty);
    }
    if (shared_count) {
        kg_note(context, "sites_averaged",
                "A field has one value at a place, so sites with the same coordinates were "
                "averaged: %s. Correct the coordinates if they are different places.",
                shared);
    }
    return places;
}

/* Writes one time's values and returns how many places have one. */
static size_t merge_time(const merger *m, size_t time, size_t places, double *values) {
    const size_t n = m->pilot->sites.count;
    unsigned counts[KRIGO_MAX_PILOT_SITES];
    memset(counts, 0, places * sizeof *counts);
    memset(values, 0, places * sizeof *values);
    for (size_t j = 0; j < n; j++) {
        if (has_reading(m, time, j)) {
            values[m->place[j]] += kg_to_model_scale(m->scale, m->pilot->values[time * n + j]);
            counts[m->place[j]]++;
        }
    }
    size_t present = 0;
    for (size_t j = 0; j < places; j++) {
        values[j] = counts[j] ? values[j] / counts[j] : NAN;
        present += counts[j] > 0;
    }
    return present;
}

/* Returns the number of readings that have another at their time. */
static size_t merge_times(const merger *m, double *values, kg_record *record) {
    const size_t n = record->sites.count;
    size_t accompanied = 0;
    for (size_t t = 0; t < m->pilot->times; t++) {
        double *now = values + record->times * n;
        const size_t present = merge_time(m, t, n, now);
        if (present == 0) {
            continue;
        }
        const double *before = record->times ? now - n : NULL;
        bool same_gaps = before != NULL;
        for (size_t j = 0; same_gaps && j < n; j++) {
            same_gaps = !isnan(now[j]) == !isnan(before[j]);
        }
        const double gaps = (double)(n - present);
        record->gap_work += (double)n * ((double)n + 2 * gaps) + (same_gaps ? 0 : pow(gaps, 3));
        record->gaps += n - present;
        record->times++;
        accompanied += present > 1 ? present : 0;
    }
    record->values = values;
    return accompanied;
}

/* By Welford's updates, which give exactly 0 for a constant. */
static double average_variance(const kg_record *record) {
    const size_t n = record->sites.count;
    double squares = 0;
    for (size_t j = 0; j < n; j++) {
        double mean = 0;
        double count = 0;
        for (size_t t = 0; t < record->times; t++) {
            const double step = record->values[j + t * n] - mean;
            if (!isnan(step)) {
                mean += step / ++count;
                squares += step * step * (count - 1) / count;
            }
        }
    }
    return squares / (double)(n * record->times - record->gaps);
}

static krigo_status check_record(krigo_context *context, kg_record *record, size_t accompanied) {
    const size_t n = record->sites.count;
    if (n < MIN_SITES || record->times < MIN_TIMES) {
        return KG_REFUSE(context, KRIGO_INVALID_INPUT, KG_DIMENSIONS,
                         "The pilot has readings at %zu place%s and %zu time%s. Learning needs at "
                         "least %d of each; for a single survey, fit a model instead.",
                         n, kg_plural(n), record->times, kg_plural(record->times), MIN_TIMES);
    }
    if (2 * accompanied < n * record->times - record->gaps) {
        return KG_REFUSE(
            context, KRIGO_INVALID_INPUT, KG_DIMENSIONS,
            "Most readings are the only one at their time, so they say nothing of "
            "how sites vary together. Average them over a common period, such as an hour.");
    }
    if (record->gaps && record->gap_work > MAX_GAP_WORK) {
        return KG_REFUSE(context, KRIGO_INVALID_INPUT, KG_DIMENSIONS,
                         "Filling in %zu gaps at %zu sites and %zu times takes %.1e operations a "
                         "step, and the limit is %.0e. Average over a longer period, or "
                         "leave out the sites with the fewest readings.",
                         record->gaps, n, record->times, record->gap_work, MAX_GAP_WORK);
    }
    record->survey.variance = average_variance(record);
    if (!(sqrt(record->survey.variance) * LARGEST_VALUE >= 1)) {
        return KG_REFUSE(context, KRIGO_INVALID_INPUT, KG_DIMENSIONS,
                         "No site's readings change over time (by 1e-60 or more), so there is no "
                         "covariance to learn. Give a record in which they do, or smaller units.");
    }
    return KRIGO_OK;
}

static krigo_status survey_sites(krigo_context *context, kg_arena *arena, kg_record *record) {
    kg_tree tree;
    KG_TRY(kg_points_embed(context, arena, record->geometry, &record->sites, &record->points));
    KG_TRY(kg_tree_new(context, arena, &record->points, 16, &tree));
    record->survey = kg_survey_of(&tree, record->survey.variance);
    if (!(record->survey.spacing * LARGEST_VALUE >= 1 &&
          record->survey.diameter <= LARGEST_VALUE)) {
        return KG_REFUSE(context, KRIGO_INVALID_INPUT, KG_DIMENSIONS,
                         "The sites lie about %g to %g apart. Use units that put those distances "
                         "between 1e-60 and 1e60.",
                         record->survey.spacing, record->survey.diameter);
    }
    record->distances = kg_all_distances(arena, &record->points);
    return kg_allocated(context, arena);
}

krigo_status kg_record_new(krigo_context *context, kg_arena *arena, const krigo_pilot *pilot,
                           const krigo_learn_options *options, kg_record *record,
                           krigo_learn_summary *summary) {
    const bool drop_suspects = options->drop_suspects;
    KG_TRY(check_pilot(context, pilot));
    const size_t n = pilot->sites.count;
    const size_t cells = n * pilot->times;
    kg_points points;
    KG_TRY(kg_points_embed(context, arena, pilot->geometry, &pilot->sites, &points));
    bool *suspect = summary->suspect ? summary->suspect : KG_NEW(arena, bool, cells);
    bool *suspect_site = summary->suspect_site ? summary->suspect_site : KG_NEW(arena, bool, n);
    const merger m = {pilot, drop_suspects ? suspect : NULL, KG_NEW(arena, size_t, n),
                      &record->scale};
    size_t *first = KG_NEW(arena, size_t, n);
    double *coordinates = KG_NEW(arena, double, (n * pilot->sites.dimensions));
    kg_label *names = KG_NEW(arena, kg_label, n);
    double *values = KG_NEW(arena, double, cells);
    KG_TRY(kg_allocated(context, arena));

    KG_TRY(kg_find_faults(context, pilot, &points, suspect, suspect_site));
    summary->suspects = 0;
    for (size_t k = 0; k < cells; k++) {
        summary->suspects += suspect[k];
    }
    if (summary->suspects) {
        kg_note(context, drop_suspects ? "suspects_dropped" : "suspects_used",
                drop_suspects ? "As asked, those readings were treated as gaps."
                              : "Those readings were used as they are, and can distort the model. "
                                "If they are wrong, drop them with --drop-suspects.");
    }
    KG_TRY(kg_points_first_alike(context, &points, first));
    *record = (kg_record){.geometry = pilot->geometry,
                          .names = names,
                          .sites = {.count = assign_places(context, &m, first, coordinates, names),
                                    .dimensions = pilot->sites.dimensions,
                                    .coordinates = coordinates}};
    KG_TRY(kg_pilot_scale(context, pilot, m.dropped, options->transform, &record->scale));
    KG_TRY(check_record(context, record, merge_times(&m, values, record)));
    summary->sites = record->sites.count;
    summary->times = record->times;
    summary->gaps = record->gaps;
    return survey_sites(context, arena, record);
}
