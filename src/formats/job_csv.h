#pragma once

/* Job CSV, brim's own table of jobs. */

#include "formats/accounting.h"

extern const Dialect job_csv_dialect;

bool job_csv_read(Rows *rows, Accounting *accounting, GError **error);
