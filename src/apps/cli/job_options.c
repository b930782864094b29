#include "apps/cli/job_options.h"

#include <math.h>
#include <unistd.h>

#include "apps/cli/options.h"
#include "base/command.h"
#include "base/job.h"
#include "base/units.h"
#include "io/host/caller.h"

/* Limits on what users type. They are judgements, far above any real need. */
#define MOST_PRIORITY 1000000
#define MOST_RETRIES 1000
#define MOST_NAME_BYTES 256
/* -j 0 asks for as many as possible, which is this. It is the daemon's own default ceiling. */
#define MOST_EXACT_JOBS 1024
/* Of a counted resource. A judgement: a hundred jobs on one unit. */
#define LEAST_SHARE 0.01

enum {
    RISK,
    MARGIN,
    MAX_JOBS,
    LEAVE_CPUS,
    LEAVE_MEM,
    SHELL,
    SETTING_FLAGS
};

static const char *const setting_keys[SETTING_FLAGS] = {"risk",       "margin",    "max-jobs",
                                                        "leave-cpus", "leave-mem", "shell"};

struct JobOptions {
    GOptionEntry *entries;
    Settings *settings;
    char *setting[SETTING_FLAGS];
    char *name;
    char *cpus;
    char *memory;
    char *limit;
    char *retries;
    char *priority;
    char *jobs;
    char *delay;
    char *group;
    char **resources;
    gboolean background;
};

JobOptions *job_options_new(void)
{
    JobOptions *o = g_new0(JobOptions, 1);
    const GOptionEntry entries[] = {
        OPTION_LETTER_VALUE("jobs", 'j', &o->jobs, "N",
                            "run exactly N at once, or N% of the cores"),
        OPTION_VALUE("delay", &o->delay, "TIME", "least time from one start to the next"),
        OPTION_VALUE("cpus", &o->cpus, "N", "cores that a job counts as until measured (1)"),
        OPTION_VALUE("mem", &o->memory, "SIZE", "memory to hold for each job, such as 2G"),
        OPTION_VALUE("limit", &o->limit, "TIME", "end a job that runs longer, such as 90s or 2h"),
        OPTION_LIST("resource", &o->resources, "NAME=N",
                    "counted units for each job, such as gpu=1 or gpu=0.5"),
        OPTION_VALUE("retries", &o->retries, "N", "run a job that fails up to N more times"),
        OPTION_VALUE("name", &o->name, "TEXT", "a name to show in `brim ls`"),
        OPTION_VALUE("group", &o->group, "NAME", "put the jobs into this group; see `brim group`"),
        OPTION_VALUE("priority", &o->priority, "N", "higher starts first (0)"),
        OPTION_FLAG("background", 0, &o->background, "give way to all other work"),
        OPTION_VALUE("risk", &o->setting[RISK], "SHARE", "accepted risk of overload (1%)"),
        OPTION_VALUE("margin", &o->setting[MARGIN], "SHARE",
                     "demand above capacity that is no overload (5%)"),
        OPTION_VALUE("max-jobs", &o->setting[MAX_JOBS], "N", "most jobs at once (128 a core)"),
        OPTION_VALUE("leave-cpus", &o->setting[LEAVE_CPUS], "N", "cores to leave for others (0)"),
        OPTION_VALUE("leave-mem", &o->setting[LEAVE_MEM], "SIZE",
                     "memory to leave free (5%, at most 1G)"),
        OPTION_VALUE("shell", &o->setting[SHELL], "PROGRAM", "runs shell commands ($SHELL or sh)"),
        {0},
    };
    o->entries = g_memdup2(entries, sizeof entries);
    return o;
}

void job_options_destroy(JobOptions *options)
{
    if (!options)
        return;
    for (const GOptionEntry *entry = options->entries; entry->long_name; entry++)
        if (entry->arg == G_OPTION_ARG_FILENAME)
            g_free(*(char **)entry->arg_data);
    g_strfreev(options->resources);
    settings_destroy(options->settings);
    g_free(options->entries);
    g_free(options);
}

const GOptionEntry *job_options_entries(const JobOptions *options)
{
    return options->entries;
}

void job_options_keep(JobOptions *options, const char *names)
{
    GOptionEntry *kept = options->entries;
    for (const GOptionEntry *entry = options->entries; entry->long_name; entry++)
        if (command_word_in(entry->long_name, names))
            *kept++ = *entry;
    *kept = (GOptionEntry){0};
}

const char *job_options_shell(const JobOptions *options)
{
    return options->settings->shell;
}

static bool blame(const char *flag, GError **error)
{
    g_prefix_error(error, "--%s: ", flag);
    return false;
}

static bool apply_settings(JobOptions *options, Batch *batch, GError **error)
{
    Settings *settings = options->settings = settings_load(error);
    if (!settings)
        return false;
    /* What the config leaves to others is meant for this machine, and a node has its own GPUs. */
    if (batch_is_on_slurm(batch)) {
        settings->max_jobs = 0;
        settings->leave_cpus = 0;
        settings->leave_mem = NAN;
        g_hash_table_replace(settings->resources, g_strdup(RESOURCE_GPU),
                             GINT_TO_POINTER(SETTINGS_MAX_RESOURCE));
    }
    for (size_t i = 0; i < SETTING_FLAGS; i++)
        if (options->setting[i] &&
            !settings_set(settings, setting_keys[i], options->setting[i], error))
            return blame(setting_keys[i], error);
    batch->risk = settings->risk;
    batch->margin = settings->margin;
    batch->max_jobs = settings->max_jobs;
    batch->leave_cpus = settings->leave_cpus;
    batch->leave_mem = settings->leave_mem;
    return true;
}

static bool parse_units(const char *text, double *count, GError **error)
{
    if (strchr(text, '.'))
        return (units_parse_cores(text, count, NULL) && *count >= LEAST_SHARE && *count <= 1) ||
               error_set(error, ERROR_USAGE,
                         "'%s' is neither a whole number nor a share of one unit, "
                         "from 0.01 to 1",
                         text);
    int64_t whole = 0;
    bool is_sound = units_parse_count(text, 0, SETTINGS_MAX_RESOURCE, &whole, error);
    *count = (double)whole;
    return is_sound;
}

static bool add_resource(const Settings *settings, const char *text, GPtrArray *words,
                         GError **error)
{
    g_auto(GStrv) parts = g_strsplit_set(*text ? text : "=", "=:", 2);
    g_autofree char *name = settings_normal_name(parts[0]);
    int existing = GPOINTER_TO_INT(g_hash_table_lookup(settings->resources, name));
    double count = 1;
    if (parts[1] && !parse_units(parts[1], &count, error))
        return false;
    g_autofree char *config = settings_path();
    if (count > 0 && !existing)
        return error_set(error, ERROR_USAGE,
                         "there is no '%s'; put a line like `%s = 2` below [resources] in %s", name,
                         name, config);
    if (count > existing)
        return error_set(error, ERROR_USAGE, "%s has only %d %s", config, existing, name);
    g_autofree char *prefix = g_strconcat(name, "=", NULL);
    for (guint i = 0; i < words->len; i++)
        if (g_str_has_prefix(words->pdata[i], prefix))
            return error_set(error, ERROR_USAGE, "%s is named twice", name);
    char number[G_ASCII_DTOSTR_BUF_SIZE];
    g_ascii_formatd(number, sizeof number, "%g", count);
    if (count > 0)
        g_ptr_array_add(words, g_strdup_printf("%s%s/%d", prefix, number, existing));
    return true;
}

static bool apply_resources(const JobOptions *options, Batch *batch, GError **error)
{
    g_autoptr(GPtrArray) words = g_ptr_array_new_with_free_func(g_free);
    for (char **list = options->resources; list && *list; list++) {
        g_auto(GStrv) each = g_strsplit(**list ? *list : " ", ",", -1);
        for (char **text = each; *text; text++)
            if (!add_resource(options->settings, *text, words, error))
                return blame("resource", error);
    }
    g_ptr_array_add(words, NULL);
    batch->resources = (char **)g_ptr_array_steal(words, NULL);
    return true;
}

static bool is_positive(double value, GError **error)
{
    return value > 0 || error_set(error, ERROR_USAGE, "it must be above 0");
}

static bool apply_needs(const JobOptions *o, Batch *batch, GError **error)
{
    if (o->cpus &&
        !(units_parse_cores(o->cpus, &batch->cpus, error) && is_positive(batch->cpus, error)))
        return blame("cpus", error);
    if (o->memory && !units_parse_size(o->memory, &batch->memory, error))
        return blame("mem", error);
    if (o->limit &&
        !(units_parse_duration(o->limit, &batch->limit, error) && is_positive(batch->limit, error)))
        return blame("limit", error);
    if (o->retries && !units_parse_count(o->retries, 0, MOST_RETRIES, &batch->retries, error))
        return blame("retries", error);
    if (o->priority &&
        !units_parse_count(o->priority, -MOST_PRIORITY, MOST_PRIORITY, &batch->priority, error))
        return blame("priority", error);
    if (o->name && strlen(o->name) > MOST_NAME_BYTES)
        return error_set(error, ERROR_USAGE, "--name takes at most %d bytes", MOST_NAME_BYTES);
    batch->name = g_strdup(o->name);
    batch->background = o->background;
    return true;
}

/* As in GNU parallel: N, N% of the cores, so many more or fewer than the cores, or 0 for all. */
static bool parse_jobs(const char *text, int64_t *jobs, GError **error)
{
    bool is_share = g_str_has_suffix(text, "%");
    int sign = *text == '+' ? 1 : -(*text == '-');
    g_autofree char *digits = g_strndup(text + !!sign, strlen(text) - !!sign - is_share);
    int64_t count, cores = caller_cpus();
    if ((sign && is_share) || !g_ascii_isdigit(*digits) ||
        !units_parse_count(digits, 0, INT32_MAX, &count, NULL))
        return error_set(error, ERROR_USAGE, "'%s' is not a number of jobs, such as 8, 50%% or +2",
                         text);
    *jobs = is_share ? MAX(cores * count / 100, 1)
            : sign   ? MAX(cores + sign * count, 1)
            : count  ? count
                     : MOST_EXACT_JOBS;
    return *jobs <= MOST_EXACT_JOBS ||
           error_set(error, ERROR_USAGE, "at most %d jobs run at once", MOST_EXACT_JOBS);
}

static bool apply_pace(const JobOptions *o, Batch *batch, GError **error)
{
    if (o->jobs && o->setting[MAX_JOBS])
        return error_set(error, ERROR_USAGE,
                         "give either -j for an exact number, or --max-jobs for a ceiling");
    if (o->jobs && batch_is_on_slurm(batch) && strpbrk(o->jobs, "%+-"))
        return error_set(error, ERROR_USAGE,
                         "on Slurm, -j takes a plain number of jobs for each node");
    if (o->jobs && !parse_jobs(o->jobs, &batch->max_jobs, error))
        return blame("jobs", error);
    batch->is_exact = o->jobs != NULL;
    batch->group = g_strdup(o->group);
    return options_value("delay", o->delay, units_parse_duration, &batch->delay, error) &&
           (!o->group || options_check_group(o->group, error));
}

bool job_options_edit(JobOptions *options, Edit *edit, GError **error)
{
    g_autoptr(Batch) batch = batch_new();
    if (!apply_settings(options, batch, error) || !apply_needs(options, batch, error) ||
        !apply_resources(options, batch, error))
        return false;
    *edit = (Edit){options->priority ? (double)batch->priority : NAN,
                   batch->limit,
                   batch->cpus,
                   batch->memory,
                   options->resources ? g_steal_pointer(&batch->resources) : NULL,
                   false};
    return true;
}

bool job_options_apply(JobOptions *options, Batch *batch, GError **error)
{
    /* The time comes first, so that the store's index of tokens grows at its end. */
    batch->token = g_strdup_printf("%" G_GINT64_MODIFIER "x-%x-%x", g_get_real_time(),
                                   (unsigned)getpid(), g_random_int());
    return apply_settings(options, batch, error) && apply_needs(options, batch, error) &&
           apply_resources(options, batch, error) && apply_pace(options, batch, error) &&
           caller_describe(batch, error);
}

Message *job_options_request(const Batch *batch, Request request)
{
    request.environment = environ;
    Message *message = client_request("add", &request);
    message_add(message, batch_fields, batch);
    return message;
}

void job_options_add_job(Message *request, const char *directory, Job job)
{
    /* Files are looked at here, so that a slow file system holds up only its own user. */
    job.signature =
        signature_of_command((const char *const *)job.argv, directory, caller_file_size);
    message_add(request, job_order_fields, &job);
}
