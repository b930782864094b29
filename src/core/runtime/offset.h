#pragma once

/* Progress as a process's place in the files that it reads. */

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uint64_t file; /* tells files apart; 0 for none */
    double size;
    double offset;
    double cpu_time; /* of the process, as is the next */
    double age;
    double to_come;   /* the bytes of the files after it among the arguments */
    int reader;       /* the PID that has it open, which may be before a pipe */
    bool is_argument; /* of that reader */
} OffsetSample;

double offset_bytes_left(const OffsetSample *sample);

/* Zeroed memory has seen nothing. */
typedef struct {
    OffsetSample first; /* since it has only moved forward */
    OffsetSample moved; /* the latest in which it had */
    OffsetSample latest;
} Offsets;

void offsets_add(Offsets *offsets, OffsetSample sample);
/* Until the end of the last file, in seconds of CPU time or else of wall time. NAN if it is not
 * moving through one. */
double offsets_left(const Offsets *offsets, bool in_cpu_time);
