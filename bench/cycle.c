/* The advisor on made-up output of Slurm's commands, whose own time is not counted.
 * Usage: bench-cycle MUNGE-SOCKET MUNGED-PID */

#include <stdio.h>
#include <sys/resource.h>

#include "drivers/slurm/agent_endpoint.h"
#include "io/host/clock.h"
#include "io/net/signed.h"

#define NODES 10000
#define JOBS_A_NODE 20
#define RUNNING (NODES * JOBS_A_NODE)
#define PENDING 100000
#define HISTORY 100000
#define ENDS_A_CYCLE 1000
#define USERS 1000
#define KINDS 4
#define AGENT_INTERVAL 30

static const char config[] = "SLURM_VERSION = 24.11.5\nSchedulerType = "
                             "sched/backfill\nSchedulerParameters = time_min_as_soft_limit\n"
                             "AccountingStorageType = accounting_storage/slurmdbd\nSelectType = "
                             "select/cons_tres\nSelectTypeParameters = CR_CORE_MEMORY\n"
                             "JobAcctGatherType = jobacct_gather/linux\nJobSubmitPlugins = lua\n";
static const char partitions[] =
    "PartitionName=main OverSubscribe=FORCE:1 PriorityTier=1 Default=YES\n"
    "PartitionName=over OverSubscribe=FORCE:1 PriorityTier=9\n";

typedef struct {
    double began;
    double seconds; /* spent on making things up */
    int ended;
    int commands;
} World;

/* Takes over text, in which | stands for the mark. */
static void add_marked(GString *out, const char *mark, char *text)
{
    for (const char *at = text; *at; at++)
        *at == '|' ? g_string_append(out, mark) : g_string_append_c(out, *at);
    g_free(text);
}

static void print_jobs(GString *out, const char *mark, double began)
{
    for (int id = 1; id <= RUNNING + PENDING; id++) {
        g_autofree char *node =
            id <= RUNNING ? g_strdup_printf("n%d", (id - 1) / JOBS_A_NODE) : g_strdup("");
        add_marked(
            out, mark,
            g_strdup_printf("%d|%d|N/"
                            "A|%s|%d|user%d|main|%s|1|4|cpu=4,mem=4G,node=1,billing=4|1-00:00:00|0:"
                            "00|%s|%d|%.0f|%.0f|OK|"
                            "N/A|N/A|N/A|N/A||(null)|(null)|(null)|N/A|N/"
                            "A|(null)|simulation-%c|a|normal|(null)||\n",
                            id, id, *node ? "RUNNING" : "PENDING", id % USERS, id % USERS, node,
                            *node ? "None" : "Priority", id % 9973 * 7919 % 100000 + 1, began - 900,
                            began - 600, 'a' + id / USERS % KINDS));
    }
}

static void print_ended(GString *out, const char *mark, World *world)
{
    add_marked(out, mark,
               g_strdup("JobIDRaw|User|Partition|State|ExitCode|Submit|Start|End|ElapsedRaw|"
                        "TimelimitRaw|NCPUS|NNodes|ReqMem|MaxRSS|NTasks|TRESUsageInTot|TotalCPU|"
                        "JobName|ReqCPUS|Comment|\n"));
    for (int count = world->ended ? ENDS_A_CYCLE : HISTORY; count > 0; count--) {
        int id = 1000000 + world->ended++, minutes = 20 + id % USERS / 10 + id % 7;
        double start = world->began - 20000 + world->ended / 100.0;
        add_marked(
            out, mark,
            g_strdup_printf("%d|user%d|main|COMPLETED|0:0|%.0f|%.0f|%.0f|%d|1440|4|1|4G||||%d:"
                            "00|simulation-%c|4||\n",
                            id, id % USERS, start, start, start + 60 * minutes, 60 * minutes,
                            minutes / 2, 'a' + id / USERS % KINDS));
    }
}

static GString *pretend(const char *const *argv, void *data, GError **error)
{
    if (g_str_equal(*argv, "sbatch")) {
        error_set(error, ERROR_FAILED, "Only brim moves jobs into the partition over.");
        return NULL;
    }
    World *world = data;
    double began = clock_steady();
    g_autofree char *line = g_strjoinv(" ", (char **)argv);
    const char *given = strchr(line, '\x1f');
    g_autofree char *mark = given ? g_strndup(given, strcspn(given, ", ")) : NULL;
    GString *out = g_string_new(strstr(line, "show config")      ? config
                                : strstr(line, "show partition") ? partitions
                                                                 : "");
    if (g_str_equal(*argv, "squeue"))
        print_jobs(out, mark, world->began);
    else if (g_str_equal(*argv, "sacct"))
        print_ended(out, mark, world);
    for (int row = 0; g_str_equal(*argv, "sinfo") && row < 2 * NODES; row++)
        add_marked(out, mark,
                   g_strdup_printf("n%d|127.0.0.1|%s|allocated|80/0/0/80|512000|81920|1|2:40:1|\n",
                                   row / 2, row % 2 ? "over" : "main"));
    world->commands += strstr(line, " update ") != NULL;
    world->seconds += clock_steady() - began;
    return out;
}

static void say(const char *text)
{
    fprintf(stderr, "%s\n", text);
}

static void cycle(Advisor *advisor, World *world, const char *label)
{
    g_autoptr(GError) error = NULL;
    double began = clock_steady();
    world->seconds = world->commands = 0;
    if (!advisor_cycle(advisor, clock_unix(), &error))
        g_error("%s", error->message);
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("| %s | %.2f | %d | %ld |\n", label, clock_steady() - began - world->seconds,
           world->commands, usage.ru_maxrss / 1024);
}

static double thread_cpu_time(void)
{
    struct rusage usage;
    getrusage(RUSAGE_THREAD, &usage);
    return (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
           (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6;
}

/* Returns the CPU time of the listener, and of munged, which here also signs. */
static double post_samples(const AgentEndpoint *endpoint, const char *socket, int munged)
{
    double before = clock_cpu_of(0) - thread_cpu_time() + clock_cpu_of(munged);
    for (int node = 0; node < NODES; node++) {
        g_autoptr(GArray) uses = g_array_new(false, false, sizeof(JobUse));
        for (int job = 1; job <= JOBS_A_NODE; job++)
            g_array_append_vals(uses, &(JobUse){node * JOBS_A_NODE + job, 0.5 + job % 5 / 10.0}, 1);
        g_autofree char *name = g_strdup_printf("n%d", node),
                        *text = endpoint_samples_text(name, AGENT_INTERVAL, uses);
        g_autoptr(GError) error = NULL;
        g_free(signed_post(&(SignedRoute){endpoint_address(endpoint), NULL, socket},
                           ENDPOINT_SAMPLES_PATH, text, &error));
        g_assert_no_error(error);
    }
    return clock_cpu_of(0) - thread_cpu_time() + clock_cpu_of(munged) - before;
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    World world = {.began = clock_unix()};
    g_autoptr(GError) error = NULL;
    g_autoptr(Home) home = home_open(&error);
    AdvisorSetup setup = {
        {pretend, &world}, true,      true, false, false, "main", "over", .risk = 0.01,
        .history = 3600,   .say = say};
    g_autoptr(Advisor) advisor = home ? advisor_open(home, &setup, &error) : NULL;
    g_autoptr(AgentEndpoint) endpoint =
        advisor ? endpoint_open(advisor, "0", argv[1], &error) : NULL;
    g_assert_no_error(error);
    puts("| Cycle | Seconds | Commands | Peak MiB |\n|---|---|---|---|");
    cycle(advisor, &world, "The first, which learns 100,000 jobs");
    cycle(advisor, &world, "With no samples");
    double cpu_time = post_samples(endpoint, argv[1], (int)strtol(argv[2], NULL, 10));
    cycle(advisor, &world, "With a new sample of every job");
    cycle(advisor, &world, "The next");
    printf("\nOne post from each of %d agents takes %.1f s of CPU time: %.0f%% of a core at one in "
           "%d s.\n",
           NODES, cpu_time, 100 * cpu_time / AGENT_INTERVAL, AGENT_INTERVAL);
    return 0;
}
