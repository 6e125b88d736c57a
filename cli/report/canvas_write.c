/* A page of canvases as PNG or PDF, by cairo. */
#include "report/marks.h"

#include <cairo-pdf.h>
#include <math.h>

static void set_colour(cairo_t *cairo, uint32_t colour, double opacity) {
    cairo_set_source_rgba(cairo, (colour >> 16) / 255.0, ((colour >> 8) & 0xff) / 255.0,
                          (colour & 0xff) / 255.0, opacity);
}

static void paint_path(cairo_t *cairo, const canvas_paint *paint) {
    if (paint->fill_opacity > 0) {
        set_colour(cairo, paint->fill, paint->fill_opacity);
        cairo_fill_preserve(cairo);
    }
    if (paint->stroke_opacity > 0) {
        set_colour(cairo, paint->stroke, paint->stroke_opacity);
        cairo_set_line_width(cairo, paint->width);
        cairo_set_dash(cairo, (const double[]){CANVAS_DASHES}, paint->dashed ? 2 : 0, 0);
        cairo_stroke_preserve(cairo);
    }
    cairo_new_path(cairo);
}

static void paint_text(cairo_t *cairo, const mark *m) {
    cairo_save(cairo);
    cairo_translate(cairo, m->x, m->y);
    cairo_rotate(cairo, m->type.angle);
    const double start = -m->type.align * canvas_text_width(cairo, m->type, m->text);
    if (m->type.halo) {
        cairo_move_to(cairo, start, m->radius);
        cairo_text_path(cairo, m->text);
        paint_path(cairo, &(canvas_paint){.stroke = 0xffffff,
                                          .stroke_opacity = 0.9,
                                          .width = CANVAS_HALO * m->type.size});
    }
    set_colour(cairo, m->type.colour, 1);
    cairo_move_to(cairo, start, m->radius);
    cairo_show_text(cairo, m->text);
    cairo_new_path(cairo);
    cairo_restore(cairo);
}

static void paint_cells(cairo_t *cairo, const mark *m, int density) {
    cairo_surface_t *image = mark_image(m, density);
    cairo_save(cairo);
    cairo_translate(cairo, m->clip.left, m->clip.top);
    cairo_scale(cairo, 1.0 / density, 1.0 / density);
    cairo_set_source_surface(cairo, image, 0, 0);
    cairo_pattern_set_filter(cairo_get_source(cairo), CAIRO_FILTER_NEAREST);
    cairo_paint(cairo);
    cairo_restore(cairo);
    cairo_surface_destroy(image);
}

static void paint_part(cairo_t *cairo, const canvas_part *part, int density) {
    const mark_list *list = canvas_marks(part->canvas);
    cairo_save(cairo);
    cairo_translate(cairo, part->left, part->top);
    for (const mark *m = list->marks; m < list->marks + list->count; m++) {
        cairo_reset_clip(cairo);
        if (m->clip.width > 0) {
            cairo_rectangle(cairo, m->clip.left, m->clip.top, m->clip.width, m->clip.height);
            cairo_clip(cairo);
        }
        switch (m->kind) {
        case MARK_PATH:
            cairo_append_path(cairo, m->path);
            paint_path(cairo, &m->paint);
            break;
        case MARK_CIRCLE:
            cairo_arc(cairo, m->x, m->y, m->radius, 0, 2 * M_PI);
            paint_path(cairo, &m->paint);
            break;
        case MARK_TEXT:
            paint_text(cairo, m);
            break;
        case MARK_CELLS:
            paint_cells(cairo, m, density);
        }
    }
    cairo_restore(cairo);
}

static cairo_status_t paint_page(cairo_surface_t *surface, const canvas_page *page, int density) {
    cairo_t *cairo = cairo_create(surface);
    marks_prepare(cairo);
    set_colour(cairo, 0xffffff, 1);
    cairo_paint(cairo);
    for (size_t k = 0; k < page->count; k++) {
        paint_part(cairo, &page->parts[k], density);
    }
    const cairo_status_t status = cairo_status(cairo);
    cairo_destroy(cairo);
    return status;
}

static cairo_status_t write_bytes(void *file, const unsigned char *bytes, unsigned int count) {
    return fwrite(bytes, 1, count, file) == count ? CAIRO_STATUS_SUCCESS : CAIRO_STATUS_WRITE_ERROR;
}

static cairo_status_t write_png(const canvas_page *page, FILE *file) {
    cairo_surface_t *surface =
        cairo_image_surface_create(CAIRO_FORMAT_RGB24, (int)page->width * PIXELS_PER_POINT,
                                   (int)page->height * PIXELS_PER_POINT);
    cairo_surface_set_device_scale(surface, PIXELS_PER_POINT, PIXELS_PER_POINT);
    cairo_status_t status = paint_page(surface, page, PIXELS_PER_POINT);
    status = status ? status : cairo_surface_write_to_png_stream(surface, write_bytes, file);
    cairo_surface_destroy(surface);
    return status;
}

static cairo_status_t write_pdf(const canvas_page *page, FILE *file) {
    cairo_surface_t *surface =
        cairo_pdf_surface_create_for_stream(write_bytes, file, page->width, page->height);
    cairo_pdf_surface_restrict_to_version(surface, CAIRO_PDF_VERSION_1_4); /* which LaTeX takes */
    cairo_pdf_surface_set_metadata(surface, CAIRO_PDF_METADATA_CREATE_DATE, ""); /* none */
    if (page->title) {
        cairo_pdf_surface_set_metadata(surface, CAIRO_PDF_METADATA_TITLE, page->title);
    }
    cairo_status_t status = paint_page(surface, page, PRINT_PIXELS_PER_POINT);
    cairo_surface_finish(surface);
    status = status ? status : cairo_surface_status(surface);
    cairo_surface_destroy(surface);
    return status;
}

const char *canvas_write(const canvas_page *page, figure_format format, FILE *file) {
    static cairo_status_t (*const writers[])(const canvas_page *, FILE *) = {
        [FIGURE_PNG] = write_png, [FIGURE_PDF] = write_pdf, [FIGURE_SVG] = marks_write_svg};
    cairo_status_t status = CAIRO_STATUS_SUCCESS;
    for (size_t k = 0; k < page->count && !status; k++) {
        cairo_t *canvas = page->parts[k].canvas;
        status = canvas_marks(canvas) ? cairo_status(canvas) : CAIRO_STATUS_NO_MEMORY;
    }
    status = status ? status : writers[format](page, file);
    return status ? cairo_status_to_string(status) : NULL;
}
