#pragma once

#include "model/error.h"

#define JOB_LIST_MAX_JOBS 1000000
#define JOB_LIST_MAX_BYTES ((size_t)128 << 20)
/* Linux passes no longer word to a program. */
#define JOB_LIST_MAX_WORD 131071

/* Both read path, or standard input for "-". Errors are ERROR_USAGE and name file and line. */

/* A job file: one shell command a line. Returns an array of argv (char **), each
 * {shell, "-c", line}. */
GPtrArray *job_list_read_commands(const char *path, const char *shell, GError **error);

/* Arguments ended by separator, which is '\n' or '\0'. Returns an array of strings. */
GPtrArray *job_list_read_arguments(const char *path, char separator, GError **error);

GPtrArray *job_list_new(void);
/* Adds argv, which it takes over, unless that passes a limit. bytes keeps the list's size. */
bool job_list_add(GPtrArray *list, size_t *bytes, char **argv, GError **error);
char **job_list_shell_command(const char *shell, const char *script);
