#include "apps/cli/run/on_slurm.h"

#include <math.h>
#include <unistd.h>

#include "apps/cli/options.h"
#include "base/request.h"
#include "base/units.h"
#include "drivers/nodes/partition.h"
#include "drivers/nodes/srun_words.h"
#include "io/formats/node_kinds.h"
#include "io/formats/settings.h"
#include "io/formats/srun_options.h"
#include "io/host/clock.h"
#include "io/host/command.h"
#include "io/report/terminal.h"

/* Without --max-nodes. A judgement: below what sites let one user run. */
#define DEFAULT_NODES 10
/* Seconds between questions to a busy controller, which double from the first to the second. */
#define SHORTEST_PAUSE 2
#define LONGEST_PAUSE 60

void slurm_options_init(SlurmOptions *o)
{
    *o = (SlurmOptions){
        .entries = {
            OPTION_VALUE("on", &o->place, "PLACE", "slurm runs the jobs on a cluster (here)"),
            OPTION_VALUE("max-nodes", &o->max_nodes, "N", "on Slurm: most nodes to hold (10)"),
            OPTION_VALUE("partition", &o->partition, "NAME", "on Slurm: as for srun"),
            OPTION_VALUE("account", &o->account, "NAME", "on Slurm: as for srun"),
            OPTION_VALUE("qos", &o->qos, "NAME", "on Slurm: as for srun"),
            OPTION_VALUE("time", &o->time, "TIME", "on Slurm: of each allocation, such as 2h"),
            OPTION_LIST("slurm", &o->others, "OPTIONS", "on Slurm: further options of srun"),
            OPTION_VALUE("cluster", &o->cluster, "FILE", "on Slurm: the nodes' speeds and watts"),
            OPTION_VALUE("energy-weight", &o->energy_weight, "W",
                         "0 for the least time, 1 for the least energy (0.5)"),
        }};
}

void slurm_options_clear(SlurmOptions *options)
{
    for (const GOptionEntry *entry = options->entries; entry->long_name; entry++)
        if (entry->arg == G_OPTION_ARG_FILENAME)
            g_free(*(char **)entry->arg_data);
    g_strfreev(options->others);
}

static bool check_unused(const SlurmOptions *options, GError **error)
{
    for (const GOptionEntry *entry = options->entries + 1; entry->long_name; entry++)
        if (*(void *const *)entry->arg_data)
            return error_set(error, ERROR_USAGE, "--%s is for a run with --on slurm",
                             entry->long_name);
    return true;
}

static char **gather_words(const SlurmOptions *o, GError **error)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    /* A time with a unit is in brim's spelling, and any other in Slurm's. */
    double seconds;
    g_autofree char *minutes =
        o->time && strpbrk(o->time, "smhd") && units_parse_duration(o->time, &seconds, NULL)
            ? g_strdup_printf("%.0f", fmax(ceil(seconds / 60), 1))
            : NULL;
    const char *const own[][2] = {{"--partition=", o->partition},
                                  {"--account=", o->account},
                                  {"--qos=", o->qos},
                                  {"--time=", minutes ? minutes : o->time}};
    for (size_t i = 0; i < G_N_ELEMENTS(own); i++) {
        g_autofree char *word = g_strconcat(own[i][0], own[i][1], NULL);
        if (own[i][1])
            g_strv_builder_add(words, word);
    }
    for (char **text = o->others; text && *text; text++) {
        g_auto(GStrv) parts = NULL;
        if (!g_shell_parse_argv(*text, NULL, &parts, NULL)) {
            error_set(error, ERROR_USAGE,
                      "--slurm takes options of srun, as in: --slurm '-C avx2 --mem=8G'");
            return NULL;
        }
        g_strv_builder_addv(words, (const char **)parts);
    }
    return g_strv_builder_end(words);
}

bool slurm_options_apply(const SlurmOptions *options, Batch *batch, GError **error)
{
    int place = options->place ? options_choice("on", options->place,
                                                (const char *const[]){"here", "slurm"}, 2, error)
                               : 0;
    if (place <= 0)
        return !place && check_unused(options, error);
    SlurmTarget *target = &batch->slurm;
    g_autoptr(Settings) settings = settings_load(error);
    g_auto(GStrv) words = settings ? gather_words(options, error) : NULL;
    target->options = words ? srun_options_normalise(words, error) : NULL;
    if (!target->options || !options_value("energy-weight", options->energy_weight,
                                           units_parse_share, &settings->energy_weight, error))
        return false;
    target->energy_weight = settings->energy_weight;
    target->cluster_file =
        options->cluster ? g_canonicalize_filename(options->cluster, NULL) : NULL;
    target->max_nodes = DEFAULT_NODES;
    if (!options->max_nodes ||
        units_parse_count(options->max_nodes, 1, ALLOCATIONS_MOST, &target->max_nodes, error))
        return true;
    g_prefix_error(error, "--max-nodes: ");
    return false;
}

/* True if the failure says that the controller is busy, once it is time to ask again. */
static bool wait_out(GError **error, unsigned *pause)
{
    if (!*error || !partition_is_busy((*error)->message))
        return false;
    if (!*pause)
        terminal_say("waiting for Slurm's controller: %s", (*error)->message);
    *pause = CLAMP(2 * *pause, SHORTEST_PAUSE, LONGEST_PAUSE);
    g_clear_error(error);
    sleep(*pause);
    return true;
}

static bool locate_inside(const SlurmOptions *options, int64_t job, SlurmTarget *target,
                          GError **error)
{
    const char *list = g_getenv("SLURM_JOB_NODELIST"), *cpus = g_getenv("SLURM_JOB_CPUS_PER_NODE");
    target->nodes = list && cpus ? node_kinds_of_allocation(list, cpus) : NULL;
    if (!target->nodes)
        return error_set(error, ERROR_USAGE,
                         "SLURM_JOB_ID is set, but not the nodes and CPUs of that job; unset it to "
                         "ask for new allocations");
    if (*target->options)
        terminal_say("inside an allocation brim asks for nothing, so %s has no effect",
                     *target->options);
    JobTerms terms;
    for (unsigned pause = 0; !partition_job_terms(job, &terms, error);)
        if (!wait_out(error, &pause))
            return false;
    int64_t count = MIN(g_strv_length(target->nodes), ALLOCATIONS_MOST);
    target->max_nodes = options->max_nodes ? MIN(target->max_nodes, count) : count;
    target->ends_at = clock_unix() + terms.left;
    double cores = g_ascii_strtod(cpus, NULL);
    target->most =
        (AllocationSize){cores, fmin(cores * terms.cpu_memory, INFINITY), terms.limit, INFINITY};
    target->has_cores = target->has_memory = target->has_time = target->has_gpus = true;
    return true;
}

static bool wants_gpus(const Batch *batch)
{
    for (char **word = batch->resources; word && *word; word++)
        if (g_str_has_prefix(*word, RESOURCE_GPU "="))
            return true;
    return false;
}

/* Nobody follows a detached batch, so Slurm is asked now whether it would refuse. */
static bool try_request(const Batch *batch, GError **error)
{
    AllocationState request = {.asked = {NAN, NAN, NAN, NAN}};
    g_auto(GStrv) first = srun_words(&batch->slurm, &request, batch->name);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_addv(builder, (const char **)first);
    g_strv_builder_add_many(builder, "--test-only", "true", NULL);
    g_auto(GStrv) words = g_strv_builder_end(builder);
    g_autoptr(GString) output =
        host_command((const char *const *)words, NULL, PARTITION_COMMAND_SECONDS, error);
    if (!output && partition_is_busy((*error)->message))
        g_clear_error(error);
    return !*error;
}

bool slurm_options_locate(const SlurmOptions *options, Batch *batch, GError **error)
{
    if (!batch_is_on_slurm(batch))
        return true;
    g_autofree char *srun = g_find_program_in_path("srun");
    if (!srun)
        return error_set(error, ERROR_USAGE,
                         "--on slurm needs Slurm's commands, and there is no srun on the PATH");
    SlurmTarget *target = &batch->slurm;
    int64_t job = g_getenv("SLURM_JOB_ID") ? request_id(g_getenv("SLURM_JOB_ID")) : 0;
    if (job && !batch->attached)
        terminal_say("the batch ends with this allocation; in a script, give `brim wait` last");
    if (job)
        return locate_inside(options, job, target, error);
    const char *named = srun_options_value(target->options, " --partition ");
    named = named ? named : g_getenv("SLURM_PARTITION");
    for (unsigned pause = 0; !partition_read(named, wants_gpus(batch), &target->most, error);)
        if (!wait_out(error, &pause))
            return false;
    srun_options_read(target->options, target);
    if (batch->cpus > target->most.cores)
        terminal_say("--cpus is more than the %.0f of a node; each such job will run alone",
                     target->most.cores);
    return batch->attached || try_request(batch, error);
}
