#pragma once

/* The entries of a journal, as a table of a report. */

#include "io/report/report.h"

/* changes is an array of Change. */
void change_table_add(Report *report, const GArray *changes, const char *const *kind_names);
