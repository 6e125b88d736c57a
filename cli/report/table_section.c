/* Tables of results. */
#include "io/rounding.h"
#include "report/page.h"

enum { MOST_ROWS = 50 };

static void write_cell(FILE *out, const report_column *column, size_t row) {
    if (column->texts) {
        html(out, "<td class=\"text\">%s", column->texts[row] ? column->texts[row] : "");
    } else if (isfinite(column->numbers[row])) {
        html(out, "<td>%s",
             cli_shown(column->numbers[row], column->errors ? column->errors[row] : NAN).text);
    } else {
        html(out, "<td>%g", column->numbers[row]);
    }
}

void report_add_table(report_page *report, const report_table *table) {
    if (!report) {
        return;
    }
    FILE *out = page_part(report, PART_TABLES);
    const report_column *end = table->columns + table->column_count;
    html(out, "<h2>%s</h2>\n", table->title);
    if (table->remark) {
        html(out, "<p>%s</p>\n", table->remark);
    }
    html(out, "<div class=\"table\"><table class=\"results\">\n<thead><tr>");
    for (const report_column *column = table->columns; column < end; column++) {
        html(out, column->texts ? "<th class=\"text\">%s" : "<th>%s", column->name);
    }
    html(out, "</thead>");
    for (size_t row = 0; row < at_most(table->rows, MOST_ROWS); row++) {
        html(out, "\n<tr>");
        for (const report_column *column = table->columns; column < end; column++) {
            write_cell(out, column, row);
        }
    }
    html(out, "\n</table></div>\n");
    if (table->rows > MOST_ROWS) {
        html(out,
             "<p class=\"note\">These are the first %zu of %zu rows. The command's result has them "
             "all.</p>\n",
             (size_t)MOST_ROWS, table->rows);
    }
}
