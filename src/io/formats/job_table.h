#pragma once

/* Reads a table of either dialect of job_columns.h. Steps are folded into their job. */

#include "io/formats/accounting.h"

bool job_table_read(Rows *rows, Accounting *accounting, GError **error);
