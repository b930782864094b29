#pragma once

/* Where the readers of usage traces put their samples. */

#include "base/collector.h"
#include "io/formats/rows.h"

typedef struct {
    Collector *collector;
    Reading *reading;
    double request;   /* cores, for samples that have none; or NAN */
    const char *file; /* being read, or NULL */
    bool is_full;
    GPtrArray *warnings; /* as a Trace has them */
} Intake;

/* A later time is not in seconds: it would be past the year 5000. */
#define INTAKE_LATEST_TIME 1e11

#define SKIP_NO_REQUEST "no CPU request"

/* Adds the sample, or counts why it is of no use. */
void intake_offer(Intake *intake, UsageSample *sample, size_t line);
/* Keeps a sentence for the user, unless it is a repeat or there are many. */
void intake_warn(Intake *intake, const char *format, ...) G_GNUC_PRINTF(2, 3);
