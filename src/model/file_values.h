/* Typed values out of the model file's JSON, with refusals that name the key. */
#ifndef KG_MODEL_FILE_VALUES_H
#define KG_MODEL_FILE_VALUES_H

#include "model/file.h"

#define KG_FILE_CURE "Restore the file, or write it anew by fitting or learning the model again."

/* After the first failure the readers below return harmless values, so callers check once. */
typedef struct {
    krigo_context *context;
    kg_arena arena;
    krigo_status status;
} kg_reader;

/* Unless it holds, refuses with "`key` must be `wanted`". Whether all is well so far. */
bool kg_expect(kg_reader *r, bool holds, const char *key, const char *wanted);

/* From the arena; NULL after any failure. */
void *kg_read_allocate(kg_reader *r, size_t count, size_t size);

/* `known` ends with NULL. A key that is skipped could change what the model means. */
void kg_expect_keys(kg_reader *r, json_t *object, const char *name, const char *const *known);

double kg_read_number(kg_reader *r, const json_t *object, const char *key);
double kg_read_between(kg_reader *r, const json_t *object, const char *key, double least,
                       double most);
size_t kg_read_whole(kg_reader *r, const json_t *object, const char *key, size_t least,
                     size_t most);
const char *kg_read_text(kg_reader *r, const json_t *object, const char *key);

/* NULL if the key is absent or null, as those that version 2 added may be. */
json_t *kg_optional(const json_t *object, const char *key);

const char *kg_read_text_or_null(kg_reader *r, const json_t *object, const char *key);

/* The index of the word. Where `stated` is given a number may stand instead, and goes there. */
int kg_read_choice(kg_reader *r, const json_t *object, const kg_file_choice *choice,
                   double *stated);

/* These take the value itself, and `key` names it in a refusal. A matrix is a list of rows. */
bool kg_expect_list(kg_reader *r, const json_t *list, const char *key, size_t least, size_t most);
const char *const *kg_read_names(kg_reader *r, const json_t *list, const char *key, size_t least,
                                 size_t most);
void kg_read_numbers(kg_reader *r, const json_t *list, const char *key, size_t count,
                     double *values);
const double *kg_read_matrix(kg_reader *r, const json_t *list, const char *key, size_t rows,
                             size_t columns);

#endif
