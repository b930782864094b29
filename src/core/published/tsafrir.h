#pragma once

/* `last2`, the predictor of EASY++ (Tsafrir, Etsion and Feitelson, 2007). */

#include <stddef.h>

/* The mean of a user's last two jobs, at most the limit, which may be NAN. newest has the times of
 * count jobs, newest first. NAN with none. */
double tsafrir_last2(const double *newest, size_t count, double limit);
