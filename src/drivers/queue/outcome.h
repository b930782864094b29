#pragma once

/* What a supervisor's record means for its job. */

#include "drivers/queue/state.h"

/* Whether the command ran to an end that was measured. */
bool outcome_has_run(const Record *record);
/* NULL unless the record is blank. */
char *outcome_why_not_begun(const Record *record);
RunOutcome outcome_of_run(const Record *record);
/* Ends the job as the record says, or queues it for another try. On Slurm, loss is the reason if
 * the record has no result. */
void outcome_settle(Group *group, Job *job, const Record *record, const char *loss);
