#include "report/page.h"

#include "io/rounding.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

report_page *report_new(const krigo_settings *settings, krigo_context *whole) {
    report_page *page = calloc(1, sizeof *page);
    if (!page) {
        return NULL;
    }
    bool opened = true;
    for (size_t k = 0; k < PART_COUNT; k++) {
        page->parts[k].stream = open_memstream(&page->parts[k].text, &page->parts[k].length);
        opened &= page->parts[k].stream != NULL;
    }
    page_turn(page, PART_RESULT);
    page->context = krigo_context_new(settings);
    if (!opened || !page->context) {
        report_free(page);
        return NULL;
    }
    if (whole) {
        krigo_progress_join(page->context, whole);
    }
    return page;
}

void report_free(report_page *report) {
    if (!report) {
        return;
    }
    for (size_t k = 0; k < PART_COUNT; k++) {
        if (report->parts[k].stream) {
            fclose(report->parts[k].stream);
        }
        free(report->parts[k].text);
    }
    krigo_context_free(report->context);
    free(report->title);
    free(report->subject);
    free(report);
}

void report_set_title(report_page *report, const char *title) {
    if (report && title) {
        free(report->title);
        report->title = strdup(title);
        report->failure = report->title ? report->failure : OUT_OF_MEMORY;
    }
}

static void write_escaped(FILE *file, const char *text) {
    static const char special[] = "&<>\"'\r";
    static const char *const entities[] = {"&amp;", "&lt;", "&gt;", "&quot;", "&#39;", "&#13;"};
    for (; *text; text++) {
        const char *found = strchr(special, *text);
        if (found) {
            fputs(entities[found - special], file);
        } else {
            fputc(*text, file);
        }
    }
}

/* `conversion` is what follows the % of "%g", "%.2f" or "%.10g". */
static void write_number(FILE *file, const char *conversion, double value) {
    if (isnan(value)) {
        fputs("–", file);
    } else if (isinf(value)) {
        fputs(value > 0 ? "∞" : "−∞", file);
    } else if (strncmp(conversion, ".10g", 4) == 0) {
        fprintf(file, "%.10g", value);
    } else if (*conversion == 'g' || fabs(value) >= 1e3) {
        fputs(cli_shown(value, NAN).text, file);
    } else {
        fprintf(file, "%.2f", value);
    }
}

void html(FILE *file, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    for (const char *at = format; *at; at++) {
        if (*at != '%' || *++at == '%') {
            fputc(*at, file);
        } else if (*at == 's') {
            write_escaped(file, va_arg(arguments, const char *));
        } else if (*at == 'z') {
            fprintf(file, "%zu", va_arg(arguments, size_t));
            at++;
        } else {
            write_number(file, at, va_arg(arguments, double));
            at += strcspn(at, "fg");
        }
    }
    va_end(arguments);
}

static void write_base64(FILE *file, const unsigned char *bytes, size_t count) {
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    for (size_t i = 0; i < count; i += 3) {
        const size_t taken = at_most(count - i, 3);
        uint32_t group = 0;
        for (size_t k = 0; k < taken; k++) {
            group |= (uint32_t)bytes[i + k] << (16 - 8 * k);
        }
        char text[4] = {'=', '=', '=', '='};
        for (size_t k = 0; k <= taken; k++) {
            text[k] = digits[(group >> (18 - 6 * k)) & 63];
        }
        fwrite(text, 1, sizeof text, file);
    }
}

void page_figure(report_page *page, plot panel, const char *description) {
    char *png = NULL;
    size_t length = 0;
    FILE *stream = open_memstream(&png, &length);
    if (!stream) {
        cairo_destroy(panel.cairo);
        page->failure = OUT_OF_MEMORY;
        return;
    }
    const char *failure = plots_write_png(&panel, 1, stream);
    if (fclose(stream) != 0 || failure) {
        page->failure = failure ? failure : OUT_OF_MEMORY;
    } else {
        html(page->body, "<img alt=\"%s\" src=\"data:image/png;base64,", description);
        write_base64(page->body, (const unsigned char *)png, length);
        html(page->body, "\">\n");
    }
    free(png);
}

void page_number(report_page *page, const char *name, double value, const char *unit) {
    html(page->body, "<div><dt>%s</dt><dd>%g%s</dd></div>\n", name, value, unit);
}

void page_missing(report_page *page, krigo_status status, const char *what) {
    if (status == KRIGO_CANCELLED || status == KRIGO_FAILED) {
        page->failure = status == KRIGO_FAILED ? OUT_OF_MEMORY : "interrupted";
    } else {
        html(page->body, "<p class=\"note\">%s could not be computed. %s</p>\n", what,
             krigo_message(page->context));
    }
}

krigo_finding page_finding(const report_page *page, const char *name) {
    for (size_t k = 0; k < krigo_finding_count(page->context); k++) {
        if (strcmp(krigo_finding_at(page->context, k).name, name) == 0) {
            return krigo_finding_at(page->context, k);
        }
    }
    return (krigo_finding){.name = name, .message = "", .code = "not_run"};
}

void *page_allocate(report_page *page, size_t count, size_t size) {
    void *memory = calloc(count ? count : 1, size);
    if (!memory) {
        page->failure = OUT_OF_MEMORY;
    }
    return memory;
}

char *page_format(report_page *page, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);
    char *text = page_allocate(page, size, 1);
    va_start(arguments, format);
    vsnprintf(text, text ? size : 0, format, arguments);
    va_end(arguments);
    return text;
}

void page_subject(report_page *page, const char *what, const krigo_model *model) {
    const char *name = model ? krigo_model_describe(model)->value_name : NULL;
    if (!page->subject) {
        page->subject = page_format(page, "%s%s%s", what, name ? ": " : "", name ? name : "");
    }
}
