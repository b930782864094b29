#pragma once

/* The tasks of a Slurm array that wait as one, such as 1-9:2,12%4. */

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    size_t count;
    size_t at_once; /* how many may run; 0 for any number */
    bool has_task;  /* the one that was looked for */
    size_t place;   /* of that, from 0 */
} TaskList;

/* It reads as far as the text is such a list. */
TaskList task_list_read(const char *text, int64_t task);
