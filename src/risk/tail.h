#pragma once

#include <stddef.h>

#include "model/mixture.h"

/* P(sum of independent tasks' use > capacity). Exactly 0 when they cannot exceed it. */
double tail_probability(const Mixture *mixtures, size_t count, double capacity);
