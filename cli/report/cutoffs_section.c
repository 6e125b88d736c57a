/* The grade-tonnage table, and its curves. */
#include "io/rounding.h"
#include "report/map.h"
#include "report/page.h"

#include <stdlib.h>

static krigo_estimate part_of(const krigo_cutoff *row, bool grade) {
    return grade ? row->grade : row->size;
}

static plot draw_curve(const krigo_cutoff *rows, size_t count, const char *name, bool grade) {
    const uint32_t colour = grade ? ORANGE : BLUE;
    plot_spec spec = {.title = grade ? "Mean grade above the cutoff" : "Tonnage above the cutoff",
                      .x_label = "cutoff",
                      .y_label = grade ? name : "tonnage",
                      .x = EMPTY_SCALE,
                      .legend = {{.label = "expected", .colour = colour, .width = 1.5},
                                 {.label = "95% interval", .colour = colour, .transparency = 0.8}}};
    for (size_t k = 0; k < count; k++) {
        scale_include(&spec.x, rows[k].cutoff);
        scale_include(&spec.y,
                      1.05 * fmax(part_of(rows + k, grade).upper, part_of(rows + k, grade).mean));
        scale_include(&spec.y, part_of(rows + k, grade).lower);
    }
    const plot p = plot_open(&spec);
    for (size_t k = 0; k < 2 * count; k++) { /* out along the top, and back along the bottom */
        const krigo_cutoff *row = rows + (k < count ? k : 2 * count - 1 - k);
        const krigo_estimate own = part_of(row, grade);
        if (!isnan(own.lower)) {
            plot_corner(&p, row->cutoff, k < count ? own.upper : own.lower);
        }
    }
    plot_path(&p, &spec.legend[1]);
    for (size_t k = 0; k < count && !isnan(part_of(rows + k, grade).mean); k++) {
        plot_corner(&p, rows[k].cutoff, part_of(rows + k, grade).mean);
    }
    plot_path(&p, &spec.legend[0]);
    for (size_t k = 0; k < count && !isnan(part_of(rows + k, grade).mean); k++) {
        plot_whole_marker(&p, &(plot_style){.colour = colour, .radius = 2.5}, rows[k].cutoff,
                          part_of(rows + k, grade).mean);
    }
    return p;
}

const char *cutoffs_write(const krigo_cutoff *rows, size_t count, const krigo_model *model,
                          FILE *file) {
    const char *name = value_label(krigo_model_describe(model));
    return plots_write(
        (plot[]){draw_curve(rows, count, name, false), draw_curve(rows, count, name, true)}, 2,
        file);
}

void report_add_cutoffs(report_page *report, const krigo_cutoff *rows, size_t count,
                        const krigo_model *model) {
    static const char *const names[] = {"Tonnage", "Grade", "Content"};
    enum { PARTS = 3, COLUMNS = 1 + 3 * PARTS };
    double *numbers =
        report ? page_allocate(report, (COLUMNS + PARTS) * count, sizeof *numbers) : NULL;
    if (!numbers) {
        return;
    }
    report_column columns[COLUMNS] = {{"Cutoff", NULL, numbers, NULL}};
    for (size_t c = 1; c < COLUMNS; c++) {
        const size_t part = (c - 1) / 3, end = (c - 1) % 3;
        double *own = numbers + c * count, *errors = numbers + (COLUMNS + part) * count;
        columns[c] = (report_column){end == 0   ? names[part]
                                     : end == 1 ? "from"
                                                : "to",
                                     NULL, own, errors};
        for (size_t k = 0; k < count; k++) {
            const krigo_estimate e = part == 2 ? rows[k].content : part_of(rows + k, part);
            numbers[k] = rows[k].cutoff;
            own[k] = end == 0 ? e.mean : end == 1 ? e.lower : e.upper;
            errors[k] = (e.upper - e.lower) / 4;
        }
    }
    const char *name = value_label(krigo_model_describe(model));
    html(page_part(report, PART_SUMMARY),
         "<p>Above a cutoff of %g for <b>%s</b> the tonnage is %s, and with 95%% confidence "
         "between %s and %s.</p>\n",
         rows->cutoff, name, cli_shown(rows->size.mean, columns[1].errors[0]).text,
         cli_shown(rows->size.lower, columns[1].errors[0]).text,
         cli_shown(rows->size.upper, columns[1].errors[0]).text);
    html(report->body, "<h2>Grade and tonnage</h2>\n<div class=\"panels\">\n");
    page_figure(report, draw_curve(rows, count, name, false), "The tonnage above each cutoff");
    page_figure(report, draw_curve(rows, count, name, true), "The mean grade above each cutoff");
    html(report->body, "</div>\n");
    report_add_table(
        report,
        &(report_table){"Above each cutoff",
                        "Each figure has its 95% interval. The tonnage is the area or volume "
                        "times any density, and the content is that times the grade.",
                        count, COLUMNS, columns});
    free(numbers);
}
