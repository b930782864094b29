#pragma once

/* What brim expects of Slurm's jobs. The caller holds the lock. */

#include "drivers/slurm/state.h"

/* Starts from the learner and the latest jobs of the accounting store, if that is open. */
void knowledge_load(Advisor *advisor);
/* Keeps the predictions of the most urgent jobs fresh, and drops what has gone. */
void knowledge_refresh(Advisor *advisor);
/* Scores and learns a job that has ended. */
void knowledge_learn(Advisor *advisor, const LoggedJob *job);

Namesakes knowledge_namesakes(const Advisor *advisor, const SlurmJob *job);
/* Equal for jobs of one user, name and comment that hold so many CPUs. */
int64_t knowledge_key(const SlurmJob *job, double cpus);
/* With the CPUs that it will hold, as the ended jobs have them. */
JobRequest knowledge_request(const Advisor *advisor, const SlurmJob *job);
SlurmJobState *knowledge_job(Advisor *advisor, const SlurmJob *job);
/* With what is known by now. */
Duration knowledge_duration(const Advisor *advisor, const SlurmJob *job, Namesakes *namesakes);
/* Whether enough like jobs say that it will end within any limit of its own even at half speed. */
bool knowledge_has_slack(const Advisor *advisor, const SlurmJob *job);
