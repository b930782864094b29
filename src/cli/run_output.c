#include "cli/run_output.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <signal.h>
#include <unistd.h>

#include "cli/copy.h"
#include "cli/failure.h"
#include "cli/run_signals.h"
#include "host/file.h"
#include "report/terminal.h"

#define NOT_ENDED 0
#define PASSED (-1)

struct RunOutput {
    Client *client;
    OutputStyle style;
    int64_t *ids; /* by job number from 0, for jobs that wait for their turn */
    size_t count;
    size_t turn;
    bool is_blocked[2]; /* for each stream, after a failed write */
    bool is_whole;
};

RunOutput *run_output_new(Client *client, const GPtrArray *commands, OutputStyle style)
{
    RunOutput *output = g_new(RunOutput, 1);
    *output =
        (RunOutput){client, style, g_new(int64_t, commands->len), commands->len, .is_whole = true};
    for (size_t i = 0; i < output->count; i++)
        output->ids[i] = commands->pdata[i] ? NOT_ENDED : PASSED;
    return output;
}

void run_output_destroy(RunOutput *output)
{
    if (output)
        g_free(output->ids);
    g_free(output);
}

static bool serve_signals(void *client)
{
    return run_signals_serve(client);
}

static void print_stream(RunOutput *output, int64_t id, JobFile file)
{
    const Home *home = client_home(output->client);
    auto_fd int fd = home_open_job_file(home, id, file, O_RDONLY);
    if (fd < 0 || output->is_blocked[file])
        return;
    int target = file == FILE_OUTPUT ? output->style.target : STDERR_FILENO;
    char last;
    if (pread(fd, &last, 1, lseek(fd, 0, SEEK_END) - 1) == 1) {
        terminal_make_way(target, last == '\n');
        lseek(fd, 0, SEEK_SET);
    }
    if (copy_rest(fd, target, serve_signals, output->client)) {
        home_remove_job_file(home, id, file);
        return;
    }
    output->is_blocked[file] = true;
    output->is_whole = false;
    if (errno == EPIPE)
        run_signals_raise(SIGPIPE);
    else
        terminal_say("cannot print the output: %s; from job id %" G_GINT64_FORMAT
                     " on, `brim log ID` has it",
                     g_strerror(errno), id);
}

static void print_job(RunOutput *output, size_t index)
{
    if (output->ids[index] > 0) {
        print_stream(output, output->ids[index], FILE_OUTPUT);
        print_stream(output, output->ids[index], FILE_ERRORS);
    }
    output->ids[index] = PASSED;
}

static void write_row(RunOutput *output, const JobView *job)
{
    bool by_signal = job->exit == 128 + job->signal;
    /* Whatever its exit status, a job that did not end well must not pass for done on resuming. */
    bool is_whole = g_str_equal(job->state, "done") && !job->reason;
    JoblogRow row = {.number = job->number,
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

bool run_output_add(RunOutput *output, const JobView *job)
{
    size_t index = (size_t)job->number - 1;
    if (index >= output->count || output->ids[index] != NOT_ENDED)
        return false;
    output->ids[index] = job->id;
    if (!output->style.keep_order)
        print_job(output, index);
    while (output->turn < output->count && output->ids[output->turn] != NOT_ENDED)
        print_job(output, output->turn++);
    if (output->style.joblog && !isnan(job->started))
        write_row(output, job);
    bool succeeded = g_str_equal(job->state, "done");
    if (job->reason || !(succeeded || g_str_equal(job->state, "cancelled")))
        failure_tell(job, job->number);
    output->is_whole &= !succeeded || !job->reason;
    return true;
}

bool run_output_finish(RunOutput *output)
{
    while (output->turn < output->count)
        print_job(output, output->turn++);
    return output->is_whole;
}
