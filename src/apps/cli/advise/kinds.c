/* Advice for every kind of job in a log, and for the steps of a workflow. */

#include <math.h>
#include <sys/stat.h>

#include "apps/cli/advise/answer.h"
#include "apps/cli/advise/subjects.h"
#include "base/units.h"
#include "io/formats/csv_out.h"
#include "io/formats/draft.h"
#include "io/formats/snakemake.h"
#include "io/formats/text.h"
#include "io/formats/workflow_config.h"
#include "io/host/clock.h"
#include "io/report/json.h"
#include "io/report/terminal.h"

#define KINDS_SHOWN 40
#define KINDS_ON_A_PAGE 1000

typedef struct {
    int64_t workflow;
    const char *name;
    const char *source; /* what has its steps' use */
    bool (*takes_name)(const char *name);
    void (*write)(FILE *file, const StepRequest *steps, size_t count, double risk);
} Manager;

static const Manager nextflow = {WORKFLOW_NEXTFLOW, "Nextflow", "the trace from -with-trace",
                                 nextflow_takes_name, nextflow_config_write};
static const Manager snakemake = {WORKFLOW_SNAKEMAKE, "Snakemake", "its benchmark files",
                                  snakemake_takes_name, snakemake_profile_write};

/* The jobs of the named user, and of the manager. A plain table may hold any manager's steps. */
static JobLog *select_jobs(const Question *question, const JobLog *log, const Manager *manager,
                           GError **error)
{
    bool is_plain = question->logs->len > 0;
    for (guint i = 0; i < log->jobs->len; i++)
        is_plain &= job_log_at(log, i)->workflow == WORKFLOW_NONE;
    const char *user = question->source == FROM_SACCT ? NULL : question->job.user;
    g_autoptr(JobLog) selected = job_log_new();
    for (guint i = 0; i < log->jobs->len; i++) {
        LoggedJob job = *job_log_at(log, i);
        if ((user && !g_str_equal(user, job.user)) ||
            (manager && !is_plain && job.workflow != manager->workflow))
            continue;
        /* A configuration has one entry for each exact name, whoever ran it. */
        job.user = manager ? "" : job.user;
        job.workflow = manager ? manager->workflow : job.workflow;
        if (manager == &snakemake && !job.may_count_cache && job.memory > 0)
            job.memory = fmax(job.memory, fmin(job.memory + SNAKEMAKE_BYTES, job.memory_request));
        job_log_add(selected, &job);
    }
    if (selected->jobs->len)
        return g_steal_pointer(&selected);
    if (manager)
        error_set(error, ERROR_USAGE, "none of the jobs is known to be %s's; name %s",
                  manager->name, manager->source);
    else if (question->source == FROM_SACCT)
        error_set(error, ERROR_USAGE, "sacct shows no job that ended in the last %s; see --since",
                  units_duration(question->since).text);
    else
        error_set(error, ERROR_USAGE, "there is no ended job%s%s to learn from",
                  user ? " of user " : "", user ? user : "");
    return NULL;
}

static void write_config(FILE *file, const Manager *manager, const GArray *kinds, double risk)
{
    g_autofree StepRequest *steps = g_new(StepRequest, kinds->len);
    for (guint i = 0; i < kinds->len; i++) {
        const Recommendation *kind = &g_array_index(kinds, Recommendation, i);
        steps[i] = (StepRequest){kind->name,
                                 sizing_change(&kind->memory),
                                 sizing_change(&kind->limit),
                                 kind->cpus.saved > 0 ? kind->cpus.value : NAN,
                                 kind->memory.request,
                                 kind->limit.request};
        if (!manager->takes_name(kind->name))
            terminal_say("left out '%.80s', which cannot be a name in %s's configuration",
                         kind->name, manager->name);
    }
    manager->write(file, steps, kinds->len, risk);
}

static void print_csv(const GArray *kinds)
{
    for (const Field *field = recommendation_fields; field->name; field++)
        printf("%s%c", field->name, field[1].name ? ',' : '\n');
    for (guint i = 0; i < kinds->len; i++) {
        for (const Field *field = recommendation_fields; field->name; field++) {
            const void *member =
                (const char *)&g_array_index(kinds, Recommendation, i) + field->offset;
            if (field->type == FIELD_BYTES) {
                fputs(field == recommendation_fields ? "" : ",", stdout);
                csv_out_text(stdout, *(char *const *)member);
            } else {
                csv_out_exact(stdout, field->type == FIELD_REAL ? *(const double *)member
                                      : field->type == FIELD_FLAG
                                          ? *(const bool *)member
                                          : (double)*(const int64_t *)member);
            }
        }
        putchar('\n');
    }
}

static char *describe(double saved, const char *what)
{
    if (!isfinite(saved) || saved == 0)
        return NULL;
    g_autofree char *saving = answer_describe_saving(saved);
    return g_strdup_printf("%s %s", saving, what);
}

static char *finding_of(const GArray *kinds, const Savings *savings, double risk)
{
    size_t kept = 0;
    bool may_count_cache = false;
    for (guint i = 0; i < kinds->len; i++) {
        const Recommendation *kind = &g_array_index(kinds, Recommendation, i);
        kept += kind->memory.is_kept && kind->limit.is_kept && kind->cpus.is_kept;
        may_count_cache |= kind->may_count_cache && !kind->memory.is_kept;
    }
    if (kept == kinds->len)
        return g_strdup("There is too little history of each kind of job, so keep the requests.");
    g_autofree char *memory = describe(savings->memory, "memory"),
                    *limit = describe(savings->limit, "time"),
                    *cpus = describe(savings->cpus, "CPU");
    g_autofree char *all = answer_join(memory, limit, cpus);
    GString *text = g_string_new("");
    if (*all)
        g_string_printf(text, "With this advice, jobs like these would ask for %s. ", all);
    g_string_append_printf(text,
                           "A job's risk of running out of memory is about %s, and so is that of "
                           "running out of time.",
                           units_share(risk).text);
    if (kept)
        g_string_append_printf(text,
                               " For %s of %s kinds there is too little history, so keep "
                               "their requests.",
                               units_count((double)kept).text, units_count(kinds->len).text);
    if (may_count_cache)
        g_string_append(text, " " ANSWER_CACHE_NOTE);
    return g_string_free(text, false);
}

typedef struct {
    const char *name, *user;
    double jobs, memory_request, memory, limit_request, limit, cpus_request, cpus;
} Row;

static Report *report_of(const GArray *kinds, const char *finding, size_t most_shown)
{
    static const Column columns[] = {
        COLUMN(Row, name, "NAME", TEXT),          COLUMN(Row, user, "USER", TEXT),
        COLUMN(Row, jobs, "JOBS", COUNT),         COLUMN(Row, memory_request, "MEMORY", BYTES),
        COLUMN(Row, memory, "NEW MEMORY", BYTES), COLUMN(Row, limit_request, "TIME", SECONDS),
        COLUMN(Row, limit, "NEW TIME", SECONDS),  COLUMN(Row, cpus_request, "CPUS", COUNT),
        COLUMN(Row, cpus, "NEW CPUS", COUNT),     {0},
    };
    Report *report = report_new();
    report_finding(report, "%s", finding);
    if (kinds->len > most_shown)
        report_finding(report, "These are the %zu of %s kinds that save most; --csv has all.",
                       most_shown, units_count(kinds->len).text);
    report_table(report, "kinds", columns, 0);
    for (guint i = 0; i < MIN(kinds->len, most_shown); i++) {
        const Recommendation *kind = &g_array_index(kinds, Recommendation, i);
        /* Nextflow's names differ at their ends, and a table cuts them there. */
        const char *colon = strrchr(kind->name, ':');
        g_autofree char *name = colon && strlen(kind->name) > 24 ? g_strconcat("...", colon, NULL)
                                                                 : g_strdup(kind->name);
        report_row(report, &(Row){name, kind->user, (double)kind->jobs, kind->memory.request,
                                  sizing_change(&kind->memory), kind->limit.request,
                                  sizing_change(&kind->limit), kind->cpus.request,
                                  sizing_change(&kind->cpus)});
    }
    return report;
}

static void write_page(FILE *file, const Question *question, const GArray *kinds,
                       const char *finding)
{
    g_autoptr(Report) report = report_of(kinds, finding, KINDS_ON_A_PAGE);
    report_note(report, NOTE_TERM, "NAME",
                "A kind of job: those of one user whose names differ only in their numbers.");
    report_note(report, NOTE_TERM, "MEMORY",
                "What its latest job asked for, as are TIME and CPUS.");
    report_note(report, NOTE_TERM, "NEW MEMORY",
                "What to ask for, as are NEW TIME and NEW CPUS. A dash means too little history.");
    report_note(report, NOTE_SETTING, "Risk", "%s", units_share(question->risk).text);
    report_write_page(
        report,
        &(Origin){"brim advise: what to ask for",
                  "Each kind of job is sized from what its earlier jobs used, so that "
                  "it runs out of memory or time only at the stated risk.",
                  question->typed, clock_unix()},
        file);
}

static void print_kinds(const Question *question, const GArray *kinds, const Savings *savings,
                        const char *finding)
{
    if (question->as_csv) {
        print_csv(kinds);
    } else if (question->as_json) {
        json_print(json_pack(
            "{so so so so so so}", "finding", json_of_text(finding), "risk",
            json_of_real(question->risk), "memory_saved", json_of_real(savings->memory),
            "limit_saved", json_of_real(savings->limit), "cpus_saved", json_of_real(savings->cpus),
            "kinds",
            json_of_rows(recommendation_fields, kinds->data, kinds->len, sizeof(Recommendation))));
    } else {
        g_autoptr(Report) report = report_of(kinds, finding, KINDS_SHOWN);
        report_print(report, false);
    }
}

/* A profile or a config that the user wrote may hold much else, which would be lost. */
static bool check_replaceable(const char *path, GError **error)
{
    if (draft_descriptor(path) >= 0 || !g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return true;
    g_autoptr(GString) text = text_read(path, WORKFLOW_CONFIG_MOST_BYTES, error);
    return text && (!text->len || workflow_config_is_ours(text->str) ||
                    error_set(error, ERROR_USAGE,
                              "%s was not written by brim advise, and would be overwritten", path));
}

static char *config_path(const Question *question)
{
    if (!question->snakemake)
        return g_strdup(question->nextflow);
    return draft_descriptor(question->snakemake) >= 0
               ? g_strdup(question->snakemake)
               : g_build_filename(question->snakemake, "config.yaml", NULL);
}

bool advise_kinds(Question *question, GError **error)
{
    const Manager *manager = question->nextflow    ? &nextflow
                             : question->snakemake ? &snakemake
                                                   : NULL;
    g_autofree char *path = config_path(question);
    char *const *inputs = (char *const *)question->logs->pdata;
    if (path && question->html && draft_is_same(path, question->html))
        return error_set(error, ERROR_USAGE, "the configuration and --html need a file each");
    if ((path && (!draft_spares(path, inputs, error) || !check_replaceable(path, error))) ||
        (question->html && !draft_check(question->html, inputs, error)))
        return false;
    g_autoptr(JobLog) all = question_read_jobs(question, NULL, error);
    input_tell_skips(&question->input.reading, NULL);
    g_autoptr(JobLog) log = all ? select_jobs(question, all, manager, error) : NULL;
    if (!log)
        return false;
    g_clear_pointer(&all, job_log_destroy);
    Savings savings;
    g_autoptr(GArray) kinds = recommend_kinds(log, question->risk, &savings);
    g_autofree char *finding = finding_of(kinds, &savings, question->risk);

    if (question->snakemake && draft_descriptor(question->snakemake) < 0 &&
        g_mkdir_with_parents(question->snakemake, 0777))
        return error_system(error, "cannot make the folder %s", question->snakemake);
    g_autoptr(Draft) config = manager ? draft_open(path, error) : NULL;
    g_autoptr(Draft) page = question->html && !*error ? draft_open(question->html, error) : NULL;
    if (*error)
        return false;
    if (config)
        write_config(draft_file(config), manager, kinds, question->risk);
    if (page)
        write_page(draft_file(page), question, kinds, finding);
    if ((config && !draft_finish(config, error)) || (page && !draft_finish(page, error)))
        return false;
    if (!(config && draft_is_stdout(config)) && !(page && draft_is_stdout(page)))
        print_kinds(question, kinds, &savings, finding);
    return true;
}
