#include "support/check.h"

#include <string.h>

void check_near(double got, double want, double tolerance, const char *file, int line) {
    if (!(fabs(got - want) <= tolerance)) {
        print_error("%.17g is not within %g of %.17g\n", got, tolerance, want);
        _fail(file, line);
    }
}

void check_status(const krigo_context *context, krigo_status got, krigo_status want,
                  const char *file, int line) {
    if (got != want) {
        print_error("%s, not %s: %s\n", krigo_status_name(got), krigo_status_name(want),
                    krigo_message(context));
        _fail(file, line);
    }
}

void check_mentions(const char *text, const char *part, const char *file, int line) {
    if (!strstr(text, part)) {
        print_error("\"%s\" is not in \"%s\"\n", part, text);
        _fail(file, line);
    }
}

krigo_finding finding_named(const krigo_context *context, const char *name) {
    for (size_t i = 0; i < krigo_finding_count(context); i++) {
        const krigo_finding finding = krigo_finding_at(context, i);
        if (strcmp(finding.name, name) == 0) {
            return finding;
        }
    }
    return (krigo_finding){.name = name, .message = "", .code = ""};
}

int open_context(void **state) {
    *state = krigo_context_new(NULL);
    return *state ? 0 : -1;
}

int close_context(void **state) {
    krigo_context_free(*state);
    return 0;
}
