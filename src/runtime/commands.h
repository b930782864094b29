#pragma once

/* Evidence about a local command: earlier runs of like commands, each scaled by how its numbers
 * and files compare. */

#include "model/timing.h"
#include "runtime/precedent.h"

typedef struct {
    Evidence evidence; /* it points into this struct */
    Ask ask;
    Precedent precedents[TIMINGS_AT_LEVEL];
    const Timing *sources[TIMINGS_AT_LEVEL];
    Likeness likeness;
} CommandEvidence;

/* like has one entry for each level of likeness. The closest that has a whole run is used. */
void commands_gather(CommandEvidence *gathered, const Kind *kind, const Timings *like, double now);
