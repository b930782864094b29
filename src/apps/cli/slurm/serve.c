/* The commands that change Slurm. */

#include <stdio.h>
#include <sys/stat.h>

#include "apps/cli/cluster_options.h"
#include "apps/cli/commands.h"
#include "apps/cli/endings.h"
#include "apps/cli/predictor_options.h"
#include "apps/cli/slurm/options.h"
#include "base/units.h"
#include "drivers/slurm/agent_endpoint.h"
#include "io/formats/settings.h"
#include "io/host/clock.h"
#include "io/report/json.h"
#include "io/report/terminal.h"

/* After failed cycles the pause doubles, up to this many seconds. A judgement: a controller that is
 * back should soon be noticed. */
#define LONGEST_WAIT 60
/* The seconds that a cycle waits for sacct. A judgement: a sound slurmdbd answers sooner. */
#define SACCT_SECONDS 2

static void say(const char *text)
{
    terminal_say("%s", text);
}

static char *describe(const Undone *undone)
{
    GString *text = g_string_new("");
    g_string_printf(text, "undid %zu change%s", undone->undone, undone->undone == 1 ? "" : "s");
    if (undone->running)
        g_string_append_printf(text, "; %zu moved jobs run on where they are", undone->running);
    if (undone->time_mins)
        g_string_append_printf(text, "; Slurm keeps the TimeMin of %zu running job%s",
                               undone->time_mins, undone->time_mins == 1 ? "" : "s");
    return g_string_free(text, false);
}

static void serve(Advisor *advisor, double interval, double longest_wait, GError **error)
{
    double wait = interval;
    bool is_troubled = false;
    do {
        g_autoptr(GError) trouble = NULL;
        bool went_well = advisor_cycle(advisor, clock_unix(), &trouble);
        if (went_well == is_troubled)
            terminal_say("%s%s", went_well ? "it works again" : trouble->message,
                         went_well ? "" : "; waiting to try again");
        is_troubled = !went_well;
        wait = went_well ? advisor_pause(advisor, interval)
                         : MAX(interval, MIN(2 * wait, longest_wait));
    } while (endings_rest(wait));
    Undone undone;
    g_autofree char *text = advisor_undo(advisor, &undone, error) ? describe(&undone) : NULL;
    if (text)
        terminal_say("stopping: %s", text);
}

int command_slurm_serve(char **argv, GError **error)
{
    gboolean head_start = false, run_times = false, energy = false;
    g_autofree char *partitions = NULL, *over = NULL, *address = NULL, *munge = NULL, *risk = NULL,
                    *interval_text = NULL, *history = NULL, *users = NULL, *accounts = NULL,
                    *qos = NULL, *bound = NULL;
    g_auto(ClusterOptions) cluster;
    cluster_options_init(&cluster);
    const GOptionEntry entries[] = {
        OPTION_FLAG("head-start", 0, &head_start, "raise the priority of jobs that will be short"),
        OPTION_MAX_HEAD_START(&bound),
        OPTION_FLAG("run-times", 0, &run_times, "set TimeMin on waiting jobs, for backfilling"),
        OPTION_VALUE("overcommit", &partitions, "LIST",
                     "move waiting jobs of these partitions onto full nodes"),
        OPTION_FLAG("energy", 0, &energy, "keep node weights in order of cost, by --cluster"),
        OPTION_VALUE("users", &users, "LIST", "touch only the jobs of these users"),
        OPTION_VALUE("accounts", &accounts, "LIST", "or of these accounts"),
        OPTION_VALUE("qos", &qos, "LIST", "or with one of these QOS"),
        OPTION_VALUE("listen", &address, "ADDRESS",
                     "for agents and `brim slurm eta`, such as 0.0.0.0:" SLURM_PORT),
        OPTION_VALUE("risk", &risk, "R", "the chance of overload to accept (1%)"),
        OPTION_VALUE("interval", &interval_text, "TIME", "between cycles (15s)"),
        OPTION_VALUE("history", &history, "TIME", "the past to learn from first (30d)"),
        OPTION_OVER(&over),
        OPTION_MUNGE(&munge),
        {0}};
    const Usage usage = {
        "slurm serve [OPTION...]",
        "Learn from the cluster's jobs as they end. Without a switch it changes nothing, and\n"
        "records what it would have done for `brim slurm report`. Stopping it undoes all.",
        {entries, cluster.entries},
        false};
    bool is_parsed = options_parse_none(&usage, argv, error);
    g_autoptr(Settings) settings = is_parsed ? settings_load(error) : NULL;
    AdvisorSetup setup = {{0},
                          run_times,
                          partitions != NULL,
                          energy,
                          head_start,
                          partitions,
                          over ? over : SLURM_OVER,
                          .history = 30 * 86400,
                          .say = say,
                          .sacct_seconds = SACCT_SECONDS,
                          .users = users,
                          .accounts = accounts,
                          .qos = qos};
    double interval = 15;
    if (!settings || (risk && !settings_set(settings, "risk", risk, error)) ||
        !options_value("interval", interval_text, units_parse_duration, &interval, error) ||
        !predictor_choose_head_start(bound, &setup.most_head_start, error) ||
        !options_value("history", history, units_parse_duration, &setup.history, error))
        return 0;
    if (partitions && !address)
        return error_set(error, ERROR_USAGE,
                         "--overcommit needs the agents' samples, and so --listen");
    if (partitions && interval > ADVISOR_MOST_INTERVAL)
        return error_set(error, ERROR_USAGE, "--overcommit needs an --interval of %ds or less",
                         ADVISOR_MOST_INTERVAL);
    g_autoptr(GArray) nodes =
        energy || cluster.path ? cluster_options_read(&cluster, &setup.rules, error) : NULL;
    setup.cluster = nodes;
    setup.risk = settings->risk;
    umask(077);
    endings_hold();
    g_autoptr(Home) home = *error ? NULL : home_open(error);
    g_autoptr(Advisor) advisor = home ? advisor_open(home, &setup, error) : NULL;
    g_autoptr(AgentEndpoint) endpoint =
        advisor && address ? endpoint_open(advisor, address, munge, error) : NULL;
    if (*error)
        return 1;
    terminal_say("%s%s%s",
                 head_start || run_times || partitions || energy ? "advising and changing Slurm"
                                                                 : "only advising",
                 endpoint ? "; listening on " : "", endpoint ? endpoint_address(endpoint) : "");
    /* With overcommit, a longer pause would let a reservation lapse. */
    serve(advisor, CLAMP(interval, 0.1, 3600),
          partitions ? ADVISOR_MOST_INTERVAL / 2.0 : LONGEST_WAIT, error);
    return 0;
}

int command_slurm_undo(char **argv, GError **error)
{
    gboolean as_json = false;
    const GOptionEntry entries[] = {OPTION_JSON(&as_json), {0}};
    const Usage usage = {
        "slurm undo [OPTION...]",
        "Take back every change in the journal that Slurm still holds, as after a crash.\n"
        "What somebody else has changed since is left alone.",
        {entries},
        false};
    bool is_parsed = options_parse_none(&usage, argv, error);
    g_autoptr(Home) home = is_parsed ? home_open(error) : NULL;
    g_autoptr(Advisor) advisor =
        home ? advisor_open(home, &(AdvisorSetup){.history = -1, .say = say}, error) : NULL;
    Undone undone;
    if (!advisor || !advisor_undo(advisor, &undone, error))
        return 0;
    g_autofree char *text = describe(&undone);
    if (as_json)
        json_print(json_pack("{sI sI sI}", "undone", (json_int_t)undone.undone, "running",
                             (json_int_t)undone.running, "time_mins",
                             (json_int_t)undone.time_mins));
    else
        printf("By the journal in %s, brim %s.\n", home_path(home), text);
    return 0;
}
