#pragma once

/* The accounting logs of PBS Pro, OpenPBS and Torque, whose lines are DATE TIME;TYPE;ID;PAIRS. */

#include "io/formats/job_sink.h"

bool pbs_recognise(const char *start);
bool pbs_read(Source *source, JobSink *sink, GError **error);
