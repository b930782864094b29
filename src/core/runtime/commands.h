#pragma once

/* Predicts a local command from earlier runs of like commands, each scaled by how its numbers and
 * files compare. The queue and the watcher both predict through this. */

#include "base/timing.h"
#include "core/runtime/learner.h"

typedef struct {
    Timings like[MATCH_LEVELS]; /* the caller fills these, and commands_predict the rest */
    MatchLevel match_level;     /* the closest that has a whole run; MATCH_LEVELS for none */
    const Timing *runs[TIMINGS_AT_LEVEL]; /* those that were used, oldest first */
    float log_scales[TIMINGS_AT_LEVEL];   /* as in FinishedJob */
    Candidates candidates;                /* its places are in runs */
} CommandEvidence;

/* Unknown with no whole run, and then only the match level is set. */
Duration commands_predict(const Learner *learner, const Signature *signature, double now,
                          CommandEvidence *evidence);
