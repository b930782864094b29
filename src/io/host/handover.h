#pragma once

/* The spawner's process, and the messages that bring it descriptors. Only libc.
 *
 * It starts with its listening socket as standard input, the home as HOME_FD, and the socket's name
 * in the home as its argument. A daemon that connects first sends one descriptor: its own version
 * of this program, which the spawner becomes if it is another. That much never changes. Each later
 * message has the HANDED_FDS of one supervisor, and gets no answer. */

#include <stdbool.h>
#include <stddef.h>

#include "io/host/record.h"

/* Never waits. False, with errno set, on failure. */
bool handover_send(int socket, const int *descriptors, size_t count);

/* Returns only in each new supervisor, with true, and with false once its socket has been removed
 * and no daemon is connected. */
bool handover_serve(char *const *argv);

typedef enum {
    ANSWER_NONE, /* the daemon has gone */
    ANSWER_END,
    ANSWER_JOB, /* its descriptors are in their places */
} HandoverAnswer;

/* For a supervisor: waits for the answer to its last report. */
HandoverAnswer handover_await_answer(void);
