/* The members of a JSON object, as they are spelt. A parser would round long numbers and refuse
 * NaN, which GDAL accepts. */
#ifndef CLI_GIS_MEMBERS_H
#define CLI_GIS_MEMBERS_H

#include <stdbool.h>

typedef struct {
    char *name;
    char *value; /* a string's contents, or else the value's JSON */
    bool quoted;
} cli_member;

/* Start with *rest at the object's brace. The text is cut up in place. False after the last member,
 * and for what is no object. */
bool cli_next_member(char **rest, cli_member *member);

#endif
