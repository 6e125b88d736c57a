#include "input/covariates.h"

#include "gis/gis.h"
#include "input/coordinates.h"
#include "io/number.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

static bool differ_by_a_slip(const char *a, const char *b) {
    size_t same = 0;
    while (a[same] && tolower((unsigned char)a[same]) == tolower((unsigned char)b[same])) {
        same++;
    }
    return !a[same + strspn(a + same, ".")] && !b[same + strspn(b + same, ".")];
}

/* Clay and clay are more likely one class than two. */
static krigo_status refuse_twin_classes(cli_job *job, const cli_table *table, size_t column,
                                        const cli_draft *d) {
    const char *classes[KRIGO_MAX_TREND_TERMS];
    size_t count = 0;
    for (size_t i = 0; i < d->count && count < CLI_LENGTH(classes); i++) {
        const char *label = cli_cell(table, d->rows[i], column);
        size_t k = 0;
        while (k < count && !differ_by_a_slip(classes[k], label)) {
            k++;
        }
        if (k == count) {
            classes[count++] = label;
        } else if (strcmp(classes[k], label) != 0 && !krigo_is_missing(label)) {
            return CLI_INVALID(job,
                               "%s: '%s' is nearly the class '%s'. Spell them alike, or if they "
                               "are two classes, write factor(%s).",
                               cli_cell_place(job, table, d->rows[i], column),
                               cli_excerpt(job, label), cli_excerpt(job, classes[k]),
                               table->names[column]);
        }
    }
    return KRIGO_OK;
}

/* A column of text is a factor. One that is mostly numbers has a fault, which is refused later;
 * so does one with readings below a detection limit. */
static krigo_status settle_kind(cli_job *job, const cli_table *table, size_t column,
                                const cli_draft *d, cli_covariate *covariate) {
    size_t numbers = 0;
    size_t words = 0;
    size_t stray = 0;
    for (size_t i = d->count; i-- > 0;) {
        if (cli_cell_is_code(job, table, d->rows[i], column)) {
            continue;
        }
        double value = 0;
        const krigo_cell_kind kind = cli_cell_value(table, d->rows[i], column, &value);
        const char *text = cli_cell(table, d->rows[i], column);
        const bool limit = cli_looks_measured(text);
        numbers += kind == KRIGO_CELL_NUMBER || kind == KRIGO_CELL_AMBIGUOUS;
        words += kind == KRIGO_CELL_TEXT && !limit;
        stray = kind == KRIGO_CELL_TEXT ? d->rows[i] : stray;
    }
    covariate->settled = true;
    covariate->factor = words > numbers;
    if (words > 0 && !covariate->factor) {
        return CLI_INVALID(job,
                           "%s: '%s' is not a number, as most of that covariate is. Correct it, or "
                           "give it to --missing if it means no value, or if the column holds "
                           "classes, write factor(%s).",
                           cli_cell_place(job, table, stray, column),
                           cli_excerpt(job, cli_cell(table, stray, column)), covariate->column);
    }
    return covariate->factor ? refuse_twin_classes(job, table, column, d) : KRIGO_OK;
}

/* Writes the class of a cell into `label`, if that is not NULL, and returns its size. Numbered
 * classes are respelled, so that 2 and 2.0 are one. */
static size_t spell_class(const char *text, char *label) {
    double number = 0;
    cli_numeral numeral;
    if (strchr(text, '.') && krigo_parse_plain(text, &number) && number == floor(number)) {
        numeral = cli_shortest(number);
        text = numeral.text;
    }
    const size_t size = strlen(text) + 1;
    if (label) {
        memcpy(label, text, size);
    }
    return size;
}

/* The labels and their text in one block. A missing one is NULL; None may well be a class. */
static const char **copy_labels(cli_job *job, const cli_table *table, size_t column,
                                const cli_draft *d) {
    size_t bytes = d->count * sizeof(char *);
    for (size_t i = 0; i < d->count; i++) {
        bytes += spell_class(cli_cell(table, d->rows[i], column), NULL);
    }
    const char **labels = cli_allocate(job, bytes, 1);
    char *text = (char *)(labels + d->count);
    for (size_t i = 0; i < d->count; i++) {
        const char *cell = cli_cell(table, d->rows[i], column);
        const bool empty = krigo_is_missing(cell) && strcasecmp(cell, "none") != 0;
        labels[i] = empty || cli_cell_is_code(job, table, d->rows[i], column) ? NULL : text;
        text += spell_class(cell, text);
    }
    return labels;
}

/* A site keeps the label that it has in `surveyed`, which may be NULL. */
static const char **label_numbers(cli_job *job, const double *numbers, size_t count,
                                  const char *const *surveyed) {
    size_t bytes = count * (sizeof(char *) + sizeof(cli_numeral));
    for (size_t i = 0; surveyed && i < count; i++) {
        bytes += surveyed[i] ? strlen(surveyed[i]) : 0;
    }
    const char **labels = cli_allocate(job, bytes, 1);
    char *text = (char *)(labels + count);
    for (size_t i = 0; i < count; i++) {
        const cli_numeral numeral = cli_shortest(numbers[i]);
        const bool own = surveyed && surveyed[i];
        labels[i] = own || !isnan(numbers[i]) ? text : NULL;
        text = stpcpy(text, own ? surveyed[i] : numeral.text) + 1;
    }
    return labels;
}

static krigo_status read_column(cli_job *job, const cli_table *table, const cli_draft *d,
                                cli_covariate *source, krigo_covariate *out) {
    size_t column = 0;
    CLI_TRY(cli_column(job, table, source->column, &column));
    if (!source->settled) {
        CLI_TRY(settle_kind(job, table, column, d, source));
    }
    if (source->factor) {
        out->labels = copy_labels(job, table, column, d);
        return KRIGO_OK;
    }
    double *numbers = CLI_NEW(job, double, d->count);
    out->numbers = numbers;
    for (size_t i = 0; i < d->count; i++) {
        CLI_TRY(cli_cell_number(job, table, d->rows[i], column, true, &numbers[i]));
    }
    return cli_screen_column(job, table, column, d->rows, d->count, numbers, source->sound);
}

static krigo_status refuse_on_grid(cli_job *job, const krigo_model_spec *spec,
                                   const cli_covariate *source, const char *name) {
    for (size_t axis = 0; axis < spec->dimensions; axis++) {
        if (strcasecmp(source->column, spec->coordinate_names[axis]) == 0) {
            return CLI_INVALID(
                job,
                "The covariate '%s' is a coordinate. For a trend in the coordinates, "
                "%s --mean linear in place of such covariates.",
                source->column, cli_given(job, "--model") ? "fit the model anew with" : "give");
        }
    }
    return CLI_INVALID(job,
                       "The covariate '%s' is not known on a grid. Give it as a raster, with "
                       "--covariates %s=FILE.tif, or give a table of targets with --at.",
                       source->column, name);
}

/* The trend would be fitted in one unit or from one datum, and applied in another. */
static krigo_status require_one_scale(cli_job *job, const cli_table *table,
                                      const cli_covariate *source, size_t count,
                                      const double *surveyed, const double *sampled) {
    const double *both[2] = {surveyed, sampled};
    double pairs = 0;
    double mean[2] = {0, 0};
    double squares[2] = {0, 0};
    for (size_t i = 0; i < count; i++) {
        const bool paired = !isnan(surveyed[i]) && !isnan(sampled[i]);
        pairs += paired;
        for (size_t k = 0; paired && k < 2; k++) {
            const double step = both[k][i] - mean[k];
            mean[k] += step / pairs;
            squares[k] += step * (both[k][i] - mean[k]);
        }
    }
    /* A coarse raster smooths, and so has the smaller sd; the means still agree. */
    if (pairs < 10 || !(fabs(mean[0] - mean[1]) > sqrt(fmax(squares[0], squares[1]) / pairs))) {
        return KRIGO_OK;
    }
    return CLI_INVALID(job,
                       "The column '%s' of %s averages %.6g, but %s averages %.6g at the same "
                       "sites. Put both in one unit, or to use the raster throughout, give it "
                       "another name: --covariates NAME=%s.",
                       source->column, table->path, mean[0], source->raster_path, mean[1],
                       source->raster_path);
}

enum { MOST_CLASSES = 2 * KRIGO_MAX_TREND_TERMS };

/* How many sites have each class in the table (row) and in the raster (column). */
typedef struct {
    size_t count;
    cli_numeral classes[MOST_CLASSES];
    double sites[MOST_CLASSES][MOST_CLASSES];
} confusion;

static size_t class_index(confusion *c, const char *label) {
    size_t k = 0;
    while (k < c->count && strncmp(c->classes[k].text, label, sizeof(cli_numeral) - 1) != 0) {
        k++;
    }
    if (k == c->count) {
        (void)snprintf(c->classes[c->count++].text, sizeof(cli_numeral), "%s", label);
    }
    return k;
}

/* Pairs the classes off, the commonest pair first. A map errs at many sites, but if it is numbered
 * as the table is, no other pairing does better than chance allows: McNemar's test, at 3 sds. */
static bool is_renumbered(const confusion *c, size_t example[2]) {
    bool taken[2][MOST_CLASSES] = {{false}};
    double gained = 0;
    double lost = 0;
    for (size_t round = 0; round < c->count; round++) {
        size_t row = 0;
        size_t column = 0;
        double most = -1;
        for (size_t at = 0; at < c->count * c->count; at++) {
            const size_t i = at / c->count;
            const size_t j = at % c->count;
            if (!taken[0][i] && !taken[1][j] && c->sites[i][j] > most) {
                most = c->sites[row = i][column = j];
            }
        }
        taken[0][row] = taken[1][column] = true;
        if (row != column) {
            example[0] = gained > 0 ? example[0] : row;
            example[1] = gained > 0 ? example[1] : column;
            gained += most;
            lost += c->sites[row][row];
        }
    }
    return gained - lost > 3 * sqrt(gained + lost);
}

/* The trend would be fitted to one class, and applied to another. */
static krigo_status require_one_legend(cli_job *job, const cli_table *table,
                                       const cli_covariate *source, size_t count,
                                       const char *const *surveyed, const double *sampled) {
    confusion *c = CLI_NEW(job, confusion, 1);
    size_t pair[2] = {0, 0};
    bool numbered = false;
    for (size_t i = 0; i < count; i++) {
        if (surveyed[i] && !isnan(sampled[i]) && c->count + 2 <= MOST_CLASSES) {
            pair[0] = class_index(c, surveyed[i]);
            pair[1] = class_index(c, cli_shortest(sampled[i]).text);
            c->sites[pair[0]][pair[1]]++;
            numbered = numbered || cli_looks_numeric(surveyed[i]);
        }
    }
    if (c->count == 0 || (!is_renumbered(c, pair) && numbered)) {
        cli_release(job, c);
        return KRIGO_OK;
    }
    return CLI_INVALID(job,
                       "The column '%s' of %s and the raster %s name their classes differently: "
                       "where the column has '%s', the raster mostly has %s. Give the column the "
                       "raster's numbers, or to use the raster throughout, give it another name: "
                       "--covariates 'factor(NAME)=%s'.",
                       source->column, table->path, source->raster_path,
                       cli_excerpt(job, c->classes[pair[0]].text), c->classes[pair[1]].text,
                       source->raster_path);
}

/* Fills in what `out` lacks, which may be all. */
static krigo_status sample_raster(cli_job *job, const cli_table *table, const cli_draft *d,
                                  const cli_covariate *source, krigo_covariate *out) {
    const krigo_covariate surveyed = *out;
    double *numbers = CLI_NEW(job, double, d->count);
    CLI_TRY(cli_raster_sample(job, source->raster, d->coordinates, d->count, numbers));
    krigo_blank_codes(job->missing.number_count, job->missing.numbers, d->count, numbers);
    if (source->factor) {
        if (table && surveyed.labels) {
            CLI_TRY(require_one_legend(job, table, source, d->count, surveyed.labels, numbers));
        }
        out->labels = label_numbers(job, numbers, d->count, surveyed.labels);
        cli_release(job, surveyed.labels);
        cli_release(job, numbers);
        return KRIGO_OK;
    }
    krigo_codes found;
    const krigo_status status = cli_find_codes(job, d->count, numbers, source->sound, &found);
    if (found.count > 0) {
        const double *at = d->coordinates + 2 * found.first;
        return cli_code_refusal(job, &found,
                                cli_format(job, "%s, the covariate '%s', at (%.9g, %.9g)",
                                           source->raster_path, out->name, at[0], at[1]));
    }
    CLI_TRY(status);
    if (table && surveyed.numbers) {
        CLI_TRY(require_one_scale(job, table, source, d->count, surveyed.numbers, numbers));
        for (size_t i = 0; i < d->count; i++) {
            numbers[i] = isnan(surveyed.numbers[i]) ? numbers[i] : surveyed.numbers[i];
        }
        cli_release(job, surveyed.numbers);
    }
    out->numbers = numbers;
    return KRIGO_OK;
}

bool cli_has_own_column(const cli_model *model, const cli_table *table,
                        const cli_covariate *source) {
    /* An earlier map of the same quantity may well be named after it. */
    const char *value = model->spec.value_name;
    return table && !(value && strcasecmp(source->column, value) == 0) &&
           cli_find_column(table, source->column) != CLI_NO_COLUMN;
}

krigo_status cli_covariate_read(cli_job *job, const cli_model *model, const cli_table *table,
                                const cli_draft *sites, cli_covariate *source,
                                krigo_covariate *out) {
    const krigo_model_spec *spec = &model->spec;
    if (!source->raster) {
        return table ? read_column(job, table, sites, source, out)
                     : refuse_on_grid(job, spec, source, out->name);
    }
    if (cli_place_axes(spec) < 2) {
        return CLI_INVALID(job, "A raster covariate needs two coordinates. Put it in a column.");
    }
    if (cli_has_own_column(model, table, source)) {
        CLI_TRY(read_column(job, table, sites, source, out));
        cli_note(job, "raster_fills_gaps", "%s has its own column '%s', so %s only fills its gaps.",
                 table->path, source->column, source->raster_path);
    }
    const krigo_sites all = {
        .count = sites->count, .dimensions = spec->dimensions, .coordinates = sites->coordinates};
    cli_draft flat = *sites;
    flat.coordinates = (double *)cli_first_axes(job, &all, 2).coordinates;
    const krigo_status status = sample_raster(job, table, &flat, source, out);
    cli_release(job, flat.coordinates);
    return status;
}
