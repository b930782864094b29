#pragma once

/* What may separate the cells of a line. " " stands for any run of blanks. */

/* The usual ones first, then whatever follows the line's first word. */
char **separator_candidates(const char *line);
/* Those of several characters that recur in the line, as after sacct's --delimiter, shortest
 * first. */
char **separator_long_candidates(const char *line);
