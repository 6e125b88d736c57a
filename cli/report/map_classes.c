#include "report/map_raster.h"

/* Bilinear among those of the four nearest centres that have a value, at a place counted in cells
 * from the corner. NaN if its own cell has none. */
static double value_at(const map_raster *raster, double column, double row) {
    const double own = raster->values[(size_t)row * raster->columns + (size_t)column];
    if (isnan(own)) {
        return NAN;
    }
    const double x = fmin(fmax(column - 0.5, 0), (double)raster->columns - 1);
    const double y = fmin(fmax(row - 0.5, 0), (double)raster->rows - 1);
    const size_t west = (size_t)x, south = (size_t)y;
    double sum = 0;
    double weights = 0;
    for (size_t k = 0; k < 4; k++) {
        const double weight =
            (1 - fabs(x - (double)(west + k % 2))) * (1 - fabs(y - (double)(south + (k > 1))));
        const double value =
            weight > 0 ? raster->values[(south + (k > 1)) * raster->columns + west + k % 2] : NAN;
        if (!isnan(value)) {
            sum += weight * (value - own); /* so that a flat field at a limit stays in one class */
            weights += weight;
        }
    }
    return own + sum / weights;
}

/* In strips of a printed pixel or less, each a run of one class. */
void raster_draw_classes(const plot *p, const map_raster *raster) {
    enum { BLANK = 1 << 24 };
    const double a_cell[2] = {raster->cell[0] / (p->x.high - p->x.low) * p->width,
                              raster->cell[1] / (p->y.high - p->y.low) * p->height};
    const double parts[2] = {ceil(a_cell[0] * PRINT_PIXELS_PER_POINT),
                             ceil(a_cell[1] * PRINT_PIXELS_PER_POINT)};
    const size_t columns = raster->columns * (size_t)parts[0],
                 rows = raster->rows * (size_t)parts[1];
    const double width = raster->cell[0] / parts[0], height = raster->cell[1] / parts[1];
    for (size_t i = 0; i < rows; i++) {
        const double row = ((double)i + 0.5) / parts[1];
        uint32_t colour = BLANK;
        for (size_t j = 0, first = 0; j <= columns; j++) {
            const double value =
                j < columns ? value_at(raster, ((double)j + 0.5) / parts[0], row) : NAN;
            const uint32_t next = isnan(value) ? BLANK : plot_colour(p, value);
            if (next != colour && colour != BLANK) {
                plot_cell(p, colour, raster->corner[0] + width * (double)(first + j) / 2,
                          raster->corner[1] + row * raster->cell[1], width * (double)(j - first),
                          height);
            }
            first = next != colour ? j : first;
            colour = next;
        }
    }
}
