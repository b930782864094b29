#pragma once

#include <stddef.h>

#include "model/mixture.h"

/* Sets tails[i] to P(sum of the tasks > top - i * step), by the saddlepoint approximation of
 * Lugannani and Rice (1980) in Barndorff-Nielsen's form. It is good where no few tasks dominate. */
void saddlepoint_tails(const Mixture *tasks, size_t count, double top, double step, double *tails,
                       size_t points);
