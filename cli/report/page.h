/* Writing the sections of a page. */
#ifndef CLI_REPORT_PAGE_H
#define CLI_REPORT_PAGE_H

#include "io/number.h"
#include "report/plot.h"
#include "report/report.h"

/* In the page's order. The document supplies what encloses a list's entries. */
typedef enum {
    PART_HEADLINES, /* entries of a list of figures */
    PART_SUMMARY,
    PART_WARNINGS, /* entries of a list: the page's own, beyond the command's */
    PART_RESULT,
    PART_TABLES,
    PART_DATA_FACTS, /* entries of a list of facts */
    PART_DATA,
    PART_MODEL,
    PART_VALIDATION,
    PART_COUNT
} page_place;

struct report_page {
    struct {
        FILE *stream; /* gathered in `text` */
        char *text;
        size_t length;
    } parts[PART_COUNT];
    FILE *body;             /* the part being written: the result, unless the page was turned */
    char *subject;          /* what the page is about, for its heading; or NULL */
    char *title;            /* the user's heading, or NULL */
    krigo_context *context; /* for what the page computes itself */
    size_t warnings;        /* in PART_WARNINGS */
    const char *failure;
};

static inline FILE *page_part(const report_page *page, page_place part) {
    return page->parts[part].stream;
}

/* Makes that part the body. Returns the one before, for the caller to put back. */
static inline FILE *page_turn(report_page *page, page_place part) {
    FILE *before = page->body;
    page->body = page_part(page, part);
    return before;
}

/* Like fprintf, but each %s is escaped, so the format is the only markup. It knows only %s, %zu,
 * %%, %.10g, %.2f and %g, which is cli_shown() with no error. NaN is a dash. */
void html(FILE *file, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* "12%", "under 1%" or "over 99%". */
cli_numeral page_percent(double share);

/* A figure above the summary. */
void page_headline(report_page *page, const char *name, const char *value);

/* The finding of that name in the page's own context; KRIGO_SKIPPED with no message if it has none.
 */
krigo_finding page_finding(const report_page *page, const char *name);

/* Lists that finding among the page's warnings, if it is one. */
void page_warn_of(report_page *page, const char *name);

/* Embeds the panel, and closes it. */
void page_figure(report_page *page, plot panel, const char *description);

/* Embeds all panels of a map. */
void page_field_map(report_page *page, const field_map *map);

/* One entry of a list of figures, <dl class="figures">. */
void page_number(report_page *page, const char *name, double value, const char *unit);

/* Says that `what` is missing because a call with the page's context was refused, and why. Only a
 * failure of the system, or Ctrl-C, fails the page itself. */
void page_missing(report_page *page, krigo_status status, const char *what);

static inline bool page_computed(report_page *page, krigo_status status, const char *what) {
    if (status != KRIGO_OK) {
        page_missing(page, status, what);
    }
    return status == KRIGO_OK;
}

/* Heads the page "`what`: zinc", unless an earlier section has. `model` may be NULL. */
void page_subject(report_page *page, const char *what, const krigo_model *model);

/* Zeroed memory, and text, for free(); NULL, with the page failed, if there is none. */
void *page_allocate(report_page *page, size_t count, size_t size);
char *page_format(report_page *page, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* How much of a model the page's results use: all of it, the best of those that its fit averages,
 * or that without its mean. */
typedef enum { USES_ALL, USES_BEST, USES_BEST_COVARIANCE } model_use;

/* These write to their own parts, whichever is the body. */
void page_model(report_page *page, const krigo_model *model, model_use use);

void page_trend(report_page *page,
                const krigo_context *estimated); /* last estimated there, if any */
void page_extent(report_page *page, const krigo_model_spec *spec, const krigo_sites *sites);
void page_data(report_page *page, const krigo_model *model, const krigo_readings *readings);
void page_summarise_map(report_page *page, const field_map *map);

/* These write to the body. The last also adds to the summary. */
void page_kernel(report_page *page, const char *kernel, const krigo_model *model);
void page_correlations(report_page *page, const krigo_model *model);
void page_variogram(report_page *page, const krigo_variogram *variogram, const krigo_model *model);
void page_validation(report_page *page, const report_kriging *kriging);

/* One variable's readings, as those of a model of it alone, and the index of their first. Only the
 * first variable's have their covariates. */
krigo_readings page_readings_of(const krigo_readings *all, size_t variable, size_t *first);

#endif
