#include "drivers/queue/outcome.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/wait.h>

#include "base/selection.h"
#include "base/units.h"
#include "drivers/queue/backoff.h"
#include "drivers/queue/lanes.h"
#include "drivers/queue/ledger.h"
#include "drivers/queue/runs.h"
#include "io/host/clock.h"
#include "io/host/file.h"
#include "io/host/job_files.h"

/* As timeout(1) and the shells give them. */
#define EXIT_TIME_LIMIT 124
#define EXIT_CANNOT_RUN 126
#define EXIT_SIGNAL_BASE 128

bool outcome_has_run(const Record *record)
{
    return record->stage == RECORD_ENDED && record->trouble != TROUBLE_DIRECTORY &&
           record->trouble != TROUBLE_EXEC && record->trouble != TROUBLE_OUTPUT_FILE;
}

char *outcome_why_not_begun(const Record *record)
{
    int cause = record->trouble_errno;
    if (record->stage != RECORD_BLANK)
        return NULL;
    return g_strconcat("cannot start a process: ",
                       cause == EAGAIN ? "the limit of `ulimit -u` or pids.max is reached"
                       : cause         ? g_strerror(cause)
                                       : "its spawner or supervisor was killed",
                       NULL);
}

static bool was_killed(const Record *record)
{
    int status = record->status;
    return !record->trouble &&
           (WIFSIGNALED(status) ? WTERMSIG(status) == SIGKILL
                                : WEXITSTATUS(status) == EXIT_SIGNAL_BASE + SIGKILL);
}

RunOutcome outcome_of_run(const Record *record)
{
    if (was_killed(record))
        return RUN_KILLED;
    return record->status || record->trouble ? RUN_CUT : RUN_COMPLETE;
}

static char *reason_of(const Batch *batch, const Job *job, const Record *record)
{
    const char *cause = g_strerror(record->trouble_errno);
    switch (record->trouble) {
    case TROUBLE_DIRECTORY:
        return g_strdup_printf("cannot enter %s: %s", batch->directory, cause);
    case TROUBLE_OUTPUT_FILE:
        return g_strdup_printf("cannot write %s: %s", job->output, cause);
    case TROUBLE_EXEC:
        return g_strdup_printf("cannot run %s: %s", job->argv ? job->argv[0] : "it",
                               record->trouble_errno == ENOENT ? "no such program" : cause);
    case TROUBLE_TIME_LIMIT:
        return g_strdup_printf("it reached its time limit of %s",
                               units_duration(batch->limit).text);
    case TROUBLE_ENDED_BY_ORDER:
        return job->cancelling ? NULL : g_strdup("its supervisor was told to end it");
    case TROUBLE_OUTPUT:
        /* A supervisor of the first version knows only of a full disk, and gives no errno. */
        return g_strdup_printf("its output is cut short: %s",
                               record->trouble_errno ? cause : g_strerror(ENOSPC));
    default:
        break;
    }
    if (was_killed(record))
        return g_strdup("killed by SIGKILL, perhaps for want of memory");
    return job->signal ? g_strdup_printf("ended by signal %d (%s)", (int)job->signal,
                                         g_strsignal((int)job->signal))
                       : NULL;
}

static void take_result(const Batch *batch, Job *job, const Record *record)
{
    job->started = record->started;
    job->ended = record->ended;
    job->output_bytes = record->output_bytes;
    job->signal = WIFSIGNALED(record->status) ? WTERMSIG(record->status) : 0;
    job->exit = job->signal ? EXIT_SIGNAL_BASE + job->signal : WEXITSTATUS(record->status);
    if (record->trouble == TROUBLE_TIME_LIMIT)
        job->exit = EXIT_TIME_LIMIT;
    else if (!job->exit && !outcome_has_run(record))
        job->exit = EXIT_CANNOT_RUN;
    bool was_ended = record->trouble == TROUBLE_ENDED_BY_ORDER;
    if (was_ended && job->cancelling)
        job->state = JOB_CANCELLED;
    else
        job->state = job->exit || record->trouble ? JOB_FAILED : JOB_DONE;
    g_free(job->reason);
    job->reason = reason_of(batch, job, record);
}

/* The daemon has ended it, in place of a supervisor that was killed. */
static void take_time_limit(const Group *group, Job *job, const Record *record)
{
    g_autofree char *reason = reason_of(group->batch, job, record);
    ledger_end(group->queue, job, JOB_FAILED, reason);
    job->exit = EXIT_TIME_LIMIT;
}

static bool deserves_another_try(const Group *group, const Job *job, const Record *record)
{
    /* On this machine, a job that is lost may still be running. */
    bool has_failed = job->state == JOB_FAILED
                          ? outcome_has_run(record)
                          : job->state == JOB_LOST && batch_is_on_slurm(group->batch);
    return has_failed && !job->cancelling && job->tries <= group->batch->retries &&
           !(group->run && group->run->halted);
}

static void queue_again(Queue *queue, Job *job, double retry_at)
{
    job_reset(job);
    job->retry_at = retry_at;
    ledger_note(queue, job);
    lanes_add(queue, job);
}

/* A job that lost its supervisor has output too, which retention must count. */
static int64_t stored_bytes(const Queue *queue, const Job *job)
{
    auto_fd int fd = home_open_job_file(queue->home, job->id, FILE_OUTPUT, O_RDONLY);
    return MAX(lseek(fd, 0, SEEK_END), 0);
}

/* A run's client removes what it has printed, so only the failed tries of its jobs are logs. */
static void keep_output(const Home *home, Job *job, bool tries_again)
{
    bool keeps_last = job->lane > 0 && (STATE_BIT(job->state) & STATES_FAILED);
    if ((tries_again || keeps_last) && (job->output_bytes || job->state == JOB_LOST))
        job_files_keep_try(home, job->id, job->tries, !tries_again);
    int64_t kept = tries_again ? 0 : job->tries - !keeps_last;
    job->log_bytes =
        (job->lane < 0 ? job->output_bytes : 0) + job_files_kept_bytes(home, job->id, kept);
    job->logged = job->lane < 0 || job->log_bytes;
}

void outcome_settle(Group *group, Job *job, const Record *record, const char *loss)
{
    Queue *queue = group->queue;
    bool same_boot = batch_is_on_slurm(group->batch) ||
                     !g_strcmp0(job->boot, machine_boot(monitor_machine(queue->monitor)));
    /* Only within one boot is a blank record proof: a later write may not have reached disk. */
    if (record->stage == RECORD_BLANK && same_boot && !job->cancelling) {
        job->tries--;
        queue_again(queue, job, 0);
        return;
    }
    if (record->stage == RECORD_ENDED)
        take_result(group->batch, job, record);
    else if (!same_boot)
        ledger_end(queue, job, JOB_LOST, "the machine restarted while it ran");
    else if (job->cancelling)
        ledger_end(queue, job, JOB_CANCELLED, NULL);
    else if (record->trouble == TROUBLE_TIME_LIMIT)
        take_time_limit(group, job, record);
    else
        ledger_end(queue, job, JOB_LOST,
                   loss ? loss : "its supervisor was killed, so its exit status is unknown");
    if (record->stage != RECORD_ENDED)
        job->output_bytes = stored_bytes(queue, job);
    job->paused = false;
    bool tries_again = deserves_another_try(group, job, record);
    keep_output(queue->home, job, tries_again);
    ledger_note(queue, job);
    if (tries_again)
        queue_again(queue, job, clock_unix() + backoff_seconds(job));
    else
        runs_note_end(group, job);
}
