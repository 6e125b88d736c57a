#include "gis/attributes.h"

#include "gis/gdal.h"
#include "gis/members.h"
#include "io/number.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* GDAL counts time zones in quarters of an hour from 100; less than 2 is none. */
enum { FIRST_ZONE = 2, UTC_ZONE = 100, SPELLING_SIZE = 48 };

typedef struct {
    const char *name;
    cli_field_type declared;
    unsigned types; /* a bit for each type among its cells */
    bool has_nulls;
    bool named; /* by some feature; GDAL makes up a field for some of GeoJSON's ids */

    const char *text; /* of the current feature; NULL for none */
    cli_field_type type;
    char spelling[SPELLING_SIZE];
    char *copy;
} slot;

struct cli_attributes {
    cli_job *job;
    size_t count;
    slot *slots;     /* the features' own ids, then the `count` fields */
    json_t *numbers; /* as a hash table: a field's name → its slot */
    char *json;      /* of the current feature */
    bool keyed;      /* whether the layer has a column for its features' numbers */

    long long features;
    size_t id_slot;    /* of an attribute called id, or 0 */
    bool ids_differ;   /* from that attribute */
    bool ids_count_up; /* from 1 */

    size_t columns;
    const slot **shown;
    const char **cells;
};

static cli_field_type declared_type(void *field) {
    const int subtype = gdal.OGR_Fld_GetSubType(field);
    switch (gdal.OGR_Fld_GetType(field)) {
    case OGR_INTEGER:
    case OGR_INTEGER64:
        return subtype == OGR_BOOLEAN ? CLI_FIELD_BOOLEAN : CLI_FIELD_INTEGER;
    case OGR_REAL:
        return CLI_FIELD_REAL;
    case OGR_DATE:
        return CLI_FIELD_DATE;
    case OGR_DATE_TIME:
        return CLI_FIELD_DATE_TIME;
    default:
        return subtype == OGR_JSON ? CLI_FIELD_JSON : CLI_FIELD_TEXT;
    }
}

cli_attributes *cli_attributes_new(cli_job *job, void *layer) {
    void *fields = gdal.OGR_L_GetLayerDefn(layer);
    const size_t count = (size_t)gdal.OGR_FD_GetFieldCount(fields);
    const char *key = gdal.OGR_L_GetFIDColumn(layer);
    cli_attributes *a = CLI_NEW(job, cli_attributes, 1);
    *a = (cli_attributes){.job = job,
                          .count = count,
                          .slots = CLI_NEW(job, slot, 1 + count),
                          .numbers = json_object(),
                          .keyed = *key != '\0',
                          .ids_count_up = true};
    cli_own_json(job, a->numbers);
    a->slots[0].name = key;
    for (size_t j = 1; j <= count; j++) {
        void *field = gdal.OGR_FD_GetFieldDefn(fields, (int)j - 1);
        const char *name = gdal.OGR_Fld_GetNameRef(field);
        a->slots[j] = (slot){.name = name, .declared = declared_type(field)};
        if (json_object_set_new_nocheck(a->numbers, name, json_integer((json_int_t)j)) != 0) {
            cli_out_of_memory(job);
        }
    }
    return a;
}

/* In ISO 8601, as a GeoPackage stores it; GDAL's own spelling has slashes. */
static void spell_date(void *feature, int field, slot *s) {
    int date[3] = {0};
    int hour = 0;
    int minute = 0;
    int zone = 0;
    float second = 0;
    gdal.OGR_F_GetFieldAsDateTimeEx(feature, field, &date[0], &date[1], &date[2], &hour, &minute,
                                    &second, &zone);
    char *end = s->spelling + sprintf(s->spelling, "%04d-%02d-%02d", date[0], date[1], date[2]);
    if (s->declared == CLI_FIELD_DATE) {
        return;
    }
    end += sprintf(end, "T%02d:%02d:%06.3f", hour, minute, second < 62 ? second : 0);
    end -= strcmp(end - 4, ".000") == 0 ? 4 : 0;
    const int offset = 15 * abs(zone - UTC_ZONE);
    if (zone < FIRST_ZONE || zone == UTC_ZONE) {
        sprintf(end, "%s", zone == UTC_ZONE ? "Z" : "");
    } else {
        sprintf(end, "%c%02d:%02d", zone < UTC_ZONE ? '-' : '+', offset / 60, offset % 60);
    }
}

/* Unless `spell`, it only learns which cells have a value. */
static void read_fields(cli_attributes *a, void *feature, bool spell) {
    if (a->keyed) {
        sprintf(a->slots[0].spelling, "%lld", gdal.OGR_F_GetFID(feature));
        a->slots[0].text = a->slots[0].spelling;
    }
    for (int field = 0; field < (int)a->count; field++) {
        slot *s = &a->slots[1 + field];
        s->named = true;
        s->type = s->declared;
        s->text = gdal.OGR_F_IsFieldSetAndNotNull(feature, field) ? s->spelling : NULL;
        if (!s->text || !spell) {
            continue;
        }
        if (s->type == CLI_FIELD_REAL) {
            sprintf(s->spelling, "%s",
                    cli_shortest(gdal.OGR_F_GetFieldAsDouble(feature, field)).text);
        } else if (s->type == CLI_FIELD_DATE || s->type == CLI_FIELD_DATE_TIME) {
            spell_date(feature, field, s);
        } else if (s->type == CLI_FIELD_INTEGER || s->type == CLI_FIELD_BOOLEAN) {
            sprintf(s->spelling, "%lld", gdal.OGR_F_GetFieldAsInteger64(feature, field));
        } else {
            const char *text = gdal.OGR_F_GetFieldAsString(feature, field); /* until the next */
            const size_t size = strlen(text) + 1;
            s->text = memcpy(CLI_RESERVE(a->job, s->copy, size), text, size);
        }
    }
}

static cli_field_type type_of_json(const char *json) {
    if (*json == '[' || *json == '{') {
        return CLI_FIELD_JSON;
    }
    if (strcmp(json, "true") == 0 || strcmp(json, "false") == 0) {
        return CLI_FIELD_BOOLEAN;
    }
    char *end = NULL;
    errno = 0;
    (void)strtoll(json, &end, 10);
    return *end ? CLI_FIELD_REAL : errno == ERANGE ? CLI_FIELD_MIXED : CLI_FIELD_INTEGER;
}

static void take_member(slot *s, const cli_member *member) {
    s->named = true;
    s->text = member->quoted || strcmp(member->value, "null") != 0 ? member->value : NULL;
    s->type = member->quoted ? CLI_FIELD_TEXT : type_of_json(member->value);
}

/* GDAL's own fields keep a numeric id only as the feature's number, which it also gives to features
 * that have no id, and they rewrite dates, lists and long numbers. So the feature's text is read.
 * Like GDAL, this takes the other members for attributes if there are no properties. */
static void read_geojson(cli_attributes *a, const char *json) {
    const size_t size = strlen(json) + 1;
    char *properties = memcpy(CLI_RESERVE(a->job, a->json, 2 * size), json, size);
    char *rest = memcpy(properties + size, json, size);
    cli_member member;
    while (cli_next_member(&rest, &member)) {
        if (strcasecmp(member.name, "id") == 0) {
            take_member(&a->slots[0], &member);
        } else if (strcasecmp(member.name, "properties") == 0 && !member.quoted) {
            properties = member.value;
        }
    }
    while (cli_next_member(&properties, &member)) {
        const json_t *number = json_object_get(a->numbers, member.name);
        if (number) {
            take_member(&a->slots[json_integer_value(number)], &member);
        }
    }
}

static void read_feature(cli_attributes *a, void *feature, bool spell) {
    for (slot *s = a->slots; s <= a->slots + a->count; s++) {
        s->text = NULL;
    }
    const char *json = gdal.OGR_F_GetNativeData(feature);
    if (json) {
        read_geojson(a, json);
    } else {
        read_fields(a, feature, spell);
    }
}

void cli_attributes_survey(cli_attributes *a, void *feature) {
    read_feature(a, feature, false);
    for (size_t j = 0; j <= a->count; j++) {
        slot *s = &a->slots[j];
        s->types |= s->text ? 1U << s->type : 0;
        s->has_nulls = s->has_nulls || !s->text;
        if (!a->id_slot && j > 0 && s->named && strcasecmp(s->name, "id") == 0) {
            a->id_slot = j;
        }
    }
    const char *id = a->slots[0].text;
    const char *attribute = a->id_slot ? a->slots[a->id_slot].text : NULL;
    a->ids_differ = a->ids_differ || (id && (!attribute || strcmp(id, attribute) != 0));
    a->features++;
    a->ids_count_up = a->ids_count_up && gdal.OGR_F_GetFID(feature) == a->features;
}

/* NULL if the features' own ids say nothing that the attributes or the rows' order do not. */
static const char *name_for_ids(const cli_attributes *a) {
    const char *key = a->slots[0].name;
    if (!a->slots[0].types) {
        return NULL;
    }
    if (a->json) {
        return !a->id_slot ? "id" : a->ids_differ ? "feature_id" : NULL;
    }
    if (strcasecmp(key, "fid") == 0 || strcasecmp(key, "ogc_fid") == 0 ||
        strcasecmp(key, "objectid") == 0) { /* the names that programs give it unasked */
        return a->id_slot || a->ids_count_up ? NULL : "id";
    }
    return json_object_get(a->numbers, key) ? NULL : key;
}

static cli_field_type type_of_column(const slot *s) {
    if (s->types == (1U << CLI_FIELD_INTEGER | 1U << CLI_FIELD_REAL)) {
        return CLI_FIELD_REAL;
    }
    return !s->types                   ? s->declared
           : s->types & (s->types - 1) ? CLI_FIELD_MIXED
                                       : (cli_field_type)__builtin_ctz(s->types);
}

size_t cli_attributes_columns(cli_attributes *a, const cli_field **columns) {
    cli_field *fields = CLI_NEW(a->job, cli_field, 1 + a->count);
    a->shown = CLI_NEW(a->job, const slot *, 1 + a->count);
    a->cells = CLI_NEW(a->job, const char *, 1 + a->count);
    for (size_t j = 0; j <= a->count; j++) {
        const slot *s = &a->slots[j];
        const char *name = j == 0 ? name_for_ids(a) : s->named ? s->name : NULL;
        if (name) {
            fields[a->columns] = (cli_field){.name = name,
                                             .type = type_of_column(s),
                                             .has_nulls = s->has_nulls,
                                             .is_key = j == 0};
            a->shown[a->columns++] = s;
        }
    }
    *columns = fields;
    return a->columns;
}

const char *const *cli_attributes_cells(cli_attributes *a, void *feature) {
    read_feature(a, feature, true);
    for (size_t j = 0; j < a->columns; j++) {
        const slot *s = a->shown[j];
        a->cells[j] = s->text;
        if (s->text && s->types == 1U << CLI_FIELD_BOOLEAN) {
            a->cells[j] = strchr("0f", *s->text) ? "0" : "1";
        }
    }
    return a->cells;
}
