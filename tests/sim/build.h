#pragma once

/* A build on the simulated machine: compiles of light files, with a few heavy ones among them. */

#include "sim/sim.h"

typedef struct {
    Hardware hardware;
    int steps;
    int heavy_every; /* one file in so many is heavy, with neighbours that are heavy too */
    int heavy_run;   /* so many in a row */
    Phase light;
    Phase heavy;
} BuildScenario;

typedef struct {
    double seconds;
    int oom_kills;
} BuildOutcome;

/* Both go on after a step has failed, as `make -k` does. The first keeps so many steps running or
 * waiting at once, through the daemon's admission. */
BuildOutcome build_with_brim(SimDaemon *daemon, const BuildScenario *scenario, int at_once);
BuildOutcome build_plainly(const BuildScenario *scenario, int at_once);
