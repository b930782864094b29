#pragma once

/* What the commands that are judged by the Peak Oracle share. */

#include "apps/cli/study/risk_verdict.h"
#include "apps/cli/study/study.h"
#include "drivers/replay/peaks.h"

/* Parses --horizon, and leaves seconds as it is without one. */
bool peak_study_horizon(const char *text, double *seconds, GError **error);
/* machines is the mean number that had tasks, or NAN. horizon is in steps. */
RiskVerdict peak_study_verdict(double risk, Overloads violations, double machines,
                               const Trace *trace, size_t horizon);
/* Says why nothing was scored. horizon is in seconds. */
void peak_study_tell_too_short(Report *report, const Trace *trace, double horizon);
/* Writes each PeakDecision to --out, if there is one. */
void peak_study_write(Study *study, const GArray *decisions, GError **error);
