#include "core/cpu/ridge.h"

#include <gsl/gsl_blas.h>
#include <gsl/gsl_linalg.h>

/* The examples in one matrix product. It affects only speed and memory. */
#define BLOCK 256

/* The mean products of the standardised inputs and the targets, which come last. */
static gsl_matrix *products_of(const Examples *examples, const double *means, const double *scales,
                               double *target_means)
{
    size_t inputs = examples->inputs, size = inputs + FORECAST_HORIZONS;
    gsl_matrix *products = gsl_matrix_calloc(size, size), *block = gsl_matrix_alloc(BLOCK, size);
    double share = 1 / (double)examples->count;
    for (size_t first = 0; first < examples->count; first += BLOCK) {
        gsl_matrix_set_zero(block);
        for (size_t i = 0; i < MIN(BLOCK, examples->count - first); i++) {
            const float *row = examples_at(examples, first + i);
            double *values = gsl_matrix_ptr(block, i, 0);
            for (size_t input = 0; input < inputs; input++)
                values[input] = (EXAMPLE_INPUTS(row)[input] - means[input]) * scales[input];
            for (size_t horizon = 0; horizon < FORECAST_HORIZONS; horizon++) {
                values[inputs + horizon] = MAX(0, row[horizon]);
                target_means[horizon] += share * values[inputs + horizon];
            }
        }
        gsl_blas_dsyrk(CblasLower, CblasTrans, share, block, 1, products);
    }
    gsl_matrix_free(block);
    return products;
}

void ridge_fit(Ridge *ridge, const Examples *examples, double penalty)
{
    size_t inputs = examples->inputs;
    *ridge = (Ridge){.inputs = inputs};
    double means[NET_MOST_INPUTS], scales[NET_MOST_INPUTS];
    examples_moments(examples, means, scales);
    for (size_t input = 0; input < inputs; input++)
        scales[input] = scales[input] > 1e-6 ? 1 / scales[input] : 0;
    gsl_matrix *products = products_of(examples, means, scales, ridge->bias);
    gsl_matrix_view square = gsl_matrix_submatrix(products, 0, 0, inputs, inputs);
    gsl_matrix_add_diagonal(&square.matrix, penalty);
    gsl_linalg_cholesky_decomp1(&square.matrix);
    for (size_t horizon = 0; horizon < FORECAST_HORIZONS; horizon++) {
        gsl_vector_view solution = gsl_matrix_subrow(products, inputs + horizon, 0, inputs);
        gsl_linalg_cholesky_svx(&square.matrix, &solution.vector);
        for (size_t input = 0; input < inputs; input++) {
            ridge->weights[horizon][input] =
                gsl_vector_get(&solution.vector, input) * scales[input];
            ridge->bias[horizon] -= ridge->weights[horizon][input] * means[input];
        }
    }
    gsl_matrix_free(products);
}
