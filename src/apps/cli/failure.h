#pragma once

#include "base/view.h"

/* One line on what went wrong with a job, which it calls by this number. */
void failure_tell(const JobView *job, int64_t number);
