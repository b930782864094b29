#pragma once

/* Google's cluster data of 2011: task_usage, with requests from task_events. The files may come in
 * any order, so nothing is offered until all have been read. */

#include "io/formats/intake.h"

typedef struct Google Google;

extern const Dialect google_dialect;

Google *google_new(void);
void google_destroy(Google *google);

/* The files have no header. If start is the start of one, the names of its columns; else NULL. */
const char *google_columns(const char *start);
bool google_read(Google *google, Rows *rows, Intake *intake, GError **error);
bool google_finish(Google *google, Intake *intake, GError **error);
