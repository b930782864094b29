#pragma once

/* How much memory a job will need at its peak, as like runs show it. */

#include "base/run.h"

/* All in bytes. Up to one job a core goes by the distribution, and any more by the bound. */
typedef struct {
    double mean;
    double variance;
    double top;    /* the highest value of the distribution */
    double bound;  /* with a margin, and with what bigger arguments may add */
    bool is_known; /* the user or like runs have said, and the job has kept to that */
} MemoryNeed;

typedef struct {
    const Run *run;             /* the job's own, which is empty until it starts */
    const SimilarRuns *similar; /* one for each level of match */
    double stated;              /* NAN unless the user gave a figure */
    double share;               /* what it could have at one job a core */
    double level_seconds;       /* since its memory last grew */
} MemoryEvidence;

MemoryNeed memory_need(const MemoryEvidence *evidence);
