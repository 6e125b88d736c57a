#include "result/figure_options.h"

#include "gis/crs.h"
#include "input/coordinates.h"
#include "io/output.h"
#include "io/units.h"
#include "report/look.h"
#include "report/report.h"

#include <string.h>

enum { LONGEST_TITLE = 300, LONGEST_UNITS = 60 };

#define TITLE                                                                                      \
    { "--title", "TEXT", CLI_TEXT, "A heading for the picture and the report." }
#define OVERLAY                                                                                    \
    {                                                                                              \
        "--overlay", "GISFILE", CLI_INPUT,                                                         \
            "Draw its lines, outlines and points on the maps. May be repeated."                    \
    }

const cli_option_group cli_chart_options = {"Figures", (const cli_option[]){TITLE, {0}}};
const cli_option_group cli_plan_options = {"Figures", (const cli_option[]){TITLE, OVERLAY, {0}}};
const cli_option_group cli_figure_options = {
    "Figures and contours",
    (const cli_option[]){
        TITLE,
        {"--units", "TEXT", CLI_TEXT, "Of the values, for the legend. Nothing is converted."},
        {"--breaks", "A,B,...", CLI_TEXT, "Colour the values in classes, with these limits."},
        {"--contours", "A,B,...", CLI_TEXT,
         "Contour a grid at these levels. A picture shows the lines; from predict, a .gpkg or "
         ".geojson result holds those of the mean, in place of points."},
        {"--contour-step", "X", CLI_POSITIVE, "The same at every multiple of X."},
        OVERLAY,
        {"--label", "COL", CLI_TEXT, "Write this column of OBS beside the readings."},
        {0}}};

static const char *const endings[] = {
    [FIGURE_PNG] = ".png", [FIGURE_PDF] = ".pdf", [FIGURE_SVG] = ".svg"};
#define PICTURES ".png, .pdf or .svg"

/* The number of formats if it is none. */
static size_t format_of(const cli_job *job) {
    size_t format = 0;
    while (format < CLI_LENGTH(endings) && !cli_has_ending(job->result->path, endings[format])) {
        format++;
    }
    return format;
}

bool cli_is_picture(const cli_job *job) { return format_of(job) < CLI_LENGTH(endings); }

krigo_status cli_require_picture_ending(cli_job *job) {
    const char *ending = endings[look_of_figures()->format];
    return cli_require_ending(job, job->result, ending, ending);
}

static bool has_grid(const cli_figure_subject *s) {
    return s->grid && s->grid->columns > 0 && cli_place_axes(s->spec) >= 2;
}

static bool is_contour_option(const char *name) { return strncmp(name, "--contour", 9) == 0; }

/* Why the option would do nothing, and the cure; or NULL. */
static const char *objection(const cli_job *job, const cli_figure_subject *s, const char *name) {
    const bool by = cli_given(job, "--by");
    const bool on_page =
        job->page && (!s->readings || !by || has_grid(s) || strcmp(name, "--title") == 0);
    const bool drawn = cli_is_picture(job) || on_page;
    if (is_contour_option(name) && !has_grid(s)) {
        return "needs a grid in two coordinates or three. Give --cell, --grid or --like";
    }
    if (is_contour_option(name) && cli_has_ending(job->result->path, ".gpkg .geojson")) {
        return s->draws ? "writes lines of the mean, which predict gives. For draws, let -o end "
                          "in " PICTURES
                        : NULL;
    }
    if (is_contour_option(name) && !drawn && !s->draws) {
        return "has no effect on this result. Let -o end in .gpkg, .geojson, " PICTURES;
    }
    if (!drawn) {
        return job->page || !s->readings
                   ? "shapes a picture, and none is drawn. Let -o end in " PICTURES
                   : "shapes a picture, and none is drawn. Let -o end in " PICTURES
                     ", give --report";
    }
    if (strcmp(name, "--overlay") == 0 && (!s->spec || cli_place_axes(s->spec) < 2)) {
        return "needs a map in two coordinates of place. Name them with --coords";
    }
    if (strcmp(name, "--breaks") == 0 && s->spec->dimensions == 1) {
        return "colours a map, and one coordinate gives a curve. Name two with --coords";
    }
    if (strcmp(name, "--label") == 0 && has_grid(s) &&
        (cli_grid_slices(s->grid) > 1 || s->readings->groups.labels.count > 1)) {
        return "has no room on a sheet of small maps. Draw one time, level or group";
    }
    return NULL;
}

static krigo_status read_text(cli_job *job, const char *name, size_t longest, const char **text) {
    *text = cli_text(job, name);
    if (*text && !cli_is_utf8(*text)) {
        return CLI_INVALID(job, "%s is not in UTF-8. Set your terminal or script to that.", name);
    }
    return *text && strlen(*text) > longest
               ? CLI_INVALID(job, "%s is limited to %zu bytes. Shorten it.", name, longest)
               : KRIGO_OK;
}

static const char *first_word(cli_job *job, const char *text) {
    return cli_format(job, "%.*s", (int)strcspn(text, " "), text);
}

/* "mg/kg dry weight" may stand for "ppm", but "µg/kg" would be a false label. */
static krigo_status require_true_units(cli_job *job, const cli_figure_subject *s,
                                       const char *units) {
    const cli_table *table = s->readings->table;
    const size_t column = cli_find_column(
        table, s->spec->variable_count ? s->spec->variable_names[0] : s->spec->value_name);
    const char *stated =
        column == CLI_NO_COLUMN || s->spec->exposure_name ? NULL : cli_column_unit(table, column);
    const char *own = first_word(job, stated ? stated : ""), *given = first_word(job, units);
    if (cli_is_unit(own) && cli_is_unit(given) && !cli_same_unit(own, given)) {
        return CLI_INVALID(job,
                           "--units says %s, but in %s '%s' is in %s, and nothing is converted. "
                           "Drop --units, or convert the column.",
                           units, table->path, cli_excerpt(job, table->names[column]),
                           cli_excerpt(job, stated));
    }
    return KRIGO_OK;
}

static krigo_status read_labels(cli_job *job, const cli_readings *readings, figure_look *look) {
    const cli_table *table = readings->table;
    size_t column = 0;
    CLI_TRY(cli_column(job, table, cli_text(job, "--label"), &column));
    CLI_TRY(cli_require_utf8(job, table, column, column + 1));
    const size_t *rows = cli_reading_rows(job, readings);
    const char **labels = CLI_NEW(job, const char *, readings->readings.sites.count);
    for (size_t i = 0; i < readings->readings.sites.count; i++) {
        labels[i] = cli_excerpt(job, cli_cell(table, rows[i], column));
    }
    look->labels = labels;
    return KRIGO_OK;
}

static bool reaches(const cli_shape *outlines, const cli_grid *g, bool sphere) {
    const double map[4] = {g->west, g->north - (double)g->rows * g->height,
                           g->west + (double)g->columns * g->width, g->north};
    for (const cli_path *path = outlines->paths; path < outlines->paths + outlines->count; path++) {
        double extent[4];
        cli_extent(
            &(krigo_sites){.count = path->count, .dimensions = 2, .coordinates = path->points},
            extent);
        if (cli_extent_gap(map, extent, sphere) <= 0) {
            return true;
        }
    }
    return false;
}

static krigo_status read_overlays(cli_job *job, const cli_figure_subject *s, figure_look *look) {
    if (cli_text_at(job, "--overlay", MAX_OVERLAYS)) {
        return CLI_INVALID(job, "--overlay may be given %d times. Merge some of the files.",
                           MAX_OVERLAYS);
    }
    for (const char *path; (path = cli_text_at(job, "--overlay", look->overlay_count));) {
        figure_overlay *overlay = &look->overlays[look->overlay_count++];
        CLI_TRY(cli_outlines_read(job, path, &overlay->outlines));
        if (overlay->outlines.count == 0 ||
            (has_grid(s) &&
             !reaches(&overlay->outlines, s->grid, s->spec->geometry == KRIGO_SPHERE))) {
            return CLI_INVALID(job,
                               "Nothing of --overlay %s lies on the map. Check its reference "
                               "system and --crs, or drop it.",
                               path);
        }
        const char *file = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
        const char *dot = strrchr(file, '.');
        char *name = cli_format(
            job, "%.*s", (int)(dot && dot > file ? (size_t)(dot - file) : strlen(file)), file);
        for (char *at = name; (at = strchr(at, '_'));) {
            *at = ' ';
        }
        overlay->name = cli_is_utf8(name) ? cli_excerpt(job, name) : "overlay";
    }
    return KRIGO_OK;
}

static krigo_status read_contours(cli_job *job, cli_levels *levels) {
    const bool drawn = cli_is_picture(job) || job->page;
    CLI_TRY(cli_at_most_one(job, (const char *[]){"--contours", "--contour-step", NULL}));
    CLI_TRY(cli_number_list(job, "--contours", drawn ? MAX_LEVELS_DRAWN : CLI_MOST_LEVELS,
                            &levels->count, &levels->at));
    levels->step = cli_number(job, "--contour-step", 0);
    return cli_has_levels(levels)
               ? cli_gdal_load(job, levels->count ? "--contours" : "--contour-step")
               : KRIGO_OK;
}

krigo_status cli_figure_read(cli_job *job, const cli_figure_subject *subject) {
    figure_look look = {.format = cli_is_picture(job) ? (figure_format)format_of(job) : FIGURE_PNG};
    for (const cli_option *option = cli_figure_options.options; option->name; option++) {
        const char *why =
            cli_given(job, option->name) ? objection(job, subject, option->name) : NULL;
        if (why) {
            return CLI_INVALID(job, "%s %s, or drop %s.", option->name, why, option->name);
        }
    }
    CLI_TRY(read_text(job, "--title", LONGEST_TITLE, &look.title));
    CLI_TRY(read_text(job, "--units", LONGEST_UNITS, &look.units));
    CLI_TRY(look.units ? require_true_units(job, subject, look.units) : KRIGO_OK);
    CLI_TRY(cli_number_list(job, "--breaks", MAX_BREAKS, &look.break_count, &look.breaks));
    CLI_TRY(read_contours(job, &look.contours));
    CLI_TRY(cli_given(job, "--label") ? read_labels(job, subject->readings, &look) : KRIGO_OK);
    CLI_TRY(read_overlays(job, subject, &look));
    if (cli_is_picture(job) || job->page) {
        CLI_TRY(cli_crs_unit(job, &look.length_unit, &(double){0}));
    }
    set_look_of_figures(&look);
    report_set_title(job->page, look.title);
    return cli_is_picture(job) ? cli_require_picture_ending(job) : KRIGO_OK;
}

krigo_status cli_require_levels(cli_job *job, double low, double high, size_t most) {
    const cli_levels *levels = &look_of_figures()->contours;
    if (!cli_has_levels(levels) || cli_level_count(levels, low, high) <= (double)most) {
        return KRIGO_OK;
    }
    return CLI_INVALID(job,
                       "The map runs at least from %.4g to %.4g, so --contour-step %s passes the "
                       "limit of %zu levels. Take a larger step, or list levels with --contours.",
                       low, high, cli_shortest(levels->step).text, most);
}
