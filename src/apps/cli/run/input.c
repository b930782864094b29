#include "apps/cli/run/input.h"

#include <sched.h>
#include <unistd.h>

#include "apps/cli/options.h"
#include "base/command.h"
#include "base/units.h"
#include "io/formats/spool.h"
#include "io/host/caller.h"
#include "io/report/terminal.h"

/* GNU parallel's default, from its manual. */
#define DEFAULT_BLOCK "1M"

struct RunInput {
    GOptionEntry *template_entries;
    GOptionEntry entries[2];
    char **files;
    char *separator, *header, *mark, *records, *most_arguments, *block;
    gboolean null, links, is_csv, has_plus, repeats, spreads, fills, pipes;
};

RunInput *run_input_new(void)
{
    RunInput *in = g_new0(RunInput, 1);
    const GOptionEntry entries[] = {
        {"arg-file", 'a', 0, G_OPTION_ARG_FILENAME_ARRAY, &in->files,
         "read a group of arguments from a file", "FILE"},
        OPTION_FLAG("link", 0, &in->links, "take the groups in step, repeating the shorter ones"),
        OPTION_LETTER_VALUE("colsep", 'C', &in->separator, "REGEX",
                            "split lines into {1}, {2} and so on"),
        OPTION_FLAG("csv", 0, &in->is_csv, "the same for a table as a spreadsheet saves it"),
        OPTION_VALUE("header", &in->header, ":",
                     "the first line names the columns, as in {sample}"),
        OPTION_LETTER_VALUE("placeholder", 'I', &in->mark, "TEXT", "write this in place of {}"),
        OPTION_FLAG("plus", 0, &in->has_plus, "more placeholders, such as {..} and {/old/new}"),
        OPTION_LETTER_VALUE("records", 'N', &in->records, "N",
                            "arguments for each job, as {1} to {N}"),
        OPTION_VALUE("max-args", &in->most_arguments, "N",
                     "arguments for each job, as for xargs -n"),
        OPTION_FLAG("multiple", 'm', &in->spreads, "share the arguments among one job a core"),
        OPTION_FLAG("context", 'X', &in->repeats, "the same, and repeat the word around {}"),
        OPTION_FLAG("xargs", 0, &in->fills, "as many arguments as fit a command line"),
        OPTION_FLAG("pipe", 0, &in->pipes, "give each job a block of standard input, or -N lines"),
        OPTION_VALUE("block", &in->block, "SIZE", "the size of such a block (" DEFAULT_BLOCK ")"),
        {0},
    };
    in->template_entries = g_memdup2(entries, sizeof entries);
    in->entries[0] =
        (GOptionEntry)OPTION_FLAG("null", '0', &in->null, "arguments read from input end with NUL");
    return in;
}

void run_input_destroy(RunInput *input)
{
    if (!input)
        return;
    for (const GOptionEntry *entry = input->template_entries; entry->long_name; entry++)
        if (entry->arg == G_OPTION_ARG_FILENAME)
            g_free(*(char **)entry->arg_data);
    g_strfreev(input->files);
    g_free(input->template_entries);
    g_free(input);
}

const GOptionEntry *run_input_template_entries(const RunInput *input)
{
    return input->template_entries;
}

const GOptionEntry *run_input_entries(const RunInput *input)
{
    return input->entries;
}

bool run_input_is_separator(const char *word)
{
    return command_word_in(word, " ::: :::: :::+ ::::+ ");
}

char *const *run_input_files(const RunInput *input)
{
    return input->files;
}

bool run_input_has_blocks(const RunInput *input)
{
    return input->pipes;
}

bool run_input_is_null(const RunInput *input)
{
    return input->null;
}

void run_input_withhold_arguments(RunInput *input)
{
    g_free(input->records);
    input->records = g_strdup("0");
}

bool run_input_pass_descriptors(char **operands, GError **error)
{
    /* The client itself reads the files after ::::, as they come. */
    for (bool names_files = false; *operands; operands++) {
        if (run_input_is_separator(*operands))
            names_files = g_str_has_prefix(*operands, "::::");
        else if (!names_files && !spool_descriptor(operands, error))
            return false;
    }
    return true;
}

static void warn_of_typing(const char *path, const char *what)
{
    if (!g_strcmp0(path, "-") && isatty(STDIN_FILENO))
        terminal_say("reading %s from the terminal, one a line; Ctrl-D ends them", what);
}

/* "::: ARGUMENT..." is a group of arguments, as is each file of -a and of ":::: FILE...". A plus
 * links a group with the one before it. */
static bool find_groups(const RunInput *input, char *const *words, GArray *groups, GError **error)
{
    for (char **path = input->files; path && *path; path++)
        g_array_append_vals(groups, &(ArgumentGroup){.path = *path, .is_linked = input->links}, 1);
    if (!*words && !groups->len)
        g_array_append_vals(groups, &(ArgumentGroup){.path = "-"}, 1);
    for (bool is_literal = false, is_linked = false; *words; words++) {
        if (run_input_is_separator(*words)) {
            is_literal = !g_str_has_prefix(*words, "::::");
            is_linked = input->links || g_str_has_suffix(*words, "+");
            if (!is_literal && (!words[1] || run_input_is_separator(words[1])))
                return error_set(error, ERROR_USAGE, "%s needs a file of arguments", *words);
            if (is_literal)
                g_array_append_vals(
                    groups,
                    &(ArgumentGroup){(const char *const *)words + 1, .is_linked = is_linked}, 1);
        } else if (is_literal) {
            g_array_index(groups, ArgumentGroup, groups->len - 1).count++;
        } else {
            g_array_append_vals(groups, &(ArgumentGroup){.path = *words, .is_linked = is_linked},
                                1);
        }
    }
    return true;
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

static bool parse_count(const char *flag, const char *text, int64_t least, size_t *count,
                        GError **error)
{
    int64_t value = 0;
    if (text && !units_parse_count(text, least, INT32_MAX, &value, error)) {
        g_prefix_error(error, "%s: ", flag);
        return false;
    }
    *count = (size_t)value;
    return true;
}

static bool parse_header(const char *text, size_t *lines, GError **error)
{
    bool is_first_line = text && command_word_in(text, " : .*\\n ");
    return parse_count("--header", is_first_line ? "1" : text, 1, lines, NULL) ||
           error_set(error, ERROR_USAGE,
                     "--header takes ':' for the first line, or with --pipe a number of lines, "
                     "and not '%.60s'",
                     text);
}

/* As in GNU parallel, a plain number is bytes, and a small letter a power of 1,000. */
static bool parse_block(const char *text, size_t *bytes, GError **error)
{
    char *unit;
    double size = g_ascii_strtod(text, &unit);
    const char *units = "kmg", *decimal = strlen(unit) == 1 ? strchr(units, *unit) : NULL;
    for (const char *step = units; decimal && step <= decimal; step++)
        size *= 1000;
    if (*unit && !decimal && !options_value("block", text, units_parse_size, &size, error))
        return false;
    if (!(size >= 1 && size <= (double)BLOCKS_MAX_BYTES))
        return error_set(error, ERROR_USAGE, "--block takes from 1 byte to %s",
                         units_size((double)BLOCKS_MAX_BYTES).text);
    *bytes = (size_t)size;
    return true;
}

static JobList *open_blocks(const RunInput *input, JobSource source, bool has_groups,
                            GError **error)
{
    BlockFormat format = {.cores = (size_t)caller_cpus(), .ending = input->null ? '\0' : '\n'};
    if (has_groups || input->files || !source.command)
        error_set(error, ERROR_USAGE,
                  "--pipe takes a command and standard input, as in: brim run --pipe wc -l < FILE");
    else if (input->links || input->separator || input->is_csv || input->most_arguments ||
             input->repeats || input->spreads || input->fills)
        error_set(error, ERROR_USAGE,
                  "with --pipe the jobs have no arguments to link, split or count; --block, -N and "
                  "--header shape its blocks");
    if (*error || !parse_count("-N", input->records, 1, &format.lines, error) ||
        !parse_header(input->header, &format.header_lines, error) ||
        !parse_block(input->block ? input->block : DEFAULT_BLOCK, &format.bytes, error))
        return NULL;
    warn_of_typing("-", "the jobs' input");
    source.blocks = &format;
    return job_list_new(&source, error);
}

static bool choose_packing(const RunInput *input, const Batch *batch, JobSource *source,
                           GError **error)
{
    if (input->records || input->most_arguments) {
        if (!parse_count(input->records ? "-N" : "--max-args",
                         input->records ? input->records : input->most_arguments, 0,
                         &source->packed, error))
            return false;
        source->packing = !source->packed                    ? PACK_NONE
                          : input->records || input->repeats ? PACK_NUMBERED
                                                             : PACK_COUNTED;
    } else if (input->repeats || input->spreads || input->fills) {
        source->packing = input->repeats   ? PACK_REPETITIVE
                          : input->spreads ? PACK_SPREAD
                                           : PACK_FULL;
        source->packed = (size_t)caller_cpus();
        if (batch->max_jobs > 0)
            source->packed = batch->is_exact ? (size_t)batch->max_jobs
                                             : MIN(source->packed, (size_t)batch->max_jobs);
    }
    return true;
}

static JobList *open_arguments(const RunInput *input, JobSource source, char *const *words,
                               const Batch *batch, GError **error)
{
    g_autoptr(GArray) groups = g_array_new(false, false, sizeof(ArgumentGroup));
    size_t header_lines = 0;
    if (!find_groups(input, words, groups, error) ||
        !choose_packing(input, batch, &source, error) ||
        !parse_header(input->header, &header_lines, error))
        return NULL;
    if (input->block || header_lines > 1) {
        error_set(error, ERROR_USAGE, "%s needs --pipe",
                  input->block ? "--block" : "a --header of several lines");
        return NULL;
    }
    source.groups = (const ArgumentGroup *)groups->data;
    source.group_count = groups->len;
    source.wraps = input->links;
    source.format = (ArgumentFormat){input->separator, source.command,    terminal_say,
                                     input->is_csv,    header_lines != 0, .is_null = input->null};
    /* With no command, the lines of one file are those of a job file. */
    source.format.is_job_file = !source.command && groups->len == 1 && source.groups->path &&
                                !input->separator && !input->is_csv && !header_lines &&
                                !input->null;
    for (guint i = 0; i < groups->len; i++)
        warn_of_typing(source.groups[i].path, source.command ? "arguments" : "commands");
    return job_list_new(&source, error);
}

bool run_input_has_option(const RunInput *input)
{
    for (const GOptionEntry *entry = input->template_entries; entry->long_name; entry++)
        if (entry->arg == G_OPTION_ARG_NONE ? *(gboolean *)entry->arg_data
                                            : *(void **)entry->arg_data != NULL)
            return true;
    return false;
}

JobList *run_input_open(const RunInput *input, char *const *operands, bool is_template,
                        const char *shell, Batch *batch, GError **error)
{
    if (!*operands && !run_input_has_option(input))
        error_set(error, ERROR_USAGE,
                  "run needs a job file, - for standard input, or a command after --");
    else if (!is_template && run_input_has_option(input))
        error_set(error, ERROR_USAGE,
                  "options for arguments go before a command, as in: brim run -a FILE -- COMMAND");
    else if ((input->mark && !*input->mark) || (input->separator && !*input->separator))
        error_set(error, ERROR_USAGE, "-I and --colsep need some text");
    if (*error)
        return NULL;
    if (!is_template) {
        warn_of_typing(*operands, "commands");
        g_autofree char *path = g_canonicalize_filename(*operands, NULL);
        batch->list = list_key((const char *[]){path, NULL});
        return job_list_of_file(*operands, shell, error);
    }
    size_t count = 0;
    while (operands[count] && !run_input_is_separator(operands[count]))
        count++;
    g_autofree const char **command = g_new0(const char *, count + 1);
    batch->list = list_key(memcpy(command, operands, count * sizeof *command));
    JobSource source = {count ? command : NULL, .format.warn = terminal_say,
                        .mark = g_strcmp0(input->mark, "{}") ? input->mark : NULL, .shell = shell,
                        .has_plus = input->has_plus};
    return input->pipes ? open_blocks(input, source, operands[count] != NULL, error)
                        : open_arguments(input, source, operands + count, batch, error);
}
