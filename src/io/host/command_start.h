#pragma once

/* The supervisor's first half: giving a command its caller's surroundings, and starting it. */

#include "io/host/record.h"

typedef struct {
    Launch launch;
    char *bytes; /* that the strings lie in */
    const char *directory;
    const char *cgroup_parent;
    const char *output; /* the file that takes its output; empty for none */
    char **argv;
    char **environment;
    int outputs[2]; /* become its standard output and error */
} Command;

/* Reads LAUNCH_FD. The command is zeroed at first, and lives until the next call. */
bool command_read(Command *command);
/* Starts the command and returns its PID, or -1. It runs inside cgroup, unless that is -1 or the
 * kernel refuses. The record stays blank if the command never began, and its trouble member tells
 * of any failure. */
int command_start(const Command *command, int cgroup, Record *record);
