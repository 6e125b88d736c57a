/* The readings on a panel: their marks, their keys in the legend, and their labels. */
#ifndef CLI_REPORT_READING_MARKS_H
#define CLI_REPORT_READING_MARKS_H

#include "report/lettering.h"

typedef struct {
    const krigo_readings *readings;
    const uint8_t *tiles; /* if set, only those readings count that have `tile` there */
    size_t tile;
    bool on_curve; /* at the height of their values; else on a map */
    bool coloured; /* by their values; else just their sites are shown */
    bool small;    /* for a sheet */
} reading_marks;

/* The range of the values that get a colour within that frame. */
scale reading_marks_range(const reading_marks *marks, const plot_spec *frame);

/* Adds the kinds that there are to the legend, whose frame is set. On a sheet: of all tiles. */
void reading_marks_add_keys(const reading_marks *marks, plot_spec *look);

void reading_marks_avoid(const reading_marks *marks, lettering *l);
void reading_marks_draw(const reading_marks *marks, const plot *p);

/* Writes the labels of look_of_figures(), if any: those of the highest values first. */
void reading_marks_label(const reading_marks *marks, lettering *l);

#endif
