#pragma once

/* Where the readers of usage traces put their samples. */

#include "formats/rows.h"
#include "model/collector.h"

typedef struct {
    Collector *collector;
    Reading *reading;
    double request;   /* cores, for samples that have none; or NAN */
    const char *file; /* being read, or NULL */
    bool is_full;
} Intake;

#define SKIP_NO_REQUEST "no CPU request"

/* Adds the sample, or counts why it is of no use. */
void intake_offer(Intake *intake, UsageSample *sample, size_t line);
