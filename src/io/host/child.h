#pragma once

/* Runs a command so that its caller cannot tell it from this process: it has the same terminal,
 * descriptors and signal dispositions, gets the signals that are sent here, and dies with it. */

#include "base/error.h"
#include "base/exec.h"

typedef struct {
    int pid;
    int signals;       /* a descriptor that is readable when child_poll has work */
    bool is_signalled; /* it has been sent a signal that it cannot act on while stopped */
} Child;

/* A command that cannot be run says so, and ends with 126 or 127 as in a shell. */
bool child_start(Child *child, char *const *argv, char *const *environment, bool gives_way,
                 GError **error);
/* Passes signals on. Returns true, with the result, once it has ended. */
bool child_poll(Child *child, ExecResult *result);
ExecResult child_wait(Child *child);
/* Continues all descendants of this process. */
void child_resume(void);
/* Returns its exit status, or ends this process by the signal that ended it. */
int child_mirror(const ExecResult *result);
