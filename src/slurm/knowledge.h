#pragma once

/* What brim expects of Slurm's jobs. The caller holds the lock. */

#include "slurm/state.h"

/* Keeps the predictions of the most urgent jobs fresh, and drops what has gone. */
void knowledge_refresh(Advisor *advisor);
/* Stores, scores and learns the jobs that are new, within the caller's transaction. */
void knowledge_learn(Advisor *advisor, const JobLog *ended);

Memo *knowledge_memo(Advisor *advisor, const SlurmJob *job);
/* With what is known by now. */
Duration knowledge_duration(const Advisor *advisor, const SlurmJob *job, Namesakes *namesakes);
/* Whether it should end within its limit even at half speed. */
bool knowledge_has_slack(const Advisor *advisor, const SlurmJob *job);

/* NULL unless it has fresh ones. */
Samples *knowledge_samples(const Advisor *advisor, const SlurmJob *job);
/* Its use in any step from now on: its request, unless there are grounds for less. */
Mixture knowledge_use(const Advisor *advisor, const SlurmJob *job);
/* Lets a new sample speak for the job's namesakes too. */
void knowledge_share_sample(Advisor *advisor, const SlurmJob *job, double cores);
