#pragma once

/* The routes about CPU use. Each gives its answer, or NULL with error. settings has what a question
 * leaves out. */

#include "drivers/api/body.h"
#include "drivers/api/site.h"
#include "io/formats/settings.h"

/* Seconds, as in most public traces. */
#define DECISIONS_USUAL_STEP 300.0
#define DECISIONS_RISK(value) BODY_NUMBER("risk", value, false, 1e-9, 0.999)
#define DECISIONS_STEP(value) BODY_NUMBER("step", value, false, 0.01, 86400)

typedef json_t *Decision(Site *site, const Settings *settings, json_t *body, GError **error);

Decision decision_forecast;
Decision decision_admission;
Decision decision_placement;
/* Takes a report of what tasks have used. */
Decision decision_usage;
