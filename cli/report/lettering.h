/* Labels within a frame that keep clear of each other, and of the marks that it is told of. Places
 * are on the canvas. */
#ifndef CLI_REPORT_LETTERING_H
#define CLI_REPORT_LETTERING_H

#include "report/plot.h"

/* A byte for each square point of a frame. */
typedef struct {
    const plot *p;
    uint8_t *squares; /* NULL, with the panel failed, if memory ran out */
} lettering;

lettering lettering_new(const plot *p);
void lettering_free(lettering *l);

/* NULL outside the frame. */
uint8_t *lettering_square(const lettering *l, double x, double y);

/* Whether the box is within the frame, and nothing has been put there. */
bool lettering_is_free(const lettering *l, canvas_box box);
void lettering_take(lettering *l, canvas_box box);

static inline canvas_box box_about(double x, double y, double width, double height) {
    return (canvas_box){x - width / 2, y - height / 2, width, height};
}

/* Writes next to a mark of that radius, on the best side that is free. False if none is. */
bool lettering_beside(lettering *l, const char *text, double x, double y, double radius);

/* Says under the panel how many of `what` found no room, unless that is none. */
void lettering_confess(const lettering *l, size_t left_out, size_t count, const char *what);

#endif
