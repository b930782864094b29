#include <math.h>

#include "apps/cli/client.h"
#include "apps/cli/commands.h"
#include "apps/cli/options.h"
#include "apps/cli/queue/job_names.h"
#include "base/units.h"
#include "base/view.h"
#include "io/host/clock.h"
#include "io/report/json.h"
#include "io/report/table.h"
#include "io/report/terminal.h"

#define MOST_COMMAND_CHARACTERS 500

static char *time_cell(double known, double predicted, bool has_ended, double now)
{
    if (!isnan(known))
        return terminal_time(known, now);
    if (isnan(predicted))
        return g_strdup(has_ended ? "-" : "?");
    g_autofree char *time = terminal_time(predicted, now);
    return g_strconcat("~", time, NULL);
}

static void add_row(Table *table, const JobView *job, double now)
{
    bool has_ended = !isnan(job->ended);
    g_autofree char *id = g_strdup_printf("%" G_GINT64_FORMAT, job->id);
    g_autofree char *state = job->exit > 0 && g_str_equal(job->state, "failed")
                                 ? g_strdup_printf("failed (%.0f)", job->exit)
                                 : g_strdup(job->state);
    g_autofree char *start = time_cell(job->started, job->predicted_start, has_ended, now);
    g_autofree char *end = time_cell(job->ended, job->predicted_end, has_ended, now);
    g_autofree char *named = job->name ? g_strdup_printf("[%s] %s", job->name, job->command) : NULL;
    g_autofree char *command = terminal_safe(named ? named : job->command, MOST_COMMAND_CHARACTERS);
    table_add(table,
              (const char *[]){id, state, start, end,
                               isnan(job->seconds) ? "-" : units_duration(job->seconds).text,
                               isnan(job->cores) ? "-" : units_cores(job->cores).text, command});
}

typedef struct {
    Client *client;
    Table *table;       /* NULL for JSON */
    GHashTable *folded; /* the batches that have their row; NULL to list each job */
    double now;
    size_t count;
    size_t unprinted; /* rows */
} Listing;

static void append_count(GString *text, int64_t count, const char *what)
{
    if (count)
        g_string_append_printf(text, "%s%s %s", text->len ? ", " : "",
                               units_count((double)count).text, what);
}

static void add_batch_row(const Listing *listing, const BatchView *batch, const JobView *job)
{
    bool has_ended = !batch->queued && !batch->running;
    int64_t failed = batch->failed + batch->lost;
    const char *state = batch->running > batch->paused_jobs                   ? "running"
                        : batch->running || g_str_equal(job->state, "paused") ? "paused"
                        : batch->queued                                       ? "queued"
                        : failed                                              ? "failed"
                        : batch->cancelled                                    ? "cancelled"
                                                                              : "done";
    g_autoptr(GString) counts = g_string_new("");
    g_string_printf(counts, "%s/%s done", units_count((double)batch->done).text,
                    units_count((double)batch->jobs).text);
    append_count(counts, batch->running, "running");
    append_count(counts, failed, "failed");
    append_count(counts, batch->cancelled, "cancelled");
    g_string_append_printf(counts, job->name ? ": [%s] " : ": %s", job->name ? job->name : "");
    g_string_append_printf(counts, "%s%s", job->command, batch->jobs > 1 ? " ..." : "");
    g_autofree char *id = g_strdup_printf("b%" G_GINT64_FORMAT, batch->id);
    g_autofree char *start =
        time_cell(batch->started, job->predicted_start, has_ended, listing->now);
    g_autofree char *end = time_cell(batch->ended, batch->predicted_end, has_ended, listing->now);
    g_autofree char *text = terminal_safe(counts->str, MOST_COMMAND_CHARACTERS);
    double seconds = (has_ended ? batch->ended : listing->now) - batch->started;
    table_add(listing->table,
              (const char *[]){id, state, start, end,
                               isnan(seconds) ? "-" : units_duration(seconds).text,
                               batch->running ? units_cores(batch->cores).text : "-", text});
}

/* Returns the id up to which the listing has nothing more to show. */
static int64_t add_job(Listing *listing, const JobView *job, GError **error)
{
    if (!listing->table)
        json_print_item(json_of_fields(job_view_fields, job), listing->count);
    listing->count++;
    if (!listing->folded || !job->in_array) {
        if (listing->table)
            add_row(listing->table, job, listing->now);
        listing->unprinted++;
        return job->id;
    }
    if (!g_hash_table_add(listing->folded, GSIZE_TO_POINTER(job->batch)))
        return job->id;
    g_autoptr(Message) reply = client_ask(
        listing->client, client_request("batch", &(Request){.number = job->batch}), error);
    BatchView batch;
    if (!reply || !message_take(reply, batch_view_fields, &batch))
        return job->id;
    add_batch_row(listing, &batch, job);
    listing->unprinted++;
    return batch.last_job - batch.first_job + 1 == batch.jobs ? batch.last_job : job->id;
}

static void print_rows(Listing *listing)
{
    if (listing->table && listing->unprinted)
        table_print(listing->table);
    listing->unprinted = 0;
}

/* Lists one page, and returns the id to go on after, or 0 at the end. */
static int64_t list_page(Listing *listing, const Request *request, GError **error)
{
    g_autoptr(Message) page = client_ask(listing->client, client_request("list", request), error);
    int64_t after = 0;
    for (g_auto(JobView) job = {0}; page && !*error && message_take(page, job_view_fields, &job);) {
        int64_t shown = add_job(listing, &job, error);
        after = MAX(after, shown);
    }
    /* A page may fold into one row, which is too little to choose the widths by. */
    if (listing->unprinted >= PAGE_JOBS / 2)
        print_rows(listing);
    return fflush(stdout) || *error ? 0 : after;
}

static void list_named(Listing *listing, char **ids, GError **error)
{
    for (size_t done = 0, count = g_strv_length(ids); done < count && !*error && !ferror(stdout);
         done += PAGE_JOBS) {
        char *some[PAGE_JOBS + 1] = {0};
        memcpy(some, ids + done, MIN(count - done, PAGE_JOBS) * sizeof *ids);
        list_page(listing, &(Request){.ids = some}, error);
    }
}

int command_ls(char **argv, GError **error)
{
    gboolean all = false, as_json = false;
    g_auto(JobFilter) filter = {0};
    const GOptionEntry entries[] = {OPTION_FLAG("all", 'a', &all, "list ended jobs too"),
                                    JOB_FILTER_OPTIONS(&filter),
                                    OPTION_JSON(&as_json),
                                    {0}};
    const Usage usage = {
        "ls [OPTION...] [BATCH...]",
        "List the jobs that have not ended. A time after ~ is a prediction, and ?\n"
        "means that brim has seen no like job to go by. A submitted batch is one line,\n"
        "and its id, such as b2, lists all of its jobs.",
        {entries},
        false};
    g_auto(GStrv) words = options_parse(&usage, argv, error);
    if (!words)
        return 0;
    bool is_named = *words || job_filter_is_set(&filter);
    Selection scope = {.states = all || *words ? STATES_ALL : STATES_UNFINISHED};
    g_auto(GStrv) ids = job_names_resolve(words, &filter, scope, error);
    g_autoptr(Client) client = ids ? client_new(error) : NULL;
    if (!client)
        return 0;
    const char *const headings[] = {">ID",   "STATE",  "START",   "END",
                                    ">TIME", ">CORES", "COMMAND", NULL};
    g_autoptr(Table) table = as_json ? NULL : table_new(headings);
    g_autoptr(GHashTable) folded = as_json || is_named ? NULL : g_hash_table_new(NULL, NULL);
    Listing listing = {client, table, folded, clock_unix(), 0, 0};
    list_named(&listing, ids, error);
    for (Request request = {.all = all};
         !is_named && (request.number = list_page(&listing, &request, error));)
        continue;
    print_rows(&listing);
    if (*error)
        return 1;
    if (as_json)
        json_print_end(listing.count);
    else if (!listing.count && is_named)
        terminal_say("no job matches%s",
                     all || *words || filter.state ? "" : "; --all looks at ended ones too");
    else if (!listing.count)
        terminal_say("%s", all ? "there are no jobs"
                               : "no job is waiting or running; `brim ls --all` lists ended ones");
    return 0;
}
