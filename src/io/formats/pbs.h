#pragma once

/* The accounting logs of PBS Pro, OpenPBS and Torque, whose lines are DATE TIME;TYPE;ID;PAIRS. */

#include "io/formats/accounting.h"

bool pbs_recognise(const char *start);
bool pbs_read(Source *source, Accounting *accounting, GError **error);
