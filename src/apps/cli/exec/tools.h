#pragma once

/* What each build tool needs, so that its steps go through brim. */

#include "base/error.h"

/* A command, and the environment to run it in. */
typedef struct {
    GPtrArray *words; /* the program and the user's arguments, with no NULL */
    char **environment;
} ToolCall;

/* Changes the call. It refuses a program that it does not know. */
bool tools_set_up(ToolCall *call, GError **error);
