#include "formats/job_list.h"

#include "formats/text.h"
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

/* Joins the lines that a shell would join, and moves index to the last of them. */
static GString *take_command(char *const *lines, size_t *index)
{
    GString *command = g_string_new(lines[*index]);
    while (is_continued(command) && lines[*index + 1])
        g_string_append(g_string_truncate(command, command->len - 1), lines[++*index]);
    while (command->len && g_ascii_isspace(command->str[command->len - 1])) {
        char space = command->str[command->len - 1];
        if (is_continued(g_string_truncate(command, command->len - 1)))
            return g_string_append_c(command, space);
    }
    return command;
}

GPtrArray *job_list_read_commands(const char *path, const char *shell, GError **error)
{
    g_auto(GStrv) lines = text_read_lines(path, JOB_LIST_MAX_BYTES, error);
    if (!lines)
        return NULL;
    g_autoptr(GPtrArray) list = job_list_new();
    size_t bytes = 0;
    for (size_t index = 0; lines[index]; index++) {
        if (!*g_strchug(lines[index]) || *lines[index] == '#')
            continue;
        g_autoptr(GString) command = take_command(lines, &index);
        if (!job_list_add(list, &bytes, job_list_shell_command(shell, command->str), error)) {
            text_blame(error, path, index);
            return NULL;
        }
    }
    return g_steal_pointer(&list);
}

GPtrArray *job_list_read_arguments(const char *path, char separator, GError **error)
{
    g_autoptr(GPtrArray) arguments = g_ptr_array_new_with_free_func(g_free);
    if (separator == '\0') {
        g_autoptr(GString) text = text_read(path, JOB_LIST_MAX_BYTES, error);
        if (!text)
            return NULL;
        /* One past the limit is enough for the list to be refused. */
        for (size_t at = 0; at < text->len && arguments->len <= JOB_LIST_MAX_JOBS;
             at += strlen(text->str + at) + 1)
            g_ptr_array_add(arguments, g_strdup(text->str + at));
        return g_steal_pointer(&arguments);
    }
    g_auto(GStrv) lines = text_read_lines(path, JOB_LIST_MAX_BYTES, error);
    if (!lines)
        return NULL;
    for (char **line = lines; *line; line++)
        if ((*line)[strspn(*line, " \t")])
            g_ptr_array_add(arguments, g_strdup(*line));
    return g_steal_pointer(&arguments);
}
