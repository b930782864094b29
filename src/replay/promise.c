#include "replay/promise.h"

#include <gsl/gsl_cdf.h>

/* Seeing none, where this many were allowed, has a chance of 5%. */
#define LEAST_ALLOWED 3
#define CHANCE 0.05

const char *promise_verdict(double risk, double share, double trials)
{
    /* The chance of at least as many, if they came at the stated rate. */
    if (share > risk && gsl_cdf_gamma_P(risk * trials, share * trials, 1) < CHANCE)
        return "broken";
    if (risk * trials < LEAST_ALLOWED)
        return "too short";
    return share > risk ? "close" : "kept";
}
