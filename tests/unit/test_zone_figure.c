/* Zones as a choropleth, judged by the text of its SVG. */
#include "report/figure.h"
#include "report/look.h"
#include "support/check.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const double outer[] = {0, 0, 600, 0, 600, 600, 0, 600};
static const double hole[] = {100, 100, 500, 100, 500, 350, 100, 350};
static const double field[] = {600, 0, 1000, 0, 900, 400, 600, 600};
static const double island[] = {950, 500, 1000, 500, 1000, 600};
static const double strip[] = {0, 600, 600, 600, 600, 605, 0, 605};

static size_t occurrences(const char *text, const char *part) {
    size_t count = 0;
    for (; (text = strstr(text, part)); text++) {
        count++;
    }
    return count;
}

static char *draw(double threshold) {
    const map_zone zones[] = {
        {{2, (cli_path[]){{4, outer, false}, {4, hole, true}}},
         "Yard <A>",
         412.34,
         31,
         355.1,
         478.2,
         0.25,
         1},
        {{2, (cli_path[]){{4, field, false}, {3, island, false}}}, "Field", 90, 20, 55, 130, 0, 1},
        {{1, (cli_path[]){{4, strip, false}}}, "Verge", NAN, NAN, NAN, NAN, NAN, 1},
        {.name = "No geometry", .mean = 1}};
    const krigo_readings readings = {
        .sites = {.count = 2, .dimensions = 2, .coordinates = (double[]){50, 50, 700, 40}},
        .values = (double[]){400, 80}};
    krigo_context *context = krigo_context_new(NULL);
    krigo_model *model = NULL;
    assert_int_equal(krigo_model_new(context,
                                     &(krigo_model_spec){.dimensions = 2, .value_name = "lead"},
                                     &model),
                     KRIGO_OK);
    set_look_of_figures(&(figure_look){.format = FIGURE_SVG,
                                       .title = "Parcels",
                                       .units = "mg/kg",
                                       .length_unit = "metre",
                                       .break_count = 1,
                                       .breaks = (double[]){200}});
    field_map *map = field_map_new(model, &readings, NULL);
    field_map_add_zones(map, zones, sizeof zones / sizeof *zones, threshold);
    char *svg = NULL;
    size_t length = 0;
    FILE *stream = open_memstream(&svg, &length);
    assert_null(field_map_write(map, stream));
    fclose(stream);
    field_map_free(map);
    krigo_model_free(model);
    krigo_context_free(context);
    return svg;
}

/* The corners of the first polygon of that colour. */
static size_t corners_of(const char *svg, const char *fill) {
    const char *end = strstr(svg, fill);
    size_t count = 0;
    assert_non_null(end);
    for (const char *at = end; *at != '<'; at--) {
        count += *at == 'L' || *at == 'Z';
    }
    return count;
}

static void zones_are_filled_by_class_and_named(void **state) {
    (void)state;
    char *svg = draw(NAN);
    assert_int_equal(corners_of(svg, "fill=\"#fdeb49\" stroke"), 8);
    assert_int_equal(corners_of(svg, "fill=\"#644d8e\" stroke"), 7);
    assert_int_equal(corners_of(svg, "fill=\"#d5dade\" stroke"), 4);
    assert_int_equal(occurrences(svg, "\">Yard &lt;A&gt;</text>"), 4); /* two maps, and halos */
    assert_non_null(strstr(svg, ">412</text>"));
    assert_non_null(strstr(svg, ">355 to 478</text>"));
    assert_non_null(strstr(svg, ">1 of the 3 names found no room.</text>"));
    assert_null(strstr(svg, "Share"));
    free(svg);
}

static void a_threshold_adds_the_shares(void **state) {
    (void)state;
    char *svg = draw(500);
    assert_non_null(strstr(svg, ">Share of a zone that exceeds 500</text>"));
    assert_non_null(strstr(svg, ">25%</text>"));
    free(svg);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(zones_are_filled_by_class_and_named),
                                       cmocka_unit_test(a_threshold_adds_the_shares)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
