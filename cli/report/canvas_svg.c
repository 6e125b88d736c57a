/* A page of canvases as SVG 1.1, in plain elements that an editor can change. */
#include "report/marks.h"

#include <math.h>

static void write_escaped(FILE *file, const char *text) {
    for (const unsigned char *c = (const unsigned char *)text; *c; c++) {
        if (*c == '&' || *c == '<' || *c == '>') {
            fputs(*c == '&' ? "&amp;" : *c == '<' ? "&lt;" : "&gt;", file);
        } else {
            fputc(*c < ' ' ? ' ' : *c, file);
        }
    }
}

/* To a hundredth of a point, so that %g needs few digits. */
static double snap(double x) { return round(100 * x) / 100 + 0.0; }

static void write_colour(FILE *file, const char *name, uint32_t colour, double opacity) {
    if (opacity > 0) {
        fprintf(file, " %s=\"#%06x\"", name, colour);
    }
    if (opacity > 0 && opacity < 1) {
        fprintf(file, " %s-opacity=\"%g\"", name, snap(opacity));
    }
}

static void end_shape(FILE *file, const canvas_paint *paint) {
    write_colour(file, "fill", paint->fill, paint->fill_opacity);
    write_colour(file, "stroke", paint->stroke, paint->stroke_opacity);
    if (paint->stroke_opacity > 0) {
        fprintf(file, " stroke-width=\"%g\"", snap(paint->width));
    }
    if (paint->dashed) {
        fprintf(file, " stroke-dasharray=\"%d %d\"", CANVAS_DASHES);
    }
    fputs("/>\n", file);
}

static void write_path(FILE *file, const mark *m) {
    static const char letters[] = {[CAIRO_PATH_MOVE_TO] = 'M',
                                   [CAIRO_PATH_LINE_TO] = 'L',
                                   [CAIRO_PATH_CURVE_TO] = 'C',
                                   [CAIRO_PATH_CLOSE_PATH] = 'Z'};
    const cairo_path_data_t *end = m->path->data + m->path->num_data;
    fputs("<path d=\"", file);
    for (const cairo_path_data_t *at = m->path->data; at < end; at += at->header.length) {
        fputc(letters[at->header.type], file);
        for (int i = 1; i < at->header.length; i++) {
            fprintf(file, i > 1 ? " %g %g" : "%g %g", snap(at[i].point.x), snap(at[i].point.y));
        }
    }
    fputc('"', file);
    end_shape(file, &m->paint);
}

/* A halo is a second text, since not every reader knows paint-order. */
static void write_text(FILE *file, const mark *m) {
    const canvas_type *type = &m->type;
    for (int halo = type->halo; halo >= 0; halo--) {
        fprintf(file, "<text x=\"%g\" y=\"%g\" font-size=\"%g\"%s", snap(m->x),
                snap(m->y + m->radius), snap(type->size),
                type->bold ? " font-weight=\"bold\"" : "");
        if (type->align > 0) {
            fprintf(file, " text-anchor=\"%s\"", type->align < 1 ? "middle" : "end");
        }
        if (type->angle != 0) {
            fprintf(file, " transform=\"rotate(%g %g %g)\"", snap(type->angle * 180 / M_PI),
                    snap(m->x), snap(m->y));
        }
        write_colour(file, halo ? "stroke" : "fill", halo ? 0xffffff : type->colour,
                     halo ? 0.9 : 1);
        if (halo) {
            fprintf(file, " stroke-width=\"%g\" aria-hidden=\"true\"",
                    snap(CANVAS_HALO * type->size));
        }
        fputc('>', file);
        write_escaped(file, m->text);
        fputs("</text>\n", file);
    }
}

static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

typedef struct {
    FILE *file;
    uint32_t bits;
    int held; /* how many of them are still to be written */
} base64;

static cairo_status_t write_base64(void *data, const unsigned char *bytes, unsigned int count) {
    base64 *b = data;
    for (unsigned int i = 0; i < count; i++) {
        b->bits = (b->bits & 0xff) << 8 | bytes[i];
        for (b->held += 8; b->held >= 6; b->held -= 6) {
            fputc(digits[(b->bits >> (b->held - 6)) & 63], b->file);
        }
    }
    return CAIRO_STATUS_SUCCESS;
}

static void end_base64(const base64 *b) {
    if (b->held > 0) {
        fprintf(b->file, "%c%s", digits[(b->bits << (6 - b->held)) & 63],
                b->held == 2 ? "==" : "=");
    }
}

static void write_box(FILE *file, const canvas_box *box) {
    fprintf(file, " x=\"%g\" y=\"%g\" width=\"%g\" height=\"%g\"", box->left, box->top, box->width,
            box->height);
}

static cairo_status_t write_cells(FILE *file, const mark *m) {
    cairo_surface_t *image = mark_image(m, PRINT_PIXELS_PER_POINT);
    base64 encoder = {.file = file};
    fputs("<image", file);
    write_box(file, &m->clip);
    fputs(" xlink:href=\"data:image/png;base64,", file);
    const cairo_status_t status = cairo_surface_write_to_png_stream(image, write_base64, &encoder);
    end_base64(&encoder);
    fputs("\"/>\n", file);
    cairo_surface_destroy(image);
    return status;
}

/* Ends the group that clips to `from`, and starts one for `to`. */
static void change_clip(FILE *file, const canvas_box *from, const canvas_box *to, size_t *clips) {
    if (from->width == to->width && from->left == to->left && from->top == to->top) {
        return;
    }
    fputs(from->width > 0 ? "</g>\n" : "", file);
    if (to->width > 0) {
        fprintf(file, "<clipPath id=\"frame%zu\"><rect", ++*clips);
        write_box(file, to);
        fprintf(file, "/></clipPath>\n<g clip-path=\"url(#frame%zu)\">\n", *clips);
    }
}

static cairo_status_t write_part(FILE *file, const canvas_part *part, size_t *clips) {
    static const canvas_box none;
    const mark_list *list = canvas_marks(part->canvas);
    const canvas_box *clip = &none;
    cairo_status_t status = CAIRO_STATUS_SUCCESS;
    fprintf(file, "<g transform=\"translate(%g %g)\">\n", part->left, part->top);
    for (const mark *m = list->marks; !status && m < list->marks + list->count; m++) {
        change_clip(file, clip, &m->clip, clips);
        clip = &m->clip;
        switch (m->kind) {
        case MARK_PATH:
            write_path(file, m);
            break;
        case MARK_CIRCLE:
            fprintf(file, "<circle cx=\"%g\" cy=\"%g\" r=\"%g\"", snap(m->x), snap(m->y),
                    snap(m->radius));
            end_shape(file, &m->paint);
            break;
        case MARK_TEXT:
            write_text(file, m);
            break;
        case MARK_CELLS:
            status = write_cells(file, m);
        }
    }
    change_clip(file, clip, &none, clips);
    fputs("</g>\n", file);
    return status;
}

cairo_status_t marks_write_svg(const canvas_page *page, FILE *file) {
    fprintf(
        file,
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
        "<svg xmlns=\"http://www.w3.org/2000/svg\" xmlns:xlink=\"http://www.w3.org/1999/xlink\" "
        "width=\"%gpt\" height=\"%gpt\" viewBox=\"0 0 %g %g\" "
        "font-family=\"'DejaVu Sans', Verdana, sans-serif\" fill=\"none\" "
        "fill-rule=\"evenodd\" stroke-linejoin=\"round\">\n",
        page->width, page->height, page->width, page->height);
    if (page->title) {
        fputs("<title>", file);
        write_escaped(file, page->title);
        fputs("</title>\n", file);
    }
    fprintf(file, "<rect width=\"%g\" height=\"%g\" fill=\"#ffffff\"/>\n", page->width,
            page->height);
    cairo_status_t status = CAIRO_STATUS_SUCCESS;
    for (size_t k = 0, clips = 0; k < page->count && !status; k++) {
        status = write_part(file, &page->parts[k], &clips);
    }
    fputs("</svg>\n", file);
    return status;
}
