#pragma once

/* Lets one other thread call a function on the main loop, which alone may touch the queue. */

#include <glib.h>
#include <stdbool.h>

typedef struct {
    GMutex mutex;
    GCond changed;
    void (*work)(void *data); /* NULL while there is none */
    void *data;
    guint source;
    bool is_closed;
} LoopCaller;

void loop_caller_init(LoopCaller *caller);
/* Waits until the work is done. Returns false if the loop has ended without doing it. */
bool loop_caller_run(LoopCaller *caller, void (*work)(void *data), void *data);
/* For the main thread, once its loop has ended. */
void loop_caller_close(LoopCaller *caller);
void loop_caller_clear(LoopCaller *caller);
