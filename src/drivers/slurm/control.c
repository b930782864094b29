#include "drivers/slurm/control.h"

#include <math.h>
#include <sys/mman.h>
#include <unistd.h>

#include "core/runtime/job_history.h"
#include "io/formats/accounting.h"
#include "io/host/command.h"
#include "io/host/file.h"

/* The time-out of a command. A judgement: well above Slurm's default MessageTimeout of 10 s. */
#define PATIENCE_SECONDS 120
/* After each change. A judgement: it lets the controller serve others in between. */
#define PAUSE_MICROSECONDS 20000
#define MARK_BYTES 8

static const char sacct_format[] =
    "--format=JobIDRaw,User,Partition,State,ExitCode,Submit,Start,End,ElapsedRaw,TimelimitRaw,"
    "NCPUS,NNodes,ReqMem,MaxRSS,NTasks,TRESUsageInTot,TotalCPU,JobName,ReqCPUS,Comment";

static GString *run(const Control *control, const char *const *argv, GError **error)
{
    if (control->run)
        return control->run(argv, control->data, error);
    /* An administrator's own defaults would filter or reshape the output. */
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_auto(GStrv) names = g_listenv();
    for (char **name = names; *name; name++)
        if (g_regex_match_simple("^(SQUEUE|SINFO|SACCT|SPRIO|SCONTROL|SBATCH)_", *name, G_REGEX_RAW,
                                 0))
            g_strv_builder_add(builder, *name);
    /* sacct ignores SLURM_CLUSTERS, so brim would learn from one cluster and change another. A
     * federation's other clusters are likewise left out. */
    g_strv_builder_add_many(builder, "SLURM_TIME_FORMAT=%s", "SLURM_CLUSTERS", "SQUEUE_LOCAL=1",
                            "SINFO_LOCAL=1", "SACCT_LOCAL=1", "SCONTROL_LOCAL=1", "SPRIO_LOCAL=1",
                            NULL);
    /* Without this, squeue cuts a long list of array tasks short. */
    g_strv_builder_add(builder, "SLURM_BITSTR_LEN=0");
    g_auto(GStrv) variables = g_strv_builder_end(builder);
    return host_command(argv, (const char *const *)variables, PATIENCE_SECONDS, error);
}

#define RUN(...) run(control, (const char *const[]){__VA_ARGS__, NULL}, error)

static char *random_mark(void)
{
    static const char letters[] = G_CSET_a_2_z G_CSET_A_2_Z;
    char *mark = g_strnfill(MARK_BYTES, '\x1f');
    for (size_t i = 1; i < MARK_BYTES; i++)
        mark[i] = letters[g_random_int_range(0, sizeof letters - 1)];
    return mark;
}

SlurmState *control_read_setup(const Control *control, double now, GError **error)
{
    g_autoptr(SlurmState) state = slurm_state_new(now);
    GString *text = RUN("scontrol", "show", "config");
    if (!text)
        return NULL;
    slurm_state_read_config(state, text);
    if (!(text = RUN("scontrol", "--all", "--oneliner", "show", "partition")))
        return NULL;
    slurm_state_read_records(state, state->partitions, text);
    return g_steal_pointer(&state);
}

SlurmState *control_read_state(const Control *control, double now, GError **error)
{
    g_autoptr(SlurmState) state = control_read_setup(control, now, error);
    GString *text = state ? RUN("scontrol", "--oneliner", "show", "reservation") : NULL;
    if (!text)
        return NULL;
    slurm_state_read_records(state, state->reservations, text);
    g_autofree char *mark = random_mark();
    g_autofree char *nodes = slurm_nodes_format(mark), *jobs = slurm_jobs_format(state, mark);
    if (!(text = RUN("sinfo", "--all", "--noheader", "--Node", nodes)) ||
        !slurm_state_read_nodes(state, text, mark, error) ||
        !(text = RUN("squeue", "--all", "--noheader", jobs)) ||
        !slurm_state_read_jobs(state, text, mark, error))
        return NULL;
    const char *exclusions = slurm_exclusions_format(state);
    if (exclusions && !(text = RUN("squeue", "--all", "--noheader", "--states=PD", exclusions)))
        return NULL;
    if (exclusions)
        slurm_state_read_exclusions(state, text);
    return g_steal_pointer(&state);
}

bool control_read_priorities(const Control *control, SlurmState *state, GError **error)
{
    if (!strstr(slurm_value(state->config, "PriorityType"), "multifactor"))
        return true;
    GString *text = RUN("sprio", "--noheader", SLURM_PRIORITIES_FORMAT);
    if (text)
        slurm_state_read_priorities(state, text);
    return text != NULL;
}

GString *control_read_associations(const Control *control, GError **error)
{
    return RUN("scontrol", "--oneliner", "show", "assoc_mgr", "flags=assoc");
}

bool control_test_submission(const Control *control, const char *partition, GError **error)
{
    g_autofree char *option = g_strconcat("--partition=", partition, NULL);
    g_autoptr(GString) output = RUN("sbatch", "--test-only", option, "--time=1", "--chdir=/",
                                    "--output=/dev/null", "--wrap=true");
    return output != NULL;
}

typedef struct {
    const Control *control;
    JobLog *log;
    double sample_seconds; /* 0 until it has been asked for */
} Accounting;

static void take(const JobSink *sink, const LoggedJob *job)
{
    job_log_add(((Accounting *)sink->target)->log, job);
}

/* JobAcctGatherFrequency is 30, or a list such as task=30,energy=60. With 0 there are no samples.
 */
static double sample_seconds(const JobSink *sink)
{
    Accounting *accounting = sink->target;
    if (accounting->sample_seconds > 0)
        return accounting->sample_seconds;
    g_autoptr(SlurmState) state = control_read_setup(accounting->control, 0, NULL);
    const char *text = state ? slurm_value(state->config, "JobAcctGatherFrequency") : "";
    const char *task = strcasestr(text, "task=");
    text = task ? task + strlen("task=") : text;
    double seconds = g_ascii_isdigit(*text) ? g_ascii_strtod(text, NULL) : JOB_SINK_SAMPLE_SECONDS;
    return accounting->sample_seconds = seconds > 0 ? seconds : INFINITY;
}

JobLog *control_read_accounting(const Control *control, const char *format,
                                const char *const *filters, Reading *reading, GError **error)
{
    g_autofree char *mark = random_mark();
    g_autofree char *delimiter = g_strconcat("--delimiter=", mark, NULL);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, "sacct", "--parsable", "--duplicates", "--noconvert", format,
                            delimiter, NULL);
    g_strv_builder_addv(builder, (const char **)filters);
    g_auto(GStrv) argv = g_strv_builder_end(builder);
    g_autoptr(GString) printed = run(control, (const char *const *)argv, error);
    if (!printed)
        return NULL;
    g_auto(GStrv) columns = g_strsplit(format, ",", -1);
    g_autoptr(GString) text = slurm_plain_table(printed->str, mark, g_strv_length(columns));
    g_autoptr(JobLog) log = job_log_new();
    const char *rows = strchr(text->str, '\n');
    if (!rows || !rows[1])
        return g_steal_pointer(&log);
    g_autoptr(Source) source = source_of_text("sacct", text->str, text->len);
    JobSink sink = {.reading = reading,
                    .take = take,
                    .sample_seconds = sample_seconds,
                    .target = &(Accounting){control, log, 0}};
    if (!accounting_read_source(&sink, source, error)) {
        g_prefix_error(error, "cannot read what sacct printed: ");
        return NULL;
    }
    job_history_sort(log);
    return g_steal_pointer(&log);
}

JobLog *control_read_ended(const Control *control, double from, double to, GError **error)
{
    g_autofree char *start = g_strdup_printf("--starttime=uts%.0f", from),
                    *end = g_strdup_printf("--endtime=uts%.0f", to);
    const char *const filters[] = {"--allusers", CONTROL_ENDED_STATES, start, end, NULL};
    g_auto(Reading) reading = {.skips_bad_rows = true};
    return control_read_accounting(control, sacct_format, filters, &reading, error);
}

bool control_change(const Control *control, const char *const *words, GError **error)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add(builder, "scontrol");
    g_strv_builder_addv(builder, (const char **)words);
    g_auto(GStrv) argv = g_strv_builder_end(builder);
    g_autoptr(GString) output = run(control, (const char *const *)argv, error);
    if (!control->run)
        g_usleep(PAUSE_MICROSECONDS);
    return output != NULL;
}
