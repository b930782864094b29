#pragma once

/* Progress as a process's place in a large file that it reads. */

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uint64_t file; /* tells files apart; 0 for none */
    double size;
    double offset;
    double cpu_time; /* of the process, as is the next */
    double age;
} OffsetSample;

/* Zeroed memory has seen nothing. */
typedef struct {
    OffsetSample first; /* since it has only moved forward in this file */
    OffsetSample moved; /* the latest in which it had */
    OffsetSample latest;
} Offsets;

void offsets_add(Offsets *offsets, OffsetSample sample);
/* Until the end of the file, in seconds of CPU time or else of wall time. NAN if it is not
 * moving through one. */
double offsets_left(const Offsets *offsets, bool in_cpu_time);
