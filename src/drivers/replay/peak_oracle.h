#pragma once

/* The Peak Oracle (Bashir et al., EuroSys 2021): the highest summed use, within the horizon, of the
 * tasks that are on a machine now. It is only for judging predictions. */

#include <stdbool.h>

#include "base/trace.h"

/* A shortfall below this many cores is a rounding error, and no violation. */
#define PEAK_ROUNDING 1e-9

/* A task in one step. If it has several rows there, only the first counts. */
typedef struct {
    Moment moment;
    uint32_t machine;
    size_t step;
} Presence;

typedef struct {
    const Trace *trace;
    size_t horizon;  /* in steps */
    Presence *first; /* all of them, by step and then by machine */
    const Presence *end;
    size_t *steps;  /* of each row that counts, and 0 for the others */
    double *future; /* the summed use in each step of the horizon, at the latest look */
} PeakOracle;

PeakOracle *peak_oracle_new(const Trace *trace, size_t horizon);
void peak_oracle_destroy(PeakOracle *oracle);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PeakOracle, peak_oracle_destroy)

/* The end of those that have the same step and machine. */
const Presence *peak_oracle_group_end(const PeakOracle *oracle, const Presence *from);
/* Sums the future use of one such group, and returns the index of its peak. */
size_t peak_oracle_look(PeakOracle *oracle, const Presence *from, const Presence *to);
/* The first and last horizon of a trace are not scored. */
bool peak_oracle_scores(const PeakOracle *oracle, size_t step);
