#pragma once

/* Like tasks that start in the same step, such as those of an array. One forecast stands for them
 * all, so they are all wrong together: the machine must hold them if each comes out high. */

#include <glib.h>
#include <stdbool.h>

#include "model/mixture.h"

typedef struct {
    double deviations; /* above the mean, that count as high */
    double cores;      /* the means of all tasks, and the rise of those that have company */
    GHashTable *alone; /* by name, the rise of a newcomer that has none yet */
} Cohorts;

/* Starts a step. cohorts may be zeroed memory. */
void cohorts_reset(Cohorts *cohorts, double risk);
void cohorts_clear(Cohorts *cohorts);

void cohorts_add_running(Cohorts *cohorts, const Mixture *use);
/* Tasks with no name, which is 0, are all alike. */
bool cohorts_fit(const Cohorts *cohorts, int64_t name, const Mixture *use, double capacity);
void cohorts_add_new(Cohorts *cohorts, int64_t name, const Mixture *use);
