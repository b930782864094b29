#include "apps/cli/run/output.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <signal.h>
#include <unistd.h>

#include "apps/cli/failure.h"
#include "apps/cli/run/live.h"
#include "apps/cli/run/pipe.h"
#include "apps/cli/run/relay.h"
#include "apps/cli/run/signals.h"
#include "io/host/file.h"
#include "io/report/terminal.h"

#define NOT_ENDED 0
#define SKIPPED (-1)

struct RunOutput {
    Client *client;
    OutputStyle style;
    RunPipe *pipe; /* NULL unless the target is one */
    RunLive *live; /* NULL unless the style is live */
    /* By job number from 0: NOT_ENDED, the id of a job that waits for its turn, or minus the id of
     * one that has had it. */
    GArray *ids;
    size_t turn;
    int64_t cursor;
    bool is_blocked[2]; /* for each stream, after a failed write */
    bool is_whole;
};

RunOutput *run_output_new(Client *client, OutputStyle style, GError **error)
{
    RunLive *live = style.is_live && !style.results ? run_live_new(error) : NULL;
    if (*error)
        return NULL;
    RunOutput *output = g_new(RunOutput, 1);
    *output = (RunOutput){client,
                          style,
                          run_pipe_new(client_home(client), style.target),
                          live,
                          g_array_new(false, true, sizeof(int64_t)),
                          .is_whole = true};
    return output;
}

void run_output_destroy(RunOutput *output)
{
    if (output) {
        run_pipe_close(output->pipe);
        run_live_destroy(output->live);
        g_array_unref(output->ids);
    }
    g_free(output);
}

static void tell_failure(RunOutput *output, JobFile file, int cause)
{
    output->is_blocked[file] = true;
    output->is_whole = false;
    if (cause == EPIPE)
        run_signals_raise(SIGPIPE);
    else if (cause != EINTR)
        terminal_say("cannot print the output: %s; it is kept, and --resume prints it",
                     g_strerror(cause));
}

/* Prints the file from where the job has been printed to, up to end. With is_last, that is all. */
static bool print_part(RunOutput *output, LiveJob *job, JobFile file, int fd, off_t end,
                       bool is_last)
{
    const OutputStyle *style = &output->style;
    g_autofree char *tag =
        style->tag ? job_list_text(style->list, style->tag, (size_t)job->number) : NULL;
    Relay relay = {fd, file == FILE_OUTPUT ? style->target : STDERR_FILENO, job->printed[file], end,
                   tag};
    int64_t written = 0;
    bool is_copied = relay_print(relay, output->client, &written);
    if (!is_copied)
        tell_failure(output, file, errno);
    if (file == FILE_OUTPUT && output->pipe)
        run_pipe_add(output->pipe, written, is_copied && is_last ? job->id : 0);
    job->printed[file] = end;
    return is_copied;
}

/* Returns true if the stream has been delivered in full. The caller removes the file of standard
 * error. */
static bool print_stream(RunOutput *output, LiveJob *job, JobFile file)
{
    const Home *home = client_home(output->client);
    auto_fd int fd = home_open_job_file(home, job->id, file, O_RDONLY);
    if (fd < 0) {
        bool is_absent = errno == ENOENT;
        if (!is_absent && !output->is_blocked[file])
            tell_failure(output, file, errno);
        return is_absent;
    }
    off_t size = lseek(fd, 0, SEEK_END);
    if (!size && file == FILE_OUTPUT)
        home_remove_job_file(home, job->id, file);
    if (!size || output->is_blocked[file])
        return !size;
    bool is_copied = print_part(output, job, file, fd, size, true);
    if (file == FILE_OUTPUT && is_copied && !output->pipe)
        home_remove_job_file(home, job->id, file);
    return is_copied;
}

static void print_new_lines(RunOutput *output, LiveJob *job, JobFile file)
{
    auto_fd int fd = home_open_job_file(client_home(output->client), job->id, file, O_RDONLY);
    off_t searched = job->searched[file], size = lseek(fd, 0, SEEK_END);
    if (size <= searched || output->is_blocked[file])
        return;
    off_t end = relay_find_line_end(fd, searched, size);
    job->searched[file] = size;
    if (end > searched)
        print_part(output, job, file, fd, end, false);
}

void run_output_follow(RunOutput *output, int64_t batch)
{
    GArray *jobs = output->live ? run_live_update(output->live, batch) : NULL;
    for (guint i = 0; jobs && i < jobs->len; i++) {
        LiveJob *job = &g_array_index(jobs, LiveJob, i);
        if (output->style.keep_order && (size_t)job->number != output->turn + 1)
            continue;
        print_new_lines(output, job, FILE_OUTPUT);
        print_new_lines(output, job, FILE_ERRORS);
    }
}

/* As print_stream, for both streams. */
static bool save_results(RunOutput *output, int64_t id, size_t number, const JobView *job)
{
    /* A job that never started must not replace the results of an earlier run. */
    if (job && isnan(job->started))
        return true;
    const Home *home = client_home(output->client);
    g_autoptr(GError) error = NULL;
    if (run_results_save(output->style.results, home, id, number, &error)) {
        home_remove_job_file(home, id, FILE_OUTPUT);
        return true;
    }
    terminal_say("job %zu: %s; its output is kept, and --resume saves it", number, error->message);
    return output->is_whole = false;
}

static void write_row(RunOutput *output, const JobView *job)
{
    bool by_signal = job->exit == 128 + job->signal;
    /* Whatever its exit status, a job that did not end well must not pass for done on resuming. */
    bool is_whole = g_str_equal(job->state, "done");
    JoblogRow row = {.number = job->number,
                     .host = job->node,
                     .started = job->started,
                     .seconds = fmax(job->seconds, 0),
                     .output_bytes = job->output_bytes,
                     .exit = is_whole || by_signal ? 0
                             : job->exit > 0       ? (int)job->exit
                                                   : -1,
                     .signal = (int)fmax(job->signal, 0),
                     .command = job->command};
    g_autoptr(GError) error = NULL;
    if (joblog_write(output->style.joblog, &row, &error))
        return;
    terminal_say("%s", error->message);
    output->style.joblog = NULL;
    output->is_whole = false;
}

static int64_t *slot_of(const RunOutput *output, size_t index)
{
    if (index >= output->ids->len)
        g_array_set_size(output->ids, (guint)index + 1);
    return &g_array_index(output->ids, int64_t, index);
}

/* A success whose output could not be delivered gets its row from the run that does deliver it. */
static void log_job(RunOutput *output, const JobView *job, bool is_delivered)
{
    if (job && output->style.joblog && !isnan(job->started) &&
        (is_delivered || !g_str_equal(job->state, "done")))
        write_row(output, job);
}

/* job is NULL if it has been logged already. */
static void print_job(RunOutput *output, size_t index, const JobView *job)
{
    int64_t *id = slot_of(output, index);
    if (*id <= 0)
        return;
    LiveJob rest = output->live ? run_live_finish(output->live, *id) : (LiveJob){.id = *id};
    rest.number = (int64_t)index + 1;
    bool has_output = output->style.results ? save_results(output, *id, index + 1, job)
                                            : print_stream(output, &rest, FILE_OUTPUT);
    bool has_errors = output->style.results ? has_output : print_stream(output, &rest, FILE_ERRORS);
    log_job(output, job, has_output && has_errors);
    if (has_errors)
        home_remove_job_file(client_home(output->client), *id, FILE_ERRORS);
    *id = -*id;
}

static void take_turns(RunOutput *output, size_t index, int64_t id, const JobView *job)
{
    *slot_of(output, index) = id;
    if (!output->style.keep_order || output->style.results || index == output->turn)
        print_job(output, index, job);
    else
        log_job(output, job, !output->is_blocked[FILE_OUTPUT]);
    for (; *slot_of(output, output->turn) != NOT_ENDED; output->turn++) {
        print_job(output, output->turn, NULL);
        output->cursor = MAX(output->cursor, -*slot_of(output, output->turn));
    }
}

/* The job's files were made before it started, and only this client removes them. */
static void check_files(RunOutput *output, const JobView *job)
{
    const Home *home = client_home(output->client);
    if (!job->output_bytes || home_has_job_file(home, job->id, FILE_OUTPUT))
        return;
    terminal_say("the output of job %" G_GINT64_FORMAT " has been removed from %s", job->number,
                 home_path(home));
    output->is_whole = false;
}

bool run_output_add(RunOutput *output, const JobView *job)
{
    size_t index = (size_t)job->number - 1;
    if (index >= JOB_LIST_MAX_JOBS || *slot_of(output, index) != NOT_ENDED)
        return false;
    check_files(output, job);
    take_turns(output, index, job->id, job);
    if (job->reason || !(g_str_equal(job->state, "done") || g_str_equal(job->state, "cancelled")))
        failure_tell(job, job->number);
    return true;
}

static bool fetch_earlier(RunOutput *output, int64_t number, int64_t id, JobView *job)
{
    g_autofree char *text = g_strdup_printf("%" G_GINT64_FORMAT, id);
    g_autoptr(GError) error = NULL;
    g_autoptr(Message) reply =
        client_ask_once("show", &(Request){.ids = (char *[]){text, NULL}}, &error);
    if (reply && message_take(reply, job_view_fields, job)) {
        job->number = number;
        return true;
    }
    terminal_say("cannot log job %" G_GINT64_FORMAT ": %s", number,
                 error ? error->message : "it is unknown");
    return output->is_whole = false;
}

void run_output_skip(RunOutput *output, int64_t number, Earlier earlier)
{
    g_auto(JobView) job = {0};
    bool logs = earlier.lacks_row && output->style.joblog &&
                fetch_earlier(output, number, earlier.owed, &job);
    take_turns(output, (size_t)number - 1, earlier.owed ? earlier.owed : SKIPPED,
               logs ? &job : NULL);
}

int64_t run_output_cursor(const RunOutput *output)
{
    /* SKIPPED is no id, and the job with the id 1 may have yet to end. */
    return output->cursor == -SKIPPED ? 0 : output->cursor;
}

bool run_output_finish(RunOutput *output)
{
    while (output->turn < output->ids->len)
        print_job(output, output->turn++, NULL);
    return output->is_whole;
}
