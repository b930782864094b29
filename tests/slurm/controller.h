#pragma once

/* A made-up cluster for the advisor: node n1, and job 7, which waits at first. */

#include "check.h"

#include "drivers/slurm/advisor.h"
#include "drivers/slurm/state.h"
#include "io/host/clock.h"

typedef struct {
    const char *option;
    const char *partition;
    const char *required;
    const char *time_min;
    const char *limit;
    const char *reason;
    int weight;
    int like_jobs; /* that have ended */
    double their_start;
    const JobLog *log; /* more jobs, shown as they stand at now; may be NULL */
    double now;
    bool obeys;
    bool has_started;
    int updates;
    const char *more_rows; /* of squeue; may be NULL */
    bool is_full;          /* n1 */
    bool lacks_guard;
    int reservations; /* that it was told to create */
} Controller;

static inline Controller controller(void)
{
    return (Controller){
        "time_min_as_soft_limit", "main",       "", "0:00", "30:00", "Resources", 50, 0,
        floor(clock_unix()) + 60, .obeys = true};
}

static inline void controller_show(const Controller *slurm, const char *line, GString *out)
{
    if (strstr(line, "show config"))
        g_string_printf(out,
                        "SLURM_VERSION = 24.11.5\nSchedulerType = sched/backfill\n"
                        "SchedulerParameters = %s\nAccountingStorageType = slurmdbd\n"
                        "SelectType = select/cons_tres\nSelectTypeParameters = CR_CORE_MEMORY\n"
                        "JobAcctGatherType = linux\nJobSubmitPlugins = lua\n",
                        slurm->option);
    if (strstr(line, "show partition"))
        g_string_assign(out, "PartitionName=main Default=YES OverSubscribe=FORCE:1 PriorityTier=1\n"
                             "PartitionName=over OverSubscribe=FORCE:1 PriorityTier=9\n");
    for (int over = 0; over < 2 && g_str_has_prefix(line, "sinfo"); over++)
        g_string_append_printf(
            out, "n1|n1.invalid|%s|%s|4000|0|%d|1:1:1|\n", over ? "over" : "main",
            slurm->is_full ? "allocated|1/0/0/1" : "idle|0/1/0/1", slurm->weight);
    if (g_str_has_prefix(line, "squeue"))
        g_string_printf(out,
                        "7|7|N/A|%s|0|root|%s||1|1|cpu=1|%s|%s|%s|1|1|N/A|OK|N/A|N/A|N/A|N/A|"
                        "%s|(null)|(null)|(null)|N/A|N/A||x|a|normal|||\n%s",
                        slurm->has_started ? "RUNNING" : "PENDING", slurm->partition, slurm->limit,
                        slurm->time_min, slurm->reason, slurm->required,
                        slurm->more_rows ? slurm->more_rows : "");
    if (!g_str_has_prefix(line, "sacct"))
        return;
    g_string_assign(out, "JobIDRaw|User|Partition|State|ExitCode|Submit|Start|End|ElapsedRaw|"
                         "TimelimitRaw|NCPUS|NNodes|ReqMem|MaxRSS|NTasks|TRESUsageInTot|TotalCPU|"
                         "JobName|ReqCPUS|Comment|\n");
    for (int id = 1; id <= slurm->like_jobs; id++)
        g_string_append_printf(
            out, "%d|root|main|COMPLETED|0:0|%.0f|%.0f|%.0f|10|%s|1|1|1M||||0:01|x|1||\n", id,
            slurm->their_start, slurm->their_start, slurm->their_start + 10,
            g_str_equal(slurm->limit, "UNLIMITED") ? "UNLIMITED" : "30");
}

static inline void controller_show_log(const Controller *slurm, const char *line, GString *out)
{
    for (guint i = 0; slurm->log && i < slurm->log->jobs->len; i++) {
        const LoggedJob *job = job_log_at(slurm->log, i);
        bool has_ended = logged_end(job) <= slurm->now;
        if (has_ended && g_str_has_prefix(line, "sacct"))
            g_string_append_printf(
                out, "%s|%s|main|COMPLETED|0:0|%.0f|%.0f|%.0f|%.0f|30|1|1|||||0:01|%s|1||\n",
                job->id, job->user, job->submit, job->start, logged_end(job), job->run, job->name);
        if (!has_ended && job->submit <= slurm->now && g_str_has_prefix(line, "squeue"))
            g_string_append_printf(
                out,
                "%s|%s|N/A|%s|0|%s|main||1|1|cpu=1|30:00|0:00|None|1|%.0f|%.0f|OK|N/A|N/A|N/A|N/A|"
                "|(null)|(null)|(null)|N/A|N/A||%s|a|normal|||\n",
                job->id, job->id, job->start <= slurm->now ? "RUNNING" : "PENDING", job->user,
                job->submit, job->start, job->name);
    }
}

static inline GString *controller_answer(const char *const *argv, void *data, GError **error)
{
    Controller *slurm = data;
    if (g_str_equal(*argv, "sbatch") && !slurm->lacks_guard) {
        error_set(error, ERROR_FAILED, "Only brim moves jobs into the partition over.");
        return NULL;
    }
    g_autofree char *line = g_strjoinv(" ", (char **)argv);
    GString *out = g_string_new("");
    controller_show(slurm, line, out);
    controller_show_log(slurm, line, out);
    const char *start = strchr(line, '\x1f');
    g_autofree char *mark = start ? g_strndup(start, strcspn(start, ", ")) : g_strdup("|");
    g_string_replace(out, "|", mark, 0);
    slurm->updates += strstr(line, " update ") != NULL;
    slurm->reservations += strstr(line, " create reservation ") != NULL;
    if (!slurm->obeys)
        return out;
    if (strstr(line, "JobId=7 TimeMin=") && !slurm->has_started)
        slurm->time_min = strstr(line, "TimeMin=0") ? "0:00" : "1:00";
    if (strstr(line, "NodeName=n1 Weight=1"))
        slurm->weight = 1;
    if (strstr(line, "JobId=7 ReqNodeList= Partition=main")) {
        slurm->partition = "main";
        slurm->required = "";
    }
    return out;
}

static inline Home *scratch_home(void)
{
    g_autofree char *path = scratch_file("home", NULL);
    g_setenv("BRIM_HOME", path, true);
    return home_open(NULL);
}

static inline void say(const char *text)
{
    g_test_message("%s", text);
}

static inline Advisor *advisor_for(Home *home, Controller *slurm, AdvisorSetup setup)
{
    setup.control = (Control){setup.control.run ? setup.control.run : controller_answer, slurm};
    setup.over = "over";
    setup.risk = 0.02;
    setup.say = say;
    return advisor_open(home, &setup, NULL);
}

/* Each is a second after the last, and the first after the like jobs have ended. */
static inline void run_cycles(Advisor *advisor, int count)
{
    while (count--)
        g_assert_true(advisor_cycle(
            advisor, advisor->state ? advisor->state->time + 1 : clock_unix() + 100, NULL));
}
