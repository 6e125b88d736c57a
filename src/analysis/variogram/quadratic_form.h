/* The distribution of Σ λᵢzᵢ², for independent standard normal zᵢ and λᵢ ≥ 0. */
#ifndef KG_ANALYSIS_VARIOGRAM_QUADRATIC_FORM_H
#define KG_ANALYSIS_VARIOGRAM_QUADRATIC_FORM_H

/* λχ²₁ + an independent multiple of another χ², which has the mean `rest` and the scale `unit`.
 * A single χ² would misplace the tails where one λ leads many small ones, as when a long range
 * meets noise. */
typedef struct {
    double lead;
    double rest, unit;
} kg_quadratic_form;

/* The one with Σλ = 1 and these Σλ² and Σλ³, which are first brought within what is possible. */
kg_quadratic_form kg_quadratic_form_of(double squares, double cubes);

/* Its quantile at the rank of the standard normal deviate z, for 1 ≤ |z| ≤ 6. */
double kg_quadratic_form_quantile(const kg_quadratic_form *form, double z);

#endif
