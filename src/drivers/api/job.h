#pragma once

/* The routes that show one job. They run on the main loop. */

#include "drivers/api/state.h"

RouteHandler route_job, route_job_output, route_job_usage;
