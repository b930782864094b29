#include "io/formats/settings.h"

#include <math.h>

#include "base/batch.h"
#include "base/command.h"
#include "base/units.h"
#include "io/formats/source.h"
#include "io/formats/text.h"

#define DAY 86400.0

typedef bool (*Parser)(const char *text, void *value, GError **error);

static bool parse_share(const char *text, void *share, GError **error)
{
    return units_parse_share(text, share, error);
}

static bool parse_risk(const char *text, void *risk, GError **error)
{
    if (!units_parse_share(text, risk, error))
        return false;
    return (*(double *)risk > 0 && *(double *)risk < 1) ||
           error_set(error, ERROR_USAGE, "'%s' is not above 0 and below 100%%; try 0.01 or 1%%",
                     text);
}

static bool parse_cores(const char *text, void *cores, GError **error)
{
    return units_parse_cores(text, cores, error);
}

static bool parse_size(const char *text, void *bytes, GError **error)
{
    return units_parse_size(text, bytes, error);
}

static bool parse_duration(const char *text, void *seconds, GError **error)
{
    return units_parse_duration(text, seconds, error);
}

static bool parse_jobs(const char *text, void *count, GError **error)
{
    return units_parse_count(text, 1, SETTINGS_MAX_JOBS, count, error);
}

static bool parse_program(const char *text, void *path, GError **error)
{
    char *found = g_find_program_in_path(text);
    if (!found)
        return error_set(error, ERROR_USAGE, "there is no program '%s'", text);
    g_free(*(char **)path);
    *(char **)path = found;
    return true;
}

static bool parse_text(const char *text, void *value, GError **error G_GNUC_UNUSED)
{
    g_free(*(char **)value);
    *(char **)value = g_strdup(text);
    return true;
}

static bool parse_switch(const char *text, void *on, GError **error)
{
    g_autofree char *word = g_ascii_strdown(text, -1);
    *(bool *)on = command_word_in(word, " on yes true 1 ");
    return *(bool *)on || command_word_in(word, " off no false 0 ") ||
           error_set(error, ERROR_USAGE, "'%s' is neither on nor off", text);
}

static const struct {
    const char *key;
    Parser parse;
    size_t offset;
} keys[] = {
    {"risk", parse_risk, offsetof(Settings, risk)},
    {"margin", parse_share, offsetof(Settings, margin)},
    {"leave-cpus", parse_cores, offsetof(Settings, leave_cpus)},
    {"leave-mem", parse_size, offsetof(Settings, leave_mem)},
    {"max-jobs", parse_jobs, offsetof(Settings, max_jobs)},
    {"shell", parse_program, offsetof(Settings, shell)},
    {"cgroup", parse_switch, offsetof(Settings, cgroup)},
    {"idle-exit", parse_duration, offsetof(Settings, idle_exit)},
    {"keep-jobs", parse_duration, offsetof(Settings, keep_jobs)},
    {"keep-logs", parse_size, offsetof(Settings, keep_logs)},
    {"keep-history", parse_duration, offsetof(Settings, keep_history)},
    {"energy-weight", parse_share, offsetof(Settings, energy_weight)},
    {"slurm-server", parse_text, offsetof(Settings, slurm_server)},
    {"watch-interval", parse_duration, offsetof(Settings, watch.interval)},
    {"watch-min-cpu", parse_duration, offsetof(Settings, watch.min_cpu)},
    {"watch-min-use", parse_share, offsetof(Settings, watch.min_use)},
};

static bool set_resource(Settings *settings, const char *name, const char *value, GError **error)
{
    int64_t count;
    if (!*name || name[strspn(name, G_CSET_a_2_z G_CSET_DIGITS "-")])
        return error_set(error, ERROR_USAGE, "a resource's name takes letters, digits and dashes");
    if (!units_parse_count(value, 0, SETTINGS_MAX_RESOURCE, &count, error))
        return false;
    g_hash_table_insert(settings->resources, g_strdup(name), GINT_TO_POINTER((int)count));
    return g_hash_table_size(settings->resources) <= RESOURCE_KINDS ||
           error_set(error, ERROR_USAGE, "there can be at most %d kinds of resource",
                     RESOURCE_KINDS);
}

static size_t find_key(const char *key)
{
    size_t i = 0;
    while (i < G_N_ELEMENTS(keys) && !g_str_equal(key, keys[i].key))
        i++;
    return i;
}

bool settings_set(Settings *settings, const char *key, const char *value, GError **error)
{
    size_t i = find_key(key);
    if (i < G_N_ELEMENTS(keys))
        return keys[i].parse(value, (char *)settings + keys[i].offset, error);
    if (g_str_equal(key, "gpu"))
        return set_resource(settings, key, value, error);
    return error_set(error, ERROR_USAGE,
                     "no such setting (a counted resource goes below a line [resources])");
}

char *settings_normal_name(const char *name)
{
    return g_strdelimit(g_strstrip(g_ascii_strdown(name, -1)), "_ ", '-');
}

static char *unquote(char *value)
{
    size_t length = strlen(g_strstrip(value));
    if (length < 2 || !strchr("\"'", *value) || value[length - 1] != *value)
        return value;
    value[length - 1] = '\0';
    return value + 1;
}

static bool read_line(Settings *settings, char *line, bool *in_resources, GError **error)
{
    char *comment = text_plain_spaces(line);
    while (*comment &&
           !(strchr("#;", *comment) && (comment == line || g_ascii_isspace(comment[-1]))))
        comment++;
    *comment = '\0';
    if (!*g_strstrip(line))
        return true;
    if (*line == '[') {
        *in_resources = !g_ascii_strcasecmp(line, "[resources]");
        return *in_resources || !g_ascii_strcasecmp(line, "[brim]") ||
               error_set(error, ERROR_USAGE, "the sections are [brim] and [resources]");
    }
    char *separator = strpbrk(line, "=:");
    if (!separator)
        return error_set(error, ERROR_USAGE, "expected KEY = VALUE, or a comment after #");
    *separator = '\0';
    g_autofree char *key = settings_normal_name(line);
    const char *value = unquote(separator + 1);
    /* A setting added at the end of the file is still a setting. */
    bool is_resource = *in_resources && find_key(key) == G_N_ELEMENTS(keys);
    if ((is_resource ? set_resource : settings_set)(settings, key, value, error))
        return true;
    g_prefix_error(error, "%.60s: ", key);
    return false;
}

static const char *variable(const char *name)
{
    const char *value = g_getenv(name);
    return value && *value ? value : NULL;
}

char *settings_path(void)
{
    const char *named = variable("BRIM_CONFIG");
    return named ? g_canonicalize_filename(named, NULL)
                 : g_build_filename(g_get_user_config_dir(), "brim", "config", NULL);
}

static bool read_config(Settings *settings, GError **error)
{
    g_autofree char *path = settings_path();
    if (!variable("BRIM_CONFIG") && !g_file_test(path, G_FILE_TEST_EXISTS))
        return true;
    g_autoptr(GError) failure = NULL;
    g_autoptr(Source) source = source_open(path, &failure);
    bool in_resources = false;
    for (char *line; !failure && (line = source_line(source, &failure));)
        if (!read_line(settings, line, &in_resources, &failure))
            source_blame(source, source_line_number(source), &failure);
    if (!failure)
        return true;
    g_propagate_error(error, g_steal_pointer(&failure));
    return false;
}

static bool read_variables(Settings *settings, GError **error)
{
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        g_autofree char *upper = g_strdelimit(g_ascii_strup(keys[i].key, -1), "-", '_');
        g_autofree char *name = g_strconcat("BRIM_", upper, NULL);
        if (variable(name) && !settings_set(settings, keys[i].key, variable(name), error)) {
            g_prefix_error(error, "%s: ", name);
            return false;
        }
    }
    return true;
}

Settings *settings_new(void)
{
    const char *shell = variable("SHELL");
    bool shell_fits =
        shell && command_is_shell(shell) && g_file_test(shell, G_FILE_TEST_IS_EXECUTABLE);
    Settings *settings = g_new(Settings, 1);
    /* The defaults are judgements about what most users want. docs/configuration.md lists them. */
    *settings = (Settings){
        .risk = 0.01,
        .margin = 0.05,
        .leave_mem = NAN,
        .shell = g_strdup(shell_fits ? shell : "/bin/sh"),
        .cgroup = true,
        .idle_exit = 300,
        .keep_jobs = 30 * DAY,
        .keep_logs = 10 * 0x1p30,
        .keep_history = 400 * DAY,
        .energy_weight = 0.5,
        .watch = WATCH_DEFAULT_RULES,
        .resources = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
    };
    return settings;
}

Settings *settings_load(GError **error)
{
    g_autoptr(Settings) settings = settings_new();
    bool read = read_config(settings, error) && read_variables(settings, error);
    return read ? g_steal_pointer(&settings) : NULL;
}

void settings_destroy(Settings *settings)
{
    if (!settings)
        return;
    g_free(settings->shell);
    g_free(settings->slurm_server);
    g_hash_table_unref(settings->resources);
    g_free(settings);
}
