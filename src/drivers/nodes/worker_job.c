#include "drivers/nodes/worker_job.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>

#include "io/host/clock.h"
#include "io/host/file.h"

/* Output goes in blocks of the first size, while less than the second waits for srun. Judgements:
 * the worker stays small, and the pipe full. */
#define BLOCK_BYTES 65536
#define MOST_BACKLOG (1 << 20)
/* When Slurm ends an allocation, it signals the jobs and the worker in no certain order. So an end
 * that may be its doing is told only after so many seconds. A judgement. */
#define DOUBT_SECONDS 1.0
/* A script whose child Slurm has killed may still end well, and SIGKILL comes with no warning. So
 * any other end waits for this share of the job's time, up to so many seconds. Judgements: longer
 * than Slurm takes to go through the processes, at a small cost. */
#define HOLD_SHARE 0.03
#define MOST_HOLD_SECONDS 0.25
/* As a shell gives the status of a command that a signal ended. */
#define EXIT_SIGNAL_BASE 128

WorkerJob *worker_job_start(const Home *home, const RemoteStart *remote, Start start)
{
    g_auto(GStrv) environment = g_strdupv((char **)start.environment);
    for (char **variable = remote->variables; variable && *variable; variable++) {
        g_auto(GStrv) parts = g_strsplit(*variable, "=", 2);
        if (parts[0] && parts[1])
            environment = g_environ_setenv(environment, parts[0], parts[1], true);
    }
    Batch batch = *start.batch;
    batch.limit = remote->limit;
    start.batch = &batch;
    start.argv = (const char *const *)remote->argv;
    start.environment = (const char *const *)environment;
    start.is_brief = remote->is_brief;
    start.gives_way = remote->gives_way;
    WorkerJob *job = g_new(WorkerJob, 1);
    *job = (WorkerJob){remote->allocation,
                       remote->job,
                       home,
                       .meter = meter_new(start.proc, -1, clock_steady()),
                       .limit = remote->limit,
                       .tell_at = INFINITY};
    job->supervised = supervised_prepare(home, job->id, NULL);
    if (!job->supervised || !supervised_start(job->supervised, &start, NULL)) {
        job->record.trouble_errno = errno;
        job->tell_at = 0;
    }
    return job;
}

void worker_job_destroy(WorkerJob *job)
{
    g_clear_handle_id(&job->watch, g_source_remove);
    supervised_destroy(job->supervised);
    meter_destroy(job->meter);
    for (JobFile file = FILE_OUTPUT; file <= FILE_RECORD; file++)
        home_remove_job_file(job->home, job->id, file);
    g_free(job);
}

static bool may_be_ended_by_slurm(const WorkerJob *job)
{
    int status = job->record.status;
    int signal = WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status) - EXIT_SIGNAL_BASE;
    return job->record.stage != RECORD_ENDED || job->record.trouble == TROUBLE_ENDED_BY_ORDER ||
           signal == SIGTERM || signal == SIGKILL;
}

bool worker_job_collect(WorkerJob *job, double warned_at)
{
    if (!supervised_collect(job->supervised, meter_threads(job->meter)))
        return false;
    job->record = *supervised_record(job->supervised);
    double now = clock_steady();
    if (job->was_told_to_end)
        job->tell_at = 0;
    else if (may_be_ended_by_slurm(job) || now < warned_at + DOUBT_SECONDS)
        job->tell_at = now + DOUBT_SECONDS;
    else
        job->tell_at = now + fmin(HOLD_SHARE * job->record.seconds, MOST_HOLD_SECONDS);
    return true;
}

bool worker_job_sample(WorkerJob *job, double wait_ratio, Sample *sample)
{
    if (isfinite(job->tell_at) || !supervised_is_running(job->supervised))
        return false;
    *sample = meter_sample(job->meter, supervised_pid(job->supervised), clock_steady(), wait_ratio);
    if (job->is_paused)
        *sample = (Sample){.memory = sample->memory, .tasks = sample->tasks};
    job->measured += sample->seconds;
    job->memory = sample->memory;
    return true;
}

void worker_job_order(WorkerJob *job, Order order)
{
    if (isfinite(job->tell_at))
        return;
    /* The next interval must not reach back into the pause. */
    if (job->is_paused && order != ORDER_PAUSE)
        worker_job_sample(job, 0, &(Sample){0});
    job->is_paused = order == ORDER_PAUSE;
    job->was_told_to_end |= order >= ORDER_END;
    supervised_order(job->supervised, order);
}

static bool send_file(WorkerJob *job, JobFile file, Channel *channel)
{
    auto_fd int fd = home_open_job_file(job->home, job->id, file, O_RDWR);
    while (channel_backlog(channel) < MOST_BACKLOG) {
        char block[BLOCK_BYTES];
        ssize_t length = pread(fd, block, sizeof block, job->sent[file]);
        if (length <= 0)
            return true;
        g_autoptr(Message) message = message_new("output");
        message_add(message, remote_note_fields, &(RemoteNote){job->allocation, job->id, file});
        remote_invert(block, block, (size_t)length);
        message_add_bytes(message, block, (size_t)length);
        channel_send(channel, message);
        job->sent[file] += length;
        /* A node's own disk is often small, or its memory. */
        if (job->sent[file] >= BLOCK_BYTES)
            fallocate(fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, job->sent[file]);
    }
    return false;
}

bool worker_job_send_output(WorkerJob *job, Channel *channel)
{
    return send_file(job, FILE_OUTPUT, channel) && send_file(job, FILE_ERRORS, channel);
}

void worker_job_send_end(const WorkerJob *job, Channel *channel, double wait_ratio)
{
    Sample last = meter_finish(job->meter, &job->record, job->measured, wait_ratio);
    g_autoptr(Message) message = message_new("end");
    message_add(message, remote_note_fields, &(RemoteNote){job->allocation, job->id, 0});
    message_add_bytes(message, &job->record, sizeof job->record);
    message_add_bytes(message, &last, sizeof last);
    channel_send(channel, message);
}
