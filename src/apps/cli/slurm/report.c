#include "io/report/report.h"
#include "apps/cli/change_table.h"
#include "apps/cli/commands.h"
#include "apps/cli/options.h"
#include "base/units.h"
#include "drivers/learn/stores.h"
#include "io/store/journal.h"

typedef struct {
    const char *kind;
    double advised;
    double made;
    double open;
    double failed;
} Count;

static const Column count_columns[] = {
    COLUMN(Count, kind, "CHANGE", TEXT),       COLUMN(Count, advised, "ONLY ADVISED", COUNT),
    COLUMN(Count, made, "MADE", COUNT),        COLUMN(Count, open, "IN FORCE", COUNT),
    COLUMN(Count, failed, "NOT TAKEN", COUNT), {0}};

static void add_scores(Report *report, const Scoreboard *scores)
{
    double accuracy = scores->accuracy / scores->jobs,
           of_limits = scores->limit_accuracy / scores->limited_jobs;
    if (scores->jobs > 0)
        report_finding(report,
                       "On %s jobs so far, run times were predicted with an accuracy of %.2f.",
                       units_count(scores->jobs).text, accuracy);
    else
        report_finding(report, "No job has ended yet that brim made a prediction for.");
    if (scores->limited_jobs > 0)
        report_finding(report, "The users' limits have %.2f.", of_limits);
    report_number(report, "since", "Since", AS_DATE, scores->since);
    report_number(report, "last_cycle", "Last cycle", AS_DATE, scores->cycled);
    report_number(report, "jobs", NULL, AS_COUNT, scores->jobs);
    report_number(report, "accuracy", NULL, AS_SCORE, accuracy);
    report_number(report, "limit_accuracy", NULL, AS_SCORE, of_limits);
    report_number(report, "in_range", "In range", AS_SHARE, scores->in_range / scores->jobs);
    report_number(report, "shared_steps", NULL, AS_COUNT, scores->shared_steps);
    report_number(report, "overload", "Overload", AS_SHARE,
                  scores->overloaded_steps / scores->shared_steps);
}

static void add_changes(Report *report, Store *store, int64_t most)
{
    int64_t counts[CHANGE_KINDS][CHANGE_STATES];
    store_count_changes(store, counts);
    report_table(report, "counts", count_columns, 0);
    for (size_t kind = 0; kind < CHANGE_KINDS; kind++) {
        const int64_t *of = counts[kind];
        int64_t open = of[CHANGE_INTENDED] + of[CHANGE_APPLIED] + of[CHANGE_UNDOING];
        report_row(report, &(Count){change_kind_names[kind], (double)of[CHANGE_ADVISED],
                                    (double)(open + of[CHANGE_UNDONE] + of[CHANGE_ENDED] +
                                             of[CHANGE_SUPERSEDED]),
                                    (double)open, (double)of[CHANGE_FAILED]});
    }
    g_autoptr(GArray) changes = store_latest_changes(store, most);
    change_table_add(report, changes, change_kind_names);
}

int command_slurm_report(char **argv, GError **error)
{
    gboolean as_json = false;
    g_autofree char *last = NULL;
    const GOptionEntry entries[] = {
        OPTION_VALUE("last", &last, "N", "entries of the journal to show (20)"),
        OPTION_JSON(&as_json),
        {0}};
    const Usage usage = {
        "slurm report [OPTION...]",
        "Show what `brim slurm serve` has changed or would have, each with its reason, and\n"
        "how well it has predicted run times.",
        {entries},
        false};
    bool is_parsed = options_parse_none(&usage, argv, error);
    int64_t most = 20;
    g_autoptr(Home) home = is_parsed && (!last || units_parse_count(last, 0, 1000000, &most, error))
                               ? home_open(error)
                               : NULL;
    g_autoptr(Store) store =
        home ? stores_open(home, STORE_SLURM, STORE_READER, STORES_PATIENCE, error) : NULL;
    if (!store)
        return home && !*error &&
               error_set(
                   error, ERROR_FAILED,
                   "`brim slurm serve` has not run in %s; BRIM_HOME must be the same as for that",
                   home_path(home));
    g_autoptr(Report) report = report_new();
    Scoreboard scores = store_scoreboard(store);
    add_scores(report, &scores);
    add_changes(report, store, most);
    if (store_check(store, error))
        report_print(report, as_json);
    return 0;
}
