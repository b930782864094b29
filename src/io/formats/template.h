#pragma once

#include "base/error.h"

/* The longest word that Linux passes to a program: MAX_ARG_STRLEN, less the final NUL. */
#define TEMPLATE_MAX_WORD 131071

/* A command with {} places. An argument stays one literal word, also inside a shell script. All
 * errors are ERROR_USAGE. */
typedef struct Template Template;

/* Each job will have one argument from each of the groups. Refuses a template in which no argument
 * could be kept as text. It copies the words. */
Template *template_new(const char *const *words, size_t groups, const char *shell, GError **error);
void template_destroy(Template *template);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Template, template_destroy)

/* The argv of the job with this number, from 1. Refuses an argument that its place would evaluate.
 */
char **template_fill(const Template *template, const char *const *arguments, size_t number,
                     GError **error);

/* A command as typed after "--": one word with spaces or operators in it is a shell script. */
char **template_command(const char *const *words, const char *shell);

/* The argv that runs the script in the shell. */
char **template_shell_command(const char *shell, const char *script);
