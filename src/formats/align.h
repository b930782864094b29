#pragma once

/* Mends rows from writers, such as sacct, that do not escape the separator in users' text. */

#include "formats/header.h"
#include "formats/split.h"

/* Whether the cell could be in this column. */
bool align_fits(const Header *header, size_t column, const char *cell);

/* Joins surplus cells into columns of free text, such that every other cell fits its column.
 * False if there is no such way. */
bool align_cells(const Header *header, Cells *cells);
