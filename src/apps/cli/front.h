#pragma once

/* What `brim` and its helper programs share: finding the command, and ending. */

#include "apps/cli/commands.h"

typedef struct {
    const char *name; /* one word or two; NULL ends a table */
    Command *run;
    const char *helper; /* the program that has it, where run is NULL */
    const char *summary;
} Verb;

/* argv starts after the program's name. Returns the exit status. */
int front_main(const Verb *verbs, char **argv);
