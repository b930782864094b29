#include "core/energy/cubic.h"

#include <gsl/gsl_multifit.h>
#include <math.h>

#include "core/energy/power.h"

FitError cubic_fit(PowerCurve *curve)
{
    size_t count = curve->count, terms = MIN(count, CUBIC_TERMS);
    g_autofree double *powers = g_new(double, count *terms);
    for (size_t i = 0; i < count * terms; i++) {
        size_t point = i / terms;
        powers[i] = pow(curve->points[point].load, (double)(i % terms));
    }
    double covariance[CUBIC_TERMS * CUBIC_TERMS], squares;
    memset(curve->terms, 0, sizeof curve->terms);
    gsl_matrix_view design = gsl_matrix_view_array(powers, count, terms);
    gsl_matrix_view spread = gsl_matrix_view_array(covariance, terms, terms);
    gsl_vector_view watts = gsl_vector_view_array_with_stride(&curve->points->watts, 2, count);
    gsl_vector_view result = gsl_vector_view_array(curve->terms, terms);
    gsl_multifit_linear_workspace *space = gsl_multifit_linear_alloc(count, terms);
    gsl_multifit_linear(&design.matrix, &watts.vector, &result.vector, &spread.matrix, &squares,
                        space);
    gsl_multifit_linear_free(space);

    PowerCurve fitted = *curve;
    fitted.is_cubic = true;
    FitError error = {sqrt(squares / (double)count), 0};
    for (size_t i = 0; i < count; i++)
        error.worst = fmax(error.worst,
                           fabs(power_at(&fitted, curve->points[i].load) - curve->points[i].watts));
    return error;
}
