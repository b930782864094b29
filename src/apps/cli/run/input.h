#pragma once

/* From the operands of `brim run` to its list of jobs. */

#include <stdint.h>

#include "io/formats/job_list.h"

/* is_template says that the operands came after "--"; else there is at most one. Sets key, which is
 * the same for the same file or template in the same directory. */
JobList *run_input_open(char **operands, bool is_template, char separator, const char *shell,
                        int64_t *key, GError **error);
