#pragma once

/* Evidence about a local command: earlier runs of like commands, each scaled by how its numbers
 * and files compare. */

#include "base/timing.h"
#include "core/runtime/finished_job.h"

typedef struct {
    Evidence evidence; /* it points into this struct */
    JobRequest ask;
    FinishedJob finished_jobs[TIMINGS_AT_LEVEL];
    const Timing *sources[TIMINGS_AT_LEVEL];
    MatchLevel match_level;
} CommandEvidence;

/* like has one entry for each level of likeness. The closest that has a whole run is used. */
void commands_gather(CommandEvidence *gathered, const Signature *signature, const Timings *like,
                     double now);
