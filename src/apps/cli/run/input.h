#pragma once

/* From the operands and the input options of a command line to its list of jobs. It needs no daemon
 * and no run, so any command that takes templates can use it. */

#include "base/batch.h"
#include "io/formats/job_list.h"

typedef struct RunInput RunInput;

RunInput *run_input_new(void);
void run_input_destroy(RunInput *input);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RunInput, run_input_destroy)

/* The options that only a template takes, and the others. */
const GOptionEntry *run_input_template_entries(const RunInput *input);
const GOptionEntry *run_input_entries(const RunInput *input);
/* Whether it is ::: or one of its like. */
bool run_input_is_separator(const char *word);

/* The rest is for after parsing. */

/* The files of -a, or NULL. */
char *const *run_input_files(const RunInput *input);
/* Whether any option of a template was given. */
bool run_input_has_option(const RunInput *input);
bool run_input_is_null(const RunInput *input);
/* As -N 0 does. */
void run_input_withhold_arguments(RunInput *input);
/* Whether the jobs read blocks, which last only as long as this process. */
bool run_input_has_blocks(const RunInput *input);
/* Has the operands that name descriptors, as <(...) does, name them for jobs too. Those also last
 * only as long as this process. */
bool run_input_pass_descriptors(char **operands, GError **error);

/* is_template says that the operands came after "--"; else there is at most one. Sets the batch's
 * list, which is the same for the same file or template in the same directory. */
JobList *run_input_open(const RunInput *input, char *const *operands, bool is_template,
                        const char *shell, Batch *batch, GError **error);
