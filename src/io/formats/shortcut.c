#include "io/formats/shortcut.h"

#include <stdio.h>

#include "base/command.h"

/* The shell's own words for which a program of the same name may exist, and differ. */
#define SHELL_WORDS                                                                                \
    " alias bg cd command echo enable fc fg getopts hash help jobs kill printf pwd read select "   \
    "test time times type ulimit umask unalias wait "

/* The most program names to remember. This only bounds memory. */
#define MOST_VERDICTS 10000

struct Shortcuts {
    GHashTable *verdicts;
};

/* Other shells read start-up files, which can define any name. */
static bool adds_nothing(const char *shell)
{
    return command_word_in(command_base_name(shell), " sh dash bash ") && !g_getenv("BASH_ENV");
}

static bool is_only_a_program(const char *name)
{
    g_autofree char *function = g_strdup_printf("BASH_FUNC_%s%%%%", name);
    if (strchr(name, '=') || command_word_in(name, SHELL_WORDS) || g_getenv(function))
        return false;
    /* A script with no #! line is one for the shell at hand. */
    g_autofree char *path = g_find_program_in_path(name);
    FILE *file = path && g_file_test(path, G_FILE_TEST_IS_REGULAR) ? fopen(path, "re") : NULL;
    char start[5] = "";
    bool is_read = file && fgets(start, sizeof start, file);
    if (file)
        fclose(file);
    return is_read && (g_str_has_prefix(start, "#!") || g_str_equal(start, "\177ELF"));
}

static bool are_plain(char *const *words)
{
    while (*words && command_word_is_plain(*words))
        words++;
    return !*words;
}

Shortcuts *shortcuts_new(void)
{
    Shortcuts *shortcuts = g_new(Shortcuts, 1);
    shortcuts->verdicts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return shortcuts;
}

void shortcuts_destroy(Shortcuts *shortcuts)
{
    g_hash_table_unref(shortcuts->verdicts);
    g_free(shortcuts);
}

char **shortcuts_apply(Shortcuts *shortcuts, char **argv)
{
    GHashTable *verdicts = shortcuts->verdicts;
    g_auto(GStrv) words = g_strsplit(argv[2], " ", -1);
    if (!*words || !are_plain(words) || !adds_nothing(argv[0]))
        return argv;
    if (g_hash_table_size(verdicts) > MOST_VERDICTS)
        g_hash_table_remove_all(verdicts);
    if (!g_hash_table_contains(verdicts, *words))
        g_hash_table_insert(verdicts, g_strdup(*words), GINT_TO_POINTER(is_only_a_program(*words)));
    if (!g_hash_table_lookup(verdicts, *words))
        return argv;
    g_strfreev(argv);
    return g_steal_pointer(&words);
}
