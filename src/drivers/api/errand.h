#pragma once

/* Lets one other thread have work done on the main loop, which alone may touch the queue. */

#include <glib.h>
#include <stdbool.h>

typedef struct {
    GMutex mutex;
    GCond changed;
    void (*work)(void *data); /* NULL while there is none */
    void *data;
    guint source;
    bool is_closed;
} Errands;

void errands_init(Errands *errands);
/* Returns when it is done; false if it never will be. */
bool errands_run(Errands *errands, void (*work)(void *data), void *data);
/* For the main thread, once its loop has ended. */
void errands_close(Errands *errands);
void errands_clear(Errands *errands);
