#pragma once

/* The routes that show the queue, and the nodes of Slurm and Kubernetes. */

#include "drivers/api/state.h"

/* These run on the main loop. */
RouteHandler route_status, route_jobs, route_batches, route_load;

RouteHandler route_slurm, route_kube;
