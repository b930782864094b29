#pragma once

/* A batch on a simulated machine, with brim and at one job a core. */

#include "sim/sim.h"

#define SCENARIO_SETS 24

typedef struct {
    const char *name;
    Jobs jobs[SCENARIO_SETS + 1]; /* one with no command ends them */
    Hardware hardware;
    double other_cores;
    int other_nice;
    bool is_seen; /* a batch of such jobs has run before */
    guint32 seed;
} Scenario;

typedef struct {
    double seconds;
    int oom_kills;
    int refusals;
    double overload;
} Outcome;

/* Both get the very same jobs. */
Outcome scenario_run(const Scenario *scenario, bool with_brim);

/* One to three kinds of job on 2 to 256 cores. */
Scenario scenario_mix(guint32 seed);
char *scenario_describe(const Scenario *scenario);
