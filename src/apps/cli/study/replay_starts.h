#pragma once

/* `replay backfill --eta`: how well the starts of waiting jobs are predicted. */

#include "apps/cli/study/log_study.h"
#include "drivers/replay/backfilling.h"

/* Fills the study's report and its --out. */
void replay_starts(LogStudy *own, BackfillSetup setup, GError **error);
