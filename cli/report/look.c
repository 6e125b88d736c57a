#include "report/look.h"

static figure_look current;

void set_look_of_figures(const figure_look *look) { current = *look; }

const figure_look *look_of_figures(void) { return &current; }
