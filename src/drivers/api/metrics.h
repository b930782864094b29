#pragma once

/* The route that Prometheus scrapes. It runs on the main loop. */

#include "drivers/api/state.h"

RouteHandler route_metrics;
/* Adds the series of `brim slurm serve`, if that has run in this home. It reads a store that may be
 * large, so it runs off the main loop. */
RouteHandler metrics_add_slurm;
