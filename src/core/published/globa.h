#pragma once

/* The placement of Globa et al., and their baseline. Both go by requests. */

#include "core/sched/params.h"

extern const Placer placer_round_robin, placer_rank;
/* These and brim's. NULL ends it. */
extern const Placer *const placers[];
