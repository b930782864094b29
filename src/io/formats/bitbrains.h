#pragma once

/* The Bitbrains traces (GWA-T-12): one file for each virtual machine, named after it. */

#include "io/formats/intake.h"

extern const Dialect bitbrains_dialect;

bool bitbrains_read(Rows *rows, Intake *intake, GError **error);
