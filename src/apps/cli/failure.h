#pragma once

#include "base/view.h"

/* Prints one line on why a job failed. The line calls the job by this number. */
void failure_tell(const JobView *job, int64_t number);
