#pragma once

/* The route that Prometheus scrapes. It runs on the main loop. */

#include "drivers/api/state.h"

RouteHandler route_metrics;
