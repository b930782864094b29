#pragma once

#include "base/run.h"

/* What a job counts as when neither the user nor a like job says how much it needs. It is a
 * judgement: most machines have at least four times as much for each core. */
#define MEMORY_UNKNOWN (512.0 * 1024 * 1024)

/* A high bound on a job's peak memory, in bytes. kin has one entry for each level of likeness,
 * own is NULL until the job starts, and stated is NAN unless the user gave a figure. */
double memory_bound(const Signature *signature, const SimilarRuns *similar, const Run *own,
                    double stated);
