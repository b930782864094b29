#pragma once

/* Usage CSV, brim's own table of CPU use. */

#include <stdio.h>

#include "io/formats/intake.h"

extern const Dialect usage_csv_dialect;

bool usage_csv_read(Rows *rows, Intake *intake, GError **error);

void usage_csv_write_header(FILE *file);
/* Its first series is taken as memory. */
void usage_csv_write(FILE *file, const UsageSample *sample);
