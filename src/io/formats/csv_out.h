#pragma once

#include <stdio.h>

/* One cell, quoted if need be, and after an apostrophe if a spreadsheet would take it for a
 * formula. On a terminal, controls are written as escapes. */
void csv_out_text(FILE *file, const char *text);
/* A comma and then the number, so exact that it reads back the same; nothing for NAN. */
void csv_out_exact(FILE *file, double value);
