#include "formats/job_list.h"

#include "formats/source.h"
#include "model/units.h"

GPtrArray *job_list_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
}

bool job_list_add(GPtrArray *list, size_t *bytes, char **argv, GError **error)
{
    g_ptr_array_add(list, argv);
    for (; *argv; argv++) {
        size_t length = strlen(*argv);
        if (length > JOB_LIST_MAX_WORD)
            return error_set(error, ERROR_USAGE,
                             "a command or argument has %zu bytes; Linux takes at most %d", length,
                             JOB_LIST_MAX_WORD);
        *bytes += length + 1;
    }
    if (list->len > JOB_LIST_MAX_JOBS || *bytes > JOB_LIST_MAX_BYTES)
        return error_set(error, ERROR_USAGE, "one run takes at most %d jobs and %s of commands",
                         JOB_LIST_MAX_JOBS, units_size(JOB_LIST_MAX_BYTES).text);
    return true;
}

char **job_list_shell_command(const char *shell, const char *script)
{
    return g_strdupv((char **)(const char *[]){shell, "-c", script, NULL});
}

static bool is_continued(const GString *command)
{
    size_t backslashes = 0;
    while (backslashes < command->len && command->str[command->len - 1 - backslashes] == '\\')
        backslashes++;
    return backslashes % 2;
}

/* Joins the lines that a shell would join. It stops once the command is too long to run. */
static GString *take_command(Source *source, const char *line, GError **error)
{
    GString *command = g_string_new(line);
    while (is_continued(command) && command->len <= SOURCE_LINE_BYTES &&
           (line = source_line(source, error)))
        g_string_append(g_string_truncate(command, command->len - 1), line);
    while (command->len && g_ascii_isspace(command->str[command->len - 1])) {
        char space = command->str[command->len - 1];
        if (is_continued(g_string_truncate(command, command->len - 1)))
            return g_string_append_c(command, space);
    }
    return command;
}

static GPtrArray *unless_failed(GPtrArray *list, GError *failure, GError **error)
{
    if (!failure)
        return list;
    g_propagate_error(error, failure);
    g_ptr_array_unref(list);
    return NULL;
}

GPtrArray *job_list_read_commands(const char *path, const char *shell, GError **error)
{
    GError *failure = NULL;
    g_autoptr(Source) source = source_open(path, &failure);
    GPtrArray *list = job_list_new();
    size_t bytes = 0;
    for (char *line; !failure && (line = source_line(source, &failure));) {
        if (!*g_strchug(line) || *line == '#')
            continue;
        g_autoptr(GString) command = take_command(source, line, &failure);
        if (!failure &&
            !job_list_add(list, &bytes, job_list_shell_command(shell, command->str), &failure))
            source_blame(source, source_line_number(source), &failure);
    }
    return unless_failed(list, failure, error);
}

GPtrArray *job_list_read_arguments(const char *path, char separator, GError **error)
{
    GError *failure = NULL;
    g_autoptr(Source) source = (separator ? source_open : source_open_records)(path, &failure);
    GPtrArray *arguments = g_ptr_array_new_with_free_func(g_free);
    size_t bytes = 0;
    /* One past the limit is enough for the list to be refused. */
    for (char *line; !failure && arguments->len <= JOB_LIST_MAX_JOBS &&
                     (line = source_line(source, &failure));) {
        if ((bytes += strlen(line) + 1) > JOB_LIST_MAX_BYTES)
            error_set(&failure, ERROR_USAGE, "%s is over the limit of %s", source_name(source),
                      units_size(JOB_LIST_MAX_BYTES).text);
        else if (!separator || line[strspn(line, " \t")])
            g_ptr_array_add(arguments, g_strdup(line));
    }
    return unless_failed(arguments, failure, error);
}
