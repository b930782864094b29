#include "core/published/tsafrir.h"

#include <math.h>

double tsafrir_last2(const double *newest, size_t count, double limit)
{
    return count ? fmin((newest[0] + newest[count > 1]) / 2, limit) : NAN;
}
