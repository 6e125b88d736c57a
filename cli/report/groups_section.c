/* The page of a job in groups. */
#include "report/map.h"
#include "report/page.h"

enum { MOST_LISTED = 1000 };

void report_add_groups(report_page *report, const krigo_model *model, const field_map *map,
                       const char *name, const report_group *groups, size_t count) {
    if (!report) {
        return;
    }
    page_subject(report, "Kriging report", model);
    size_t readings = 0, verdicts[KRIGO_FAIL + 1] = {0};
    for (size_t k = 0; k < count; k++) {
        readings += groups[k].readings;
        verdicts[groups[k].verdict]++;
    }
    FILE *summary = page_part(report, PART_SUMMARY);
    const krigo_model_spec *spec = krigo_model_describe(model);
    html(summary, "<p>This report covers %zu readings of <b>%s</b>", readings, value_label(spec));
    for (size_t v = 1; v < spec->variable_count; v++) {
        html(summary, "%s <b>%s</b>", v + 1 < spec->variable_count ? "," : " and",
             spec->variable_names[v]);
    }
    html(summary, " in %zu group%s by <b>%s</b>, each taken by itself.", count,
         count == 1 ? "" : "s", name);
    html(summary,
         verdicts[KRIGO_PASS] < count ? " Of those, %zu drew a warning and %zu got no result.</p>\n"
                                      : "</p>\n",
         verdicts[KRIGO_WARN], verdicts[KRIGO_FAIL]);
    if (map) {
        html(report->body, "<h2>Maps</h2>\n<p>Each rests on its own group's readings alone.</p>\n");
        page_field_map(report, map);
    }
    html(report->body,
         "<h2>Groups</h2>\n<div class=\"table\"><table "
         "id=\"groups\">\n<thead><tr><th>%s<th>Readings<th>Verdict<th class=\"text\">Kernel<th "
         "class=\"text\">Finding</thead>\n",
         name);
    for (const report_group *g = groups; g < groups + at_most(count, MOST_LISTED); g++) {
        html(report->body, "<tr><td>%s<td>%zu<td>%s<td class=\"text\">", g->label, g->readings,
             krigo_verdict_name(g->verdict));
        page_kernel(report, g->kernel, NULL);
        html(report->body, "<td class=\"text\">%s\n", g->finding ? g->finding : "");
    }
    html(report->body, "</table></div>\n");
    if (count > MOST_LISTED) {
        html(report->body, "<p class=\"note\"><code>--json</code> lists all %zu.</p>\n", count);
    }
}
