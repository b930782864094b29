#pragma once

/* The routes that show the queue and the Slurm journal. */

#include "drivers/api/state.h"

/* These run on the main loop. */
RouteHandler route_status, route_jobs, route_batches, route_load;

RouteHandler route_slurm;
