#include "analysis/variogram/quadratic_form.h"

#include <math.h>

enum { HALVINGS = 48 };

/* What the leading λ leaves is one χ² if (1 − λ)(Σλ³ − λ³) = (Σλ² − λ²)². */
kg_quadratic_form kg_quadratic_form_of(double squares, double cubes) {
    squares = fmin(fmax(squares, 1e-12), 1);
    cubes = fmin(fmax(cubes, squares * squares), pow(squares, 1.5));
    double low = squares, high = cbrt(cubes);
    for (int step = 0; step < HALVINGS; step++) {
        const double lead = (low + high) / 2, left = squares - lead * lead;
        *((1 - lead) * (cubes - lead * lead * lead) > left * left ? &low : &high) = lead;
    }
    const double unit = fmax((squares - low * low) / (1 - low), 1e-9 * low);
    return (kg_quadratic_form){.lead = low, .rest = 1 - low, .unit = fmin(unit, low)};
}

/* The saddlepoint approximation, in Barndorff-Nielsen's form. With K the cumulant generating
 * function, the value K′(s) has the normal deviate w + log(u/w)/w, where w² = 2(sK′ − K) and
 * u = s√K″. The search is over t = −log(1 − 2λs), which has the sign of s. */
double kg_quadratic_form_quantile(const kg_quadratic_form *form, double z) {
    double near = 0, far = z > 0 ? 8 : -60, value = 1;
    for (int step = 0; step < HALVINGS; step++) {
        const double t = (near + far) / 2, s = -expm1(-t) / (2 * form->lead);
        const double lead = form->lead * exp(t), tilt = 1 - 2 * form->unit * s;
        const double k = (t - form->rest / form->unit * log1p(-2 * form->unit * s)) / 2;
        value = lead + form->rest / tilt;
        const double w = copysign(sqrt(2 * (s * value - k)), s);
        const double u = s * sqrt(2 * (lead * lead + form->rest * form->unit / (tilt * tilt)));
        *(fabs(w + log(u / w) / w) > fabs(z) ? &far : &near) = t;
    }
    return value;
}
