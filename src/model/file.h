/* What the writer and the reader of the model file share. The format is in
 * docs/reference/model-file.md; every later release must read it. A key that is added must be one
 * whose absence means what a file meant before; any other change needs a new version. */
#ifndef KG_MODEL_FILE_H
#define KG_MODEL_FILE_H

#include "covariance/learned/learned.h"
#include "model/model.h"

#include <jansson.h>

#define KG_FILE_FORMAT "krigo-model"

enum { KG_FILE_VERSION = 2, KG_MAX_WORDS = 6 };

/* A key whose value is a word, indexed by an enumeration. A stated noise sd or mean, which has no
 * word, is written as that number. */
typedef struct {
    const char *key;
    const char *words[KG_MAX_WORDS];
} kg_file_choice;

extern const kg_file_choice kg_file_geometry, kg_file_noise, kg_file_mean, kg_file_transform,
    kg_file_family, kg_file_method, kg_file_time;

#endif
