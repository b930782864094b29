#include "apps/cli/options.h"

#include <stdio.h>

#include "base/request.h"

static void print_entry(const GOptionEntry *entry)
{
    char letter[] = {'-', entry->short_name, ',', '\0'};
    g_autofree char *flag =
        g_strdup_printf("%3s --%s %s", entry->short_name ? letter : "", entry->long_name,
                        entry->arg_description ? entry->arg_description : "");
    printf("  %-22s  %s\n", flag, entry->description);
}

static void print_help(const Usage *usage, const GOptionEntry *help)
{
    g_auto(GStrv) forms = g_strsplit(usage->forms, "\n", -1);
    for (char **form = forms; *form; form++)
        printf("%s brim %s\n", form == forms ? "Usage:" : "      ", *form);
    printf("\n%s\n\nOptions:\n", usage->about);
    for (size_t i = 0; i < G_N_ELEMENTS(usage->entries); i++)
        for (const GOptionEntry *entry = usage->entries[i]; entry && entry->long_name; entry++)
            print_entry(entry);
    print_entry(help);
}

static const GOptionEntry *find_entry(const Usage *usage, const char *word)
{
    for (size_t i = 0; i < G_N_ELEMENTS(usage->entries); i++)
        for (const GOptionEntry *entry = usage->entries[i]; entry && entry->long_name; entry++)
            if (word[1] == '-' ? g_str_equal(word + 2, entry->long_name)
                               : word[1] && word[1] == entry->short_name)
                return entry;
    return NULL;
}

/* Adds the words before any "--", and returns the rest. GLib does not read -j4, so that is split.
 */
static char *const *add_front(const Usage *usage, char *const *argv, GStrvBuilder *front)
{
    g_strv_builder_add(front, *argv++);
    for (bool is_value = false, is_over = false; *argv && !g_str_equal(*argv, "--"); argv++) {
        const char *word = *argv;
        is_over |= usage->ends_at_operand && !is_value && *word != '-';
        const GOptionEntry *entry =
            is_over || is_value || *word != '-' ? NULL : find_entry(usage, word);
        is_value = entry && entry->arg != G_OPTION_ARG_NONE;
        if (is_value && word[1] != '-' && word[2]) {
            g_strv_builder_add(front, (char[]){'-', word[1], '\0'});
            word += 2;
            is_value = false;
        }
        g_strv_builder_add(front, word);
    }
    return argv;
}

char **options_parse(const Usage *usage, char *const *argv, GError **error)
{
    gboolean wants_help = false;
    const GOptionEntry help[] = {OPTION_FLAG("help", 'h', &wants_help, "show this help"), {0}};
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_option_context_set_help_enabled(context, false);
    g_option_context_set_strict_posix(context, usage->ends_at_operand);
    g_option_context_add_main_entries(context, help, NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(usage->entries) && usage->entries[i]; i++)
        g_option_context_add_main_entries(context, usage->entries[i], NULL);

    g_autoptr(GStrvBuilder) front = g_strv_builder_new();
    char *const *rest = add_front(usage, argv, front);
    g_auto(GStrv) words = g_strv_builder_end(front);
    g_autoptr(GError) cause = NULL;
    if (!g_option_context_parse_strv(context, &words, &cause)) {
        error_set(error, ERROR_USAGE, "%c%s; see `brim %s --help`",
                  g_ascii_tolower(*cause->message), cause->message + 1, argv[0]);
        return NULL;
    }
    if (wants_help) {
        print_help(usage, help);
        return NULL;
    }
    g_autoptr(GStrvBuilder) operands = g_strv_builder_new();
    g_strv_builder_addv(operands, (const char **)words + 1);
    /* Once the user's command has begun, a "--" is its own. */
    if (*rest)
        g_strv_builder_addv(operands, (const char **)rest + !(usage->ends_at_operand && words[1]));
    return g_strv_builder_end(operands);
}

bool options_value(const char *flag, const char *text, UnitParser *parse, double *value,
                   GError **error)
{
    if (!text || parse(text, value, error))
        return true;
    g_prefix_error(error, "--%s: ", flag);
    return false;
}

int options_choice(const char *flag, const char *text, const char *const *names, size_t count,
                   GError **error)
{
    g_autoptr(GString) list = g_string_new("");
    for (size_t i = 0; i < count; i++) {
        if (!g_ascii_strcasecmp(text, names[i]))
            return (int)i;
        g_string_append_printf(list, "%s%s", !i ? "" : i + 1 < count ? ", " : " or ", names[i]);
    }
    error_set(error, ERROR_USAGE, "--%s: '%s' is not %s", flag, text, list->str);
    return -1;
}

const void *options_pick(const char *flag, const char *text, const void *table, GError **error)
{
    const char *const *const *entries = table;
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    while (entries[names->len])
        g_ptr_array_add(names, (char *)*entries[names->len]);
    int place =
        text ? options_choice(flag, text, (const char *const *)names->pdata, names->len, error)
             : -1;
    return place < 0 ? NULL : entries[place];
}

bool options_check_group(const char *name, GError **error)
{
    return g_regex_match_simple("^[A-Za-z0-9_][-A-Za-z0-9_.]{0,63}\\z", name, G_REGEX_RAW, 0) ||
           error_set(error, ERROR_USAGE,
                     "'%.70s' is no name for a group: use up to 64 letters, digits and _.-", name);
}

char **options_ids(char *const *words, GError **error)
{
    g_autoptr(GStrvBuilder) ids = g_strv_builder_new();
    int64_t count = 0;
    for (; words && *words; words++) {
        g_auto(GStrv) parts = g_strsplit_set(**words ? *words : "''", ", \n", -1);
        for (char **part = parts; *part; part++) {
            if (!**part && g_strv_length(parts) > 1 && (*words)[strspn(*words, ", \n")])
                continue;
            g_auto(GStrv) ends = g_strsplit(*part, "-", 2);
            int64_t first = ends[0] ? request_id(ends[0]) : 0;
            int64_t last = first && ends[1] ? request_id(ends[1]) : first;
            if (!first || last < first) {
                error_set(error, ERROR_USAGE,
                          "'%s' is not a job id, such as 7, or a range, such as 7-9",
                          **words ? *part : "");
                return NULL;
            }
            if (last - first >= OPTIONS_MAX_IDS - count) {
                error_set(error, ERROR_USAGE, "at most %d jobs can be named", OPTIONS_MAX_IDS);
                return NULL;
            }
            for (int64_t offset = 0; offset <= last - first; offset++, count++) {
                g_autofree char *id = g_strdup_printf("%" G_GINT64_FORMAT, first + offset);
                g_strv_builder_add(ids, id);
            }
        }
    }
    return g_strv_builder_end(ids);
}

bool options_parse_none(const Usage *usage, char *const *argv, GError **error)
{
    g_auto(GStrv) operands = options_parse(usage, argv, error);
    return operands &&
           (!*operands || error_set(error, ERROR_USAGE, "%s takes no argument, but got '%s'",
                                    argv[0], *operands));
}
