#pragma once

#include "drivers/slurm/state.h"

/* NULL unless it has fresh ones. */
Samples *knowledge_samples(const Advisor *advisor, const SlurmJob *job);
/* Its use in any step from now on: its request, unless there are grounds for less. */
Mixture knowledge_use(const Advisor *advisor, const SlurmJob *job);
/* Lets a new sample speak for the job's namesakes too. */
void knowledge_share_sample(Advisor *advisor, const SlurmJob *job, double cores);
