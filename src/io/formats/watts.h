#pragma once

/* Watts as meters print them and as people type them. Errors are ERROR_USAGE. */

#include "base/node.h"
#include "io/formats/cell.h"

/* 1000 for "kw", 1 for NULL, and NAN for what is no unit of power. */
double watts_in_unit(const char *unit);
/* A cell, with or without its W, kW or mW. */
bool watts_cell(const char *text, Spelling *spelling, double *watts, GError **error);
/* The first number that such a unit follows, or else the only number. */
bool watts_in_text(const char *text, double *watts, GError **error);
/* A table of load and watts, such as that of a SPECpower result. The caller frees the points. */
bool watts_read_table(const char *path, PowerCurve *curve, GError **error);
