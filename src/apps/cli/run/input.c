#include "apps/cli/run/input.h"

#include <unistd.h>

#include "base/command.h"
#include "io/report/terminal.h"

static bool is_separator(const char *word)
{
    return command_word_in(word, " ::: :::: ");
}

static void warn_of_typing(const char *path, const char *what)
{
    if (!g_strcmp0(path, "-") && isatty(STDIN_FILENO))
        terminal_say("reading %s from the terminal, one a line; Ctrl-D ends them", what);
}

/* "::: ARGUMENT..." is a group of arguments, as is each file of ":::: FILE...". */
static GArray *find_groups(char *const *words)
{
    GArray *groups = g_array_new(false, false, sizeof(ArgumentGroup));
    if (!*words)
        g_array_append_vals(groups, &(ArgumentGroup){.path = "-"}, 1);
    for (bool is_literal = false; *words; words++) {
        if (is_separator(*words)) {
            is_literal = g_str_equal(*words, ":::");
            if (is_literal)
                g_array_append_vals(groups,
                                    &(ArgumentGroup){.words = (const char *const *)words + 1}, 1);
        } else if (is_literal) {
            g_array_index(groups, ArgumentGroup, groups->len - 1).count++;
        } else {
            g_array_append_vals(groups, &(ArgumentGroup){.path = *words}, 1);
        }
    }
    return groups;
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

JobList *run_input_open(char **operands, bool is_template, char separator, const char *shell,
                        int64_t *key, GError **error)
{
    size_t count = 0;
    while (operands[count] && !is_separator(operands[count]))
        count++;
    g_autoptr(GArray) groups = find_groups(operands + count);
    if (!count || !groups->len) {
        error_set(error, ERROR_USAGE, "%s",
                  count ? ":::: needs a file of arguments"
                        : "run needs a job file, - for standard input, or a command after --");
        return NULL;
    }
    if (!is_template) {
        warn_of_typing(*operands, "commands");
        g_autofree char *path = g_canonicalize_filename(*operands, NULL);
        *key = list_key((const char *[]){path, NULL});
        return job_list_of_file(*operands, shell, error);
    }
    g_autofree const char **words = g_new0(const char *, count + 1);
    *key = list_key(memcpy(words, operands, count * sizeof *words));
    for (guint i = 0; i < groups->len; i++)
        warn_of_typing(g_array_index(groups, ArgumentGroup, i).path, "arguments");
    return job_list_of_template(words, (const ArgumentGroup *)groups->data, groups->len, separator,
                                shell, error);
}
