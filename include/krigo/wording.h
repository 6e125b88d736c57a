/* The library's messages, for a front end whose users write arguments and not options. */
#ifndef KRIGO_WORDING_H
#define KRIGO_WORDING_H

#include "krigo/context.h"

/* How a language writes a named argument. NULL stands for "". */
typedef struct {
    const char *assign; /* between the name and its value, such as "=" */
    const char *quote;  /* on both sides of a value that is a word */
    const char *alone;  /* after a name that has no value */
    const char *mark;   /* on both sides of the whole, such as a backtick */

    /* Options that the front end has in another form, and what stands for each, in pairs; as
     * {"--value a,b", "cbind(a, b)", NULL}. */
    const char *const *own;
} krigo_wording;

/* A cure names the command line's options. This writes `message` with each as an argument, so that
 * "--noise-sd 0.5" becomes "noise_sd=0.5", and with "row 5" for "line 5". As snprintf() does, it
 * writes at most `size` bytes and returns the length of the whole. */
KRIGO_API size_t krigo_reword(const char *message, const krigo_wording *wording, char *out,
                              size_t size);

#endif
