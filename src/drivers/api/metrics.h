#pragma once

/* The route that Prometheus scrapes. It runs on the main loop. */

#include "drivers/api/state.h"

RouteHandler route_metrics;
/* Adds the series of `brim slurm serve` and `brim kube serve`, if they have run in this home. It
 * reads stores that may be large, so it runs off the main loop. */
RouteHandler metrics_add_clusters;
