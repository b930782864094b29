#include "apps/cli/run/spelling.h"

#include <sys/stat.h>
#include <unistd.h>

#include "apps/cli/run/foreign_options.h"
#include "apps/cli/run/input.h"
#include "base/command.h"
#include "base/program.h"
#include "io/formats/shell_function.h"
#include "io/report/terminal.h"

typedef struct {
    const Usage *usage;
    const GOptionEntry *template_options;
    char *const *rest; /* the words that have yet to be read */
    GStrvBuilder *words;
    bool wants_template;
} Reader;

/* name is "-k" or "--keep-order". */
static const GOptionEntry *find_entry(Reader *reader, const char *name)
{
    for (size_t i = 0; i < G_N_ELEMENTS(reader->usage->entries); i++) {
        const GOptionEntry *entries = reader->usage->entries[i];
        for (const GOptionEntry *entry = entries; entry && entry->long_name; entry++) {
            if (name[1] == '-' ? !g_str_equal(name + 2, entry->long_name)
                               : name[1] != entry->short_name)
                continue;
            reader->wants_template |= entries == reader->template_options;
            return entry;
        }
    }
    return NULL;
}

static bool is_number(const char *text)
{
    return text && *text && !text[strspn(text, G_CSET_DIGITS)];
}

/* Whether the word could be all of the operands, as a job file. */
static bool is_job_file(char *const *words)
{
    return g_file_test(*words, G_FILE_TEST_EXISTS) && (!words[1] || *words[1] == '-');
}

/* --halt may stand alone, so the next word is its value only if it reads as one. */
static const char *take_halt_value(Reader *reader)
{
    const char *next = *reader->rest ? *reader->rest : "";
    g_autofree char *when = g_ascii_strdown(next, (gssize)strcspn(next, ","));
    return command_word_in(when, " now soon never ") ||
                   (is_number(next) && !is_job_file(reader->rest))
               ? *reader->rest++
               : "soon";
}

static void add_option(Reader *reader, const char *name, const char *value)
{
    g_autofree char *word = g_strconcat("--", name, value ? "=" : NULL, value, NULL);
    g_strv_builder_add(reader->words, word);
}

/* -n is --dry-run here, and the number of arguments elsewhere. */
static bool check_dry_run(const Reader *reader, const char *attached, GError **error)
{
    const char *count = attached ? attached : *reader->rest;
    if (!is_number(count) || (!attached && is_job_file(reader->rest)))
        return true;
    if (!attached || !g_str_equal(attached, "0"))
        return error_set(error, ERROR_USAGE,
                         "-n is --dry-run in brim; for %.20s argument%s in each job, use -N %.20s",
                         count, g_str_equal(count, "1") ? "" : "s", count);
    terminal_say("-n0 is --dry-run --null in brim; for jobs with no argument, use -N 0");
    return true;
}

/* xargs's -d can say what is the default, or what -0 says. */
static bool read_delimiter(Reader *reader, const char *value, GError **error)
{
    if (!g_strcmp0(value, "\\0"))
        add_option(reader, "null", NULL);
    return (value && command_word_in(value, " \\0 \\n \n ")) ||
           error_set(error, ERROR_USAGE,
                     "arguments end with a newline, or with NUL after -0; change another "
                     "delimiter first, as in: tr , '\\n' | brim run ...");
}

/* Reads one option. attached is what follows it in its word, or NULL; it becomes NULL if it is the
 * option's value. */
static bool read_option(Reader *reader, const char *name, const char **attached, GError **error)
{
    const char *own_name = foreign_option_synonym(name), *value = *attached;
    if (own_name && !*own_name)
        return true;
    if (g_str_equal(name, "-n") && !check_dry_run(reader, value, error))
        return false;
    if (command_word_in(name, " -d --delimiter ")) {
        *attached = NULL;
        return read_delimiter(reader, value || !*reader->rest ? value : *reader->rest++, error);
    }
    const GOptionEntry *entry = find_entry(reader, own_name ? own_name : name);
    if (!entry && !command_word_in(name, " -h --help "))
        return foreign_option_refuse(name, error);
    if (!entry || entry->arg == G_OPTION_ARG_NONE) {
        add_option(reader, entry ? entry->long_name : "help", NULL);
        return true;
    }
    *attached = NULL;
    if (!value && g_str_equal(entry->long_name, "halt"))
        value = take_halt_value(reader);
    else if (!value && command_word_in(name, " -i --replace "))
        value = "{}";
    else if (!value && *reader->rest)
        value = *reader->rest++;
    if (!value)
        return error_set(error, ERROR_USAGE, "%s needs a value; see `brim run --help`", name);
    if (g_str_equal(name, "--timeout") && g_str_has_suffix(value, "%"))
        return error_set(error, ERROR_USAGE,
                         "--timeout takes a time, such as 90s, and no share of other jobs' times");
    add_option(reader, entry->long_name, value);
    return true;
}

static bool read_options(Reader *reader, const char *word, GError **error)
{
    if (word[1] == '-') {
        size_t length = strcspn(word, "=");
        g_autofree char *name = g_strndup(word, length);
        const char *value = word[length] ? word + length + 1 : NULL;
        return read_option(reader, name, &value, error) &&
               (!value || error_set(error, ERROR_USAGE, "%s takes no value", name));
    }
    for (const char *letters = word + 1; letters;) {
        const char name[] = {'-', *letters, '\0'};
        letters = letters[1] ? letters + 1 : NULL;
        if (!read_option(reader, name, &letters, error))
            return false;
    }
    return true;
}

static bool has_input(void)
{
    struct stat info;
    return !fstat(STDIN_FILENO, &info) && (S_ISFIFO(info.st_mode) || S_ISREG(info.st_mode));
}

static bool starts_command(const char *word)
{
    g_autofree char *name = g_strndup(word, strcspn(word, " \t\n;|&<>"));
    g_autofree char *program = g_find_program_in_path(name);
    return (program && !g_file_test(program, G_FILE_TEST_IS_DIR)) || shell_function_exists(name) ||
           program_is_variable(name) || strchr(word, '{') ||
           (word[strlen(name)] && program_is_trivial(name));
}

/* Whether the operands from here on are a command, although no "--" says so. */
static bool is_command(const Reader *reader)
{
    char *const *words = reader->rest;
    bool has_place = false;
    for (char *const *word = words; *word; word++) {
        if (run_input_is_separator(*word))
            return true;
        has_place |= word > words && g_str_has_prefix(*word, "{");
    }
    if (g_str_equal(*words, "-"))
        return false;
    if (!g_file_test(*words, G_FILE_TEST_EXISTS) || g_file_test(*words, G_FILE_TEST_IS_DIR))
        return reader->wants_template ||
               (starts_command(*words) &&
                (has_place || has_input() || (words[1] && isatty(STDIN_FILENO))));
    return reader->wants_template ||
           (starts_command(*words) && (has_place || (words[1] && *words[1] != '-')));
}

static void take_job_file(Reader *reader)
{
    const char *path = *reader->rest++;
    if (g_file_test(path, G_FILE_TEST_IS_REGULAR) && starts_command(path) && has_input())
        terminal_say("%s is read as a job file; to run it for each line of the input, put -- "
                     "before it",
                     path);
    g_strv_builder_add(reader->words, path);
}

char **spelling_normalise(const Usage *usage, const GOptionEntry *template_options,
                          char *const *argv, GError **error)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    Reader reader = {usage, template_options, argv + 1, words, false};
    g_strv_builder_add(words, *argv);
    bool has_file = false;
    for (const char *word; (word = *reader.rest) && !g_str_equal(word, "--");) {
        if (*word == '-' && word[1]) {
            if (!read_options(&reader, *reader.rest++, error))
                return NULL;
        } else if (!has_file && is_command(&reader)) {
            g_strv_builder_add(words, "--");
            break;
        } else {
            take_job_file(&reader);
            has_file = true;
        }
    }
    if (!has_file && !*reader.rest && (reader.wants_template || has_input()))
        g_strv_builder_add(words, reader.wants_template ? "--" : "-");
    g_strv_builder_addv(words, (const char **)reader.rest);
    return g_strv_builder_end(words);
}
