#pragma once

/* Which waiting job starts next. */

#include "drivers/queue/state.h"

typedef enum {
    LOOK_FIRST, /* only at the first job of each lane */
    LOOK_DEEP,  /* also behind it, but only once at jobs with the same settings */
    LOOK_ALL,
} Look;

/* NULL if none may. Sets the verdict of each entry that it looks at. */
Entry *choice_next(Queue *queue, Look look);
