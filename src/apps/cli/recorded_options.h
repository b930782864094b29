#pragma once

/* What `export` and `train` share: the recorded runs, and the step to cut them into. */

#include "drivers/learn/recorded.h"

/* step_text is --step, or NULL. */
GArray *recorded_choose(const Home *home, const char *step_text, double *step, GError **error);
