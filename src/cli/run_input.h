#pragma once

/* From the operands of `brim run` to its list of commands. */

#include "cli/client.h"

typedef struct {
    GPtrArray *commands; /* argv, or NULL where --resume skips one */
    size_t skipped;
    int64_t list; /* the same for the same file or template in the same directory */
} RunInput;

void run_input_clear(RunInput *input);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RunInput, run_input_clear)

/* is_template says that the operands came after "--"; else there is at most one. */
bool run_input_read(RunInput *input, char **operands, bool is_template, char separator,
                    const char *shell, GError **error);
/* Skips what succeeded before: by the joblog if there is one, else by the store. */
bool run_input_resume(RunInput *input, const char *joblog, GError **error);
