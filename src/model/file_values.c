#include "model/file_values.h"

#include "base/text.h"

#include <math.h>
#include <string.h>

bool kg_expect(kg_reader *r, bool holds, const char *key, const char *wanted) {
    if (!holds && r->status == KRIGO_OK) {
        r->status = KG_REFUSE(r->context, KRIGO_INVALID_INPUT, NULL,
                              "The model file is damaged: \"%.60s\" must be %s. " KG_FILE_CURE, key,
                              wanted);
    }
    return r->status == KRIGO_OK;
}

void *kg_read_allocate(kg_reader *r, size_t count, size_t size) {
    void *memory = r->status == KRIGO_OK ? kg_allocate(&r->arena, count, size) : NULL;
    if (r->status == KRIGO_OK && !memory) {
        r->status = kg_out_of_memory(r->context);
    }
    return memory;
}

void kg_expect_keys(kg_reader *r, json_t *object, const char *name, const char *const *known) {
    kg_expect(r, json_is_object(object), name, "an object");
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at)) {
        const char *key = json_object_iter_key(at);
        const char *const *match = known;
        while (*match && strcmp(*match, key) != 0) {
            match++;
        }
        kg_expect(
            r, *match != NULL, key,
            "left out, since this kind of model has no such key here; a newer krigo may know it");
    }
}

double kg_read_number(kg_reader *r, const json_t *object, const char *key) {
    const json_t *value = json_object_get(object, key);
    kg_expect(r, json_is_number(value), key, "a number");
    return json_number_value(value);
}

double kg_read_between(kg_reader *r, const json_t *object, const char *key, double least,
                       double most) {
    char wanted[96] = "";
    kg_append(wanted, sizeof wanted, "a number from %g to %g", least, most);
    const double value = kg_read_number(r, object, key);
    return kg_expect(r, value >= least && value <= most, key, wanted) ? value : least;
}

size_t kg_read_whole(kg_reader *r, const json_t *object, const char *key, size_t least,
                     size_t most) {
    char wanted[64] = "";
    kg_append(wanted, sizeof wanted, "a whole number from %zu to %zu", least, most);
    const double value = kg_read_number(r, object, key);
    const bool fits = value >= (double)least && value <= (double)most && value == floor(value);
    return kg_expect(r, fits, key, wanted) ? (size_t)value : least;
}

const char *kg_read_text(kg_reader *r, const json_t *object, const char *key) {
    const json_t *value = json_object_get(object, key);
    kg_expect(r, json_is_string(value), key, "text");
    return json_string_value(value);
}

json_t *kg_optional(const json_t *object, const char *key) {
    json_t *value = json_object_get(object, key);
    return json_is_null(value) ? NULL : value;
}

const char *kg_read_text_or_null(kg_reader *r, const json_t *object, const char *key) {
    return json_is_null(json_object_get(object, key)) ? NULL : kg_read_text(r, object, key);
}

int kg_read_choice(kg_reader *r, const json_t *object, const kg_file_choice *choice,
                   double *stated) {
    const json_t *value = json_object_get(object, choice->key);
    char wanted[96] = "";
    kg_append(wanted, sizeof wanted, "%sone of", stated ? "a number, or " : "");
    for (int i = 0; i < KG_MAX_WORDS; i++) {
        const char *word = choice->words[i];
        if (!word && stated && json_is_number(value)) {
            *stated = json_number_value(value);
            return i;
        }
        if (word && json_is_string(value) && strcmp(word, json_string_value(value)) == 0) {
            return i;
        }
        if (word) {
            kg_append(wanted, sizeof wanted, "%s \"%s\"", i ? "," : "", word);
        }
    }
    kg_expect(r, false, choice->key, wanted);
    return 0;
}

bool kg_expect_list(kg_reader *r, const json_t *list, const char *key, size_t least, size_t most) {
    char wanted[64] = "";
    kg_append(wanted, sizeof wanted, "a list of length %zu", least);
    if (most > least) {
        kg_append(wanted, sizeof wanted, " to %zu", most);
    }
    const size_t size = json_array_size(list);
    return kg_expect(r, json_is_array(list) && size >= least && size <= most, key, wanted);
}

const char *const *kg_read_names(kg_reader *r, const json_t *list, const char *key, size_t least,
                                 size_t most) {
    kg_expect_list(r, list, key, least, most);
    const char **strings = kg_read_allocate(r, json_array_size(list), sizeof *strings);
    for (size_t i = 0; strings && i < json_array_size(list); i++) {
        const json_t *name = json_array_get(list, i);
        kg_expect(r, json_is_string(name) || json_is_null(name), key, "a list of names");
        strings[i] = json_string_value(name);
    }
    return strings;
}

void kg_read_numbers(kg_reader *r, const json_t *list, const char *key, size_t count,
                     double *values) {
    char wanted[64] = "";
    kg_append(wanted, sizeof wanted, "made of numbers, %zu to a list", count);
    kg_expect(r, json_array_size(list) == count, key, wanted);
    for (size_t i = 0; values && i < count; i++) {
        kg_expect(r, json_is_number(json_array_get(list, i)), key, wanted);
        values[i] = json_number_value(json_array_get(list, i));
    }
}

const double *kg_read_matrix(kg_reader *r, const json_t *list, const char *key, size_t rows,
                             size_t columns) {
    kg_expect_list(r, list, key, rows, rows);
    double *values = kg_read_allocate(r, rows, columns * sizeof *values);
    for (size_t i = 0; values && i < rows; i++) {
        kg_read_numbers(r, json_array_get(list, i), key, columns, values + i * columns);
    }
    return values;
}
