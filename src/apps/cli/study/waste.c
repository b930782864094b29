#include <math.h>

#include "apps/cli/commands.h"
#include "apps/cli/study/rule_options.h"
#include "apps/cli/study/study.h"
#include "apps/cli/study/waste_report.h"
#include "base/units.h"
#include "drivers/learn/recorded.h"
#include "drivers/learn/stores.h"
#include "drivers/learn/timeline.h"
#include "drivers/replay/workload.h"
#include "drivers/slurm/recent_jobs.h"
#include "io/host/clock.h"
#include "io/store/logged.h"

/* The groups that people see unless they ask, and the most that JSON, a table or a page can have.
 */
#define USUAL_ROWS 20
#define MOST_ROWS 10000

typedef enum {
    FROM_IMPORTED,
    FROM_SACCT,
    FROM_QUEUE,
    FROM_UNSTATED,
} From;

typedef struct {
    Study study;
    RuleOptions rules;
    char *by;
    char *sort;
    char *top;
    char *from;
    char *since;
    char *user;
    gboolean is_everyone;
    gboolean as_csv;
    double seconds; /* of --since, or NAN */
    JobLog *log;
} Own;

static void own_clear(Own *own)
{
    study_clear(&own->study);
    rule_options_clear(&own->rules);
    char *const texts[] = {own->by, own->sort, own->top, own->from, own->since, own->user};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(texts[i]);
    job_log_destroy(own->log);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Own, own_clear)

static bool begin(Own *own, char **argv, GError **error)
{
    Study *study = &own->study;
    GOptionEntry risk = own->rules.entries[0];
    risk.description = "the chance that an advised request is too low (1%)";
    risk.arg_description = "R";
    const GOptionEntry entries[] = {
        OPTION_VALUE("by", &own->by, "WHAT", "user, account, partition or name"),
        OPTION_VALUE("sort", &own->sort, "WHAT",
                     "cpu, memory, gpu or time (the first three together)"),
        OPTION_VALUE("top", &own->top, "N", "how many rows to show (20)"),
        risk,
        OPTION_VALUE("user", &own->user, "NAME", "only this user's jobs"),
        OPTION_VALUE("since", &own->since, "T",
                     "only jobs that ended this recently (30d of sacct)"),
        OPTION_VALUE("from", &own->from, "SOURCE", "with no LOG: imported, sacct or queue"),
        OPTION_FLAG("all-users", 0, &own->is_everyone, "ask sacct for everyone's jobs"),
        OPTION_FLAG("csv", 0, &own->as_csv, "print every row as CSV"),
        {0},
    };
    const Usage usage = {
        "waste [OPTION...] [LOG...]",
        "Add up the cores, memory and GPUs that jobs held and did not use, the worst\n"
        "first, and say what to ask for instead. With no log, read the imported jobs,\n"
        "or else sacct, or else the jobs of this machine's queue. With --kube it is\n"
        "`brim kube waste`, for the pods of a Kubernetes cluster.",
        {entries},
        false};
    if (!study_begin(study, &usage, glossary_waste, argv, error) ||
        !rule_options_parse(&own->rules, NULL, error) ||
        !options_value("since", own->since, units_parse_duration, &own->seconds, error))
        return false;
    if (own->rules.risk_count > 1)
        return error_set(error, ERROR_USAGE, "waste takes a single --risk");
    if (own->from && *study->paths)
        return error_set(error, ERROR_USAGE, "give a log or --from, not both");
    if (own->user && own->is_everyone)
        return error_set(error, ERROR_USAGE, "give --user or --all-users, not both");
    if (own->as_csv && (study->as_json || (study->html && draft_is_same("-", study->html))))
        return error_set(error, ERROR_USAGE, "--csv needs standard output to itself");
    study->out = own->as_csv ? g_strdup("-") : NULL;
    return true;
}

/* The place of text among the names; count if there is no text, and -1 with error. */
static int choose(const char *flag, const char *text, const char *const *names, size_t count,
                  GError **error)
{
    return *error ? -1 : text ? options_choice(flag, text, names, count, error) : (int)count;
}

static bool parse_query(const Own *own, WasteQuery *query, From *from, GError **error)
{
    static const char *const sorts[] = {"cpu", "memory", "gpu", "time"};
    static const char *const sources[] = {"imported", "sacct", "queue"};
    int by = choose("by", own->by, waste_grouping_names, WASTE_GROUPINGS, error);
    int sort = choose("sort", own->sort, sorts, WASTE_RESOURCES, error);
    int source = choose("from", own->from, sources, FROM_UNSTATED, error);
    if (source < 0)
        return false;
    int64_t most = own->as_csv ? WORKLOAD_MOST_JOBS : MOST_ROWS;
    int64_t rows = own->as_csv || own->study.as_json ? most : USUAL_ROWS;
    if (own->top && !units_parse_count(own->top, 1, most, &rows, error)) {
        g_prefix_error(error, "--top: ");
        return false;
    }
    *query =
        (WasteQuery){(WasteGrouping)by, (WasteResource)sort, (size_t)rows, own->rules.risks[0]};
    *from = (From)source;
    return true;
}

static JobLog *read_stored(From from, GError **error)
{
    g_autoptr(Home) home = home_open(error);
    if (!home)
        return NULL;
    if (from == FROM_QUEUE)
        return recorded_jobs(home, error);
    g_autoptr(Store) store =
        stores_open(home, STORE_ACCOUNTING, STORE_READER, STORES_PATIENCE, error);
    if (!store)
        return *error ? NULL : job_log_new();
    g_autoptr(JobLog) log = store_latest_logged(store, WORKLOAD_MOST_JOBS);
    return store_check(store, error) ? g_steal_pointer(&log) : NULL;
}

static JobLog *read_sacct(Own *own, char **source, GError **error)
{
    RecentJobs which = {.user = own->user,
                        .is_everyone = own->is_everyone,
                        .seconds = isnan(own->seconds) ? RECENT_JOBS_SECONDS : own->seconds};
    *source = g_strdup_printf("sacct, for %s in the last %s",
                              which.is_everyone ? "all users"
                              : which.user      ? which.user
                                                : "you",
                              units_duration(which.seconds).text);
    /* sacct has done the choosing, and takes a user's number too. */
    g_clear_pointer(&own->user, g_free);
    own->seconds = NAN;
    return recent_jobs_read(&which, &own->study.input.reading, error);
}

static bool read_history(Own *own, From from, GError **error)
{
    if (from == FROM_UNSTATED || from == FROM_IMPORTED)
        own->log = read_stored(FROM_IMPORTED, error);
    if (from == FROM_UNSTATED && own->log)
        from = own->log->jobs->len           ? FROM_IMPORTED
               : recent_jobs_are_available() ? FROM_SACCT
                                             : FROM_QUEUE;
    if (*error)
        return false;
    g_autofree char *source = NULL;
    if (from != FROM_IMPORTED) {
        job_log_destroy(own->log);
        own->log = from == FROM_SACCT ? read_sacct(own, &source, error) : read_stored(from, error);
    }
    if (!own->log && from == FROM_SACCT && !own->from)
        g_prefix_error(error, "give a log, or --from queue for this machine's jobs, since ");
    if (!own->log)
        return false;
    if (!source)
        source = g_strdup(from == FROM_QUEUE ? "this machine's queue" : "the imported jobs");
    report_text(own->study.report, "source", "Source", source);
    timeline_sort(own->log);
    return own->log->jobs->len ||
           error_set(error, ERROR_FAILED, "found no ended job in %s; give a log%s", source,
                     from == FROM_SACCT ? ", a longer --since, or --all-users"
                                        : ", such as sacct's output");
}

static bool read_files(Own *own, GError **error)
{
    g_auto(Workload) workload = {0};
    if (!workload_read_all(&workload, own->study.paths, &own->study.input.reading, error)) {
        input_tell_skips(&own->study.input.reading, NULL);
        return false;
    }
    own->log = g_steal_pointer(&workload.log);
    return true;
}

static bool keep_chosen(Own *own, GError **error)
{
    LoggedJob *jobs = (LoggedJob *)own->log->jobs->data;
    double earliest = clock_unix() - own->seconds;
    guint kept = 0;
    for (guint i = 0; i < own->log->jobs->len; i++)
        if (!(logged_end(&jobs[i]) < earliest) &&
            (!own->user || g_str_equal(jobs[i].user, own->user)))
            jobs[kept++] = jobs[i];
    g_array_set_size(own->log->jobs, kept);
    return kept || error_set(error, ERROR_FAILED, "no job is left by %s",
                             !own->user   ? "--since"
                             : own->since ? "--user and --since"
                                          : "--user");
}

static bool has_several_users(const JobLog *log)
{
    for (guint i = 1; i < log->jobs->len; i++)
        if (!g_str_equal(job_log_at(log, i)->user, job_log_at(log, 0)->user))
            return true;
    return false;
}

int command_waste(char **argv, GError **error)
{
    g_auto(Own) own = {.study.is_summary = true, .seconds = NAN};
    Study *study = &own.study;
    rule_options_init(&own.rules);
    WasteQuery query;
    From from;
    if (!begin(&own, argv, error) || !parse_query(&own, &query, &from, error) ||
        !(*study->paths ? read_files(&own, error) : read_history(&own, from, error)) ||
        !keep_chosen(&own, error))
        return 0;
    if (!own.by)
        query.by = has_several_users(own.log) ? WASTE_BY_USER : WASTE_BY_NAME;
    g_autoptr(Waste) waste = waste_measure(own.log, &query);
    FILE *out = study_out(study, NULL, error);
    if (out)
        waste_report_write_csv(out, waste, query.by);
    size_t shown = MIN(own.top ? query.most_groups : USUAL_ROWS, MOST_ROWS);
    if (!own.as_csv || study->html)
        waste_report_fill(study->report, own.log, waste, &query, shown, study->as_json);
    study_finish(study, error);
    return 0;
}
