#pragma once

/* Which jobs have files in the home. */

#include "io/host/home.h"

/* The int64_t ids of the jobs that have a record, in no order. NULL on failure. */
GArray *job_files_with_record(const Home *home, GError **error);
