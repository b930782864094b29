#pragma once

/* Shows the scheduler the jobs that could start. */

#include "drivers/queue/state.h"

typedef enum {
    LOOK_FIRST, /* only at the first job of each lane */
    LOOK_DEEP,  /* also behind it, but only once at jobs with the same settings */
    LOOK_ALL,
} Look;

/* The task of a start is that of an Entry, and any other that of an Active. */
Action candidates_decide(Queue *queue, Look look);
/* Only sets the verdicts. */
void candidates_judge(Queue *queue, Look look);
