#pragma once

/* The supervisor's first half: giving a command its caller's surroundings, and starting it. */

#include "host/record.h"

typedef struct {
    Launch launch;
    const char *directory;
    const char *cgroup_parent; /* "" for none */
    char **argv;
    char **environment;
} Command;

/* Reads LAUNCH_FD. The command lives as long as the process. */
bool command_read(Command *command);
/* Starts it, inside cgroup unless that is -1 or the kernel refuses. Sets command, and the trouble
 * if it could not start. */
void command_start(const Command *command, int cgroup, Record *record);
