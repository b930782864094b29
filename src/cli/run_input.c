#include "cli/run_input.h"

#include <unistd.h>

#include "formats/job_list.h"
#include "formats/joblog.h"
#include "formats/shortcut.h"
#include "formats/template.h"
#include "model/command.h"
#include "model/view.h"
#include "report/terminal.h"

void run_input_clear(RunInput *input)
{
    g_clear_pointer(&input->commands, g_ptr_array_unref);
}

static bool is_separator(const char *word)
{
    return command_word_in(word, " ::: :::: ");
}

static void warn_of_typing(const char *path, const char *what)
{
    if (g_str_equal(path, "-") && isatty(STDIN_FILENO))
        terminal_say("reading %s from the terminal, one a line; Ctrl-D ends them", what);
}

static bool add_file(GPtrArray *groups, const char *path, char separator, GError **error)
{
    warn_of_typing(path, "arguments");
    GPtrArray *group = job_list_read_arguments(path, separator, error);
    if (group)
        g_ptr_array_add(groups, group);
    return group != NULL;
}

/* "::: ARGUMENT..." is a group of arguments, as is each file of ":::: FILE...". */
static GPtrArray *read_groups(char *const *words, char separator, GError **error)
{
    g_autoptr(GPtrArray) groups = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    if (!*words && !add_file(groups, "-", separator, error))
        return NULL;
    for (GPtrArray *literal = NULL; *words; words++) {
        if (is_separator(*words)) {
            literal = g_str_equal(*words, ":::") ? g_ptr_array_new() : NULL;
            if (literal)
                g_ptr_array_add(groups, literal);
        } else if (literal) {
            g_ptr_array_add(literal, *words);
        } else if (!add_file(groups, *words, separator, error)) {
            return NULL;
        }
    }
    if (!groups->len)
        error_set(error, ERROR_USAGE, ":::: needs a file of arguments");
    return groups->len ? g_steal_pointer(&groups) : NULL;
}

static int64_t list_key(const char *const *words)
{
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    g_autofree char *directory = getcwd(NULL, 0);
    g_checksum_update(checksum, (const guchar *)(directory ? directory : ""), -1);
    for (; *words; words++)
        g_checksum_update(checksum, (const guchar *)*words, (gssize)strlen(*words) + 1);
    int64_t digest[4];
    g_checksum_get_digest(checksum, (guint8 *)digest, &(gsize){sizeof digest});
    return digest[0];
}

static bool read_file(RunInput *input, const char *file, const char *shell, GError **error)
{
    warn_of_typing(file, "commands");
    g_autofree char *path = g_canonicalize_filename(file, NULL);
    input->list = list_key((const char *[]){path, NULL});
    input->commands = job_list_read_commands(file, shell, error);
    if (input->commands)
        shortcut_commands(input->commands);
    return input->commands != NULL;
}

bool run_input_read(RunInput *input, char **operands, bool is_template, char separator,
                    const char *shell, GError **error)
{
    size_t count = 0;
    while (operands[count] && !is_separator(operands[count]))
        count++;
    if (!count)
        return error_set(error, ERROR_USAGE,
                         "run needs a job file, - for standard input, or a command after --");
    if (!is_template)
        return read_file(input, *operands, shell, error);
    g_autofree const char **words = g_new0(const char *, count + 1);
    memcpy(words, operands, count * sizeof *words);
    input->list = list_key(words);
    g_autoptr(GPtrArray) groups = read_groups(operands + count, separator, error);
    input->commands = groups ? template_expand(words, groups, shell, error) : NULL;
    return input->commands != NULL;
}

static Succeeded *succeeded_in_store(int64_t list, GError **error)
{
    g_autoptr(Client) client = client_new(error);
    g_autoptr(Succeeded) succeeded = succeeded_new();
    g_autoptr(Message) reply =
        client ? client_ask(client, client_request("succeeded", &(Request){.number = list}), error)
               : NULL;
    for (CommandView view = {0}; reply && message_take(reply, command_view_fields, &view);) {
        g_autofree char *line = g_steal_pointer(&view.command);
        succeeded_add(succeeded, line);
    }
    return reply ? g_steal_pointer(&succeeded) : NULL;
}

bool run_input_resume(RunInput *input, const char *joblog, GError **error)
{
    g_autoptr(Succeeded) succeeded =
        joblog ? joblog_read_succeeded(joblog, error) : succeeded_in_store(input->list, error);
    if (!succeeded)
        return false;
    for (guint i = 0; i < input->commands->len; i++) {
        if (!succeeded_take(succeeded, input->commands->pdata[i]))
            continue;
        g_clear_pointer(&input->commands->pdata[i], g_strfreev);
        input->skipped++;
    }
    return true;
}
