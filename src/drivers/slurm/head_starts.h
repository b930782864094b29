#pragma once

/* Head starts, as the SiteFactor of waiting jobs. An array has one for all its tasks. The caller
 * holds the lock. */

#include "drivers/slurm/plan.h"

/* Notes which jobs have overrun, and which are overdue. */
void head_starts_observe(Advisor *advisor);
/* As journal_reconcile, for the changes of this kind. */
void head_starts_reconcile(Advisor *advisor, bool keeps);
void plan_head_starts(ChangePlan *plan);
