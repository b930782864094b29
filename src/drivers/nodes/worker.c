#include "drivers/nodes/worker.h"

#include <fcntl.h>
#include <ftw.h>
#include <glib-unix.h>
#include <stdio.h>
#include <sys/signalfd.h>

#include "base/request.h"
#include "core/cpu/demand.h"
#include "drivers/nodes/partition.h"
#include "drivers/nodes/share.h"
#include "drivers/nodes/worker_job.h"
#include "io/host/caller.h"
#include "io/host/clock.h"
#include "io/host/file.h"
#include "io/host/spares.h"
#include "io/host/spawner.h"
#include "io/host/surroundings.h"

/* How often it looks at output, memory and the time. A judgement: no visible delay, and a few
 * percent of a core for a full node. */
#define TICK_MILLISECONDS 100
/* Jobs beyond one a core are reported at once when they have taken this share of the memory that
 * was free. It is the share at which the daemon looks at its own machine. */
#define FALL_SHARE 0.05
/* A worker has one spawner, so any key will do. */
#define SPAWNER_KEY 1

typedef struct {
    AllocationState state;
    const char *boot;
    Machine *machine;
    Home *home;
    char **environment; /* as Slurm gave it */
    Surroundings surroundings;
    Batch *batch;
    Channel *channel;
    GHashTable *jobs; /* WorkerJob, by id */
    GMainLoop *loop;
    GError *error;
    Queueing queueing;
    double period; /* between reports */
    double reported_at;
    double busy_at;
    double leave_at;  /* INFINITY until it is ending */
    double warned_at; /* Slurm sends SIGCONT to all before it sends SIGTERM to any */
    int spawner;
    int signals;
    bool is_abandoned; /* the allocation is its own, and nobody has said that it is to end */
} Worker;

/* There is one in a process, and the jobs' callbacks need it. */
static Worker worker;

/* Slurm passes on only whole lines, so a burst of messages ends with one that ends in newlines. */
static void end_line(void)
{
    g_autoptr(Message) message = message_new("line");
    message_add_bytes(message, "\n\n\n\n\n\n\n\n", sizeof(uint64_t));
    channel_send(worker.channel, message);
}

static void order_all(Order order)
{
    GHashTableIter each;
    g_hash_table_iter_init(&each, worker.jobs);
    for (void *job; g_hash_table_iter_next(&each, NULL, &job);)
        worker_job_order(job, order);
}

/* Jobs that have not ended by now are lost, whatever they go on to do. */
static void begin_to_leave(void)
{
    if (isfinite(worker.leave_at))
        return;
    worker.leave_at = clock_steady() + END_GRACE_SECONDS + 1;
    GHashTableIter each;
    g_hash_table_iter_init(&each, worker.jobs);
    for (void *job; g_hash_table_iter_next(&each, NULL, &job);)
        if (((WorkerJob *)job)->tell_at > 0)
            ((WorkerJob *)job)->is_lost = true;
    order_all(ORDER_END);
}

static void take_signals(void)
{
    struct signalfd_siginfo signal;
    while (read(worker.signals, &signal, sizeof signal) > 0) {
        if (signal.ssi_signo == SIGCONT) {
            worker.warned_at = clock_steady();
            continue;
        }
        worker.is_abandoned = false;
        begin_to_leave();
    }
}

static gboolean finish_job(void *id G_GNUC_UNUSED, void *data, void *is_tick)
{
    WorkerJob *job = data;
    bool is_due = clock_steady() >= job->tell_at;
    /* Its result now stands, however long its output takes to send. */
    if (is_due)
        job->tell_at = 0;
    if (!(is_due || is_tick) || !worker_job_send_output(job, worker.channel) || !is_due)
        return false;
    if (!job->is_lost)
        worker_job_send_end(job, worker.channel, queueing_ratio(&worker.queueing));
    worker.busy_at = clock_steady();
    return true;
}

static void finish_jobs(bool is_tick)
{
    take_signals();
    size_t before = channel_sent(worker.channel);
    g_hash_table_foreach_remove(worker.jobs, finish_job, GINT_TO_POINTER(is_tick));
    if (channel_sent(worker.channel) != before)
        end_line();
    bool is_done = !g_hash_table_size(worker.jobs) && !channel_backlog(worker.channel);
    if (isfinite(worker.leave_at) && (is_done || clock_steady() > worker.leave_at))
        g_main_loop_quit(worker.loop);
}

static gboolean on_flush(void *unused G_GNUC_UNUSED)
{
    finish_jobs(false);
    return G_SOURCE_REMOVE;
}

static void flush_at(double time)
{
    g_timeout_add((guint)ceil(1e3 * fmax(time - clock_steady(), 0)), on_flush, NULL);
}

static gboolean on_job(int fd G_GNUC_UNUSED, GIOCondition condition G_GNUC_UNUSED, void *data)
{
    WorkerJob *job = data;
    job->watch = 0;
    take_signals();
    if (worker_job_collect(job, worker.warned_at))
        flush_at(job->tell_at);
    else
        job->watch = g_unix_fd_add(supervised_fd(job->supervised), G_IO_IN, on_job, job);
    return G_SOURCE_REMOVE;
}

static void start(const RemoteStart *remote)
{
    take_signals();
    /* The spawner's socket then refuses the job, whose record says that it has not begun. */
    int spawner = isfinite(worker.leave_at) ? -1 : worker.spawner;
    WorkerJob *job =
        worker_job_start(worker.home, remote,
                         (Start){.spawner = spawner,
                                 .proc = machine_proc(worker.machine),
                                 .batch = worker.batch,
                                 .surroundings = &worker.surroundings,
                                 .environment = (const char *const *)worker.environment});
    g_hash_table_replace(worker.jobs, &job->id, job);
    if (isfinite(job->tell_at))
        flush_at(job->tell_at);
    else
        job->watch = g_unix_fd_add(supervised_fd(job->supervised), G_IO_IN, on_job, job);
}

static void report(void)
{
    g_autoptr(GArray) samples = g_array_new(false, true, sizeof(JobSample));
    double now = clock_steady(), seconds = now - worker.reported_at, run = 0, wait = 0;
    GHashTableIter each;
    g_hash_table_iter_init(&each, worker.jobs);
    for (void *data; g_hash_table_iter_next(&each, NULL, &data);) {
        WorkerJob *job = data;
        JobSample taken = {.job = job->id};
        if (!worker_job_sample(job, queueing_ratio(&worker.queueing), &taken.sample))
            continue;
        g_array_append_val(samples, taken);
        run += taken.sample.run;
        wait += taken.sample.wait;
        supervised_keep_limit(job->supervised, job->limit);
    }
    queueing_add(&worker.queueing, run, wait, seconds);
    worker.reported_at = now;
    g_autoptr(Message) message = message_new("report");
    message_add(message, remote_note_fields,
                &(RemoteNote){worker.state.number, 0, llround(seconds * 1e6)});
    message_add_bytes(message, samples->data, samples->len * sizeof(JobSample));
    channel_send(worker.channel, message);
    end_line();
}

static bool memory_has_fallen(void)
{
    if (g_hash_table_size(worker.jobs) <= worker.state.given.cores)
        return false;
    double before = 0, now = 0;
    GHashTableIter each;
    g_hash_table_iter_init(&each, worker.jobs);
    for (void *data; g_hash_table_iter_next(&each, NULL, &data);) {
        const WorkerJob *job = data;
        if (isfinite(job->tell_at) || !supervised_is_running(job->supervised))
            continue;
        before += job->memory;
        now += meter_memory(job->meter, supervised_pid(job->supervised));
    }
    return now - before > FALL_SHARE * fabs(worker.state.given.memory - before);
}

static gboolean on_tick(void *unused G_GNUC_UNUSED)
{
    take_signals();
    double now = clock_steady();
    if (!g_hash_table_size(worker.jobs) && now > worker.busy_at + IDLE_SECONDS_WORKER)
        begin_to_leave();
    if (worker.batch && isinf(worker.leave_at) &&
        (now >= worker.reported_at + worker.period || memory_has_fallen()))
        report();
    spares_dismiss_supervisors();
    finish_jobs(true);
    return G_SOURCE_CONTINUE;
}

static bool check_directory(const char *path, GError **error)
{
    auto_fd int folder = file_open_directory("", path);
    if (folder < 0)
        return error_system(error, "the nodes must share the jobs' folder, and %s cannot enter %s",
                            worker.state.node, path);
    return file_is_remote(folder) || g_str_equal(worker.boot, machine_boot(worker.machine)) ||
           error_set(error, ERROR_FAILED,
                     "%s is a folder of its own on %s, so the jobs' files would not come back; "
                     "start brim in a folder that the nodes share",
                     path, worker.state.node);
}

/* A job has the limits, priority and CPUs that Slurm gave the step. */
static bool take_batch(Message *message, GError **error)
{
    g_autoptr(Batch) batch = batch_new();
    if (message_protocol(message) != PROTOCOL || !message_take(message, batch_fields, batch) ||
        !batch->directory)
        return error_set(error, ERROR_FAILED, "brim was upgraded while the batch ran");
    share_describe(worker.machine, &batch->slurm, &worker.state);
    worker.batch = batch_new();
    if (!check_directory(batch->directory, error) || !caller_describe(worker.batch, error))
        return false;
    g_free(worker.batch->directory);
    worker.batch->directory = g_steal_pointer(&batch->directory);
    worker.is_abandoned = !batch->slurm.nodes;
    worker.batch->id = batch->id;
    worker.batch->umask = batch->umask;
    worker.batch->attached = batch->attached;
    worker.batch->background = batch->background;
    /* Each job takes a descriptor here, and gets back the limit that was just noted. */
    file_allow_many();
    worker.reported_at = worker.busy_at = clock_steady();
    channel_tell(worker.channel, "state", allocation_state_fields, &worker.state);
    end_line();
    return true;
}

static void on_message(Message *message, void *unused G_GNUC_UNUSED)
{
    const char *verb = message_verb(message);
    g_auto(RemoteStart) remote = {0};
    RemoteNote note;
    if (!worker.batch && !worker.error) {
        if (!take_batch(message, &worker.error))
            begin_to_leave();
    } else if (g_str_equal(verb, "start")) {
        if (!worker.error && message_take(message, remote_start_fields, &remote) && remote.argv)
            start(&remote);
    } else if (message_take(message, remote_note_fields, &note)) {
        WorkerJob *job = g_hash_table_lookup(worker.jobs, &note.job);
        if (g_str_equal(verb, "pace"))
            worker.period = (double)note.value / 1e6;
        else if (g_str_equal(verb, "release"))
            worker.is_abandoned = false;
        else if (job)
            worker_job_order(job, (Order)note.value);
    }
}

static void on_closed(void *unused G_GNUC_UNUSED)
{
    begin_to_leave();
    flush_at(0);
}

/* More output may wait for the room. */
static void on_sent(void *unused G_GNUC_UNUSED)
{
    finish_jobs(true);
}

static int remove_entry(const char *path, const struct stat *info G_GNUC_UNUSED,
                        int type G_GNUC_UNUSED, struct FTW *place G_GNUC_UNUSED)
{
    remove(path);
    return 0;
}

static bool start_spawner(const char *folder, GError **error)
{
    g_setenv("BRIM_HOME", folder, true);
    /* With a user's bus, the spawner would leave Slurm's cgroup for a scope of its own. */
    g_unsetenv("XDG_RUNTIME_DIR");
    worker.home = home_open(error);
    auto_fd int program = worker.home ? spawner_open_program(error) : -1;
    if (program < 0 || !spawner_start(worker.home, SPAWNER_KEY, program, error))
        return false;
    worker.spawner = spawner_connect(worker.home, SPAWNER_KEY, program);
    return worker.spawner >= 0 || error_system(error, "cannot reach the spawner");
}

static void serve(void)
{
    sigset_t ends;
    sigemptyset(&ends);
    sigaddset(&ends, SIGTERM);
    sigaddset(&ends, SIGINT);
    sigaddset(&ends, SIGCONT);
    sigprocmask(SIG_BLOCK, &ends, NULL);
    signal(SIGPIPE, SIG_IGN);
    worker.signals = signalfd(-1, &ends, SFD_CLOEXEC | SFD_NONBLOCK);
    if (fputs("\n" WORKER_GREETING, stdout) < 0 || fflush(stdout))
        return;
    worker.channel = channel_new(link_of_pipes(STDIN_FILENO, STDOUT_FILENO),
                                 (ChannelHandlers){on_message, on_closed, on_sent, NULL});
    worker.loop = g_main_loop_new(NULL, false);
    g_timeout_add(TICK_MILLISECONDS, on_tick, NULL);
    g_main_loop_run(worker.loop);
    order_all(ORDER_KILL);
}

bool worker_run(int64_t allocation, const char *boot, GError **error)
{
    worker = (Worker){.state = {.number = allocation, .stage = ALLOCATION_READY},
                      .boot = boot,
                      .machine = machine_open(""),
                      .environment = g_environ_unsetenv(g_get_environ(), RECORD_TAG_VARIABLE),
                      .surroundings = surroundings_of_self(),
                      .jobs = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL,
                                                    (GDestroyNotify)worker_job_destroy),
                      .period = 1,
                      .busy_at = clock_steady(),
                      .leave_at = INFINITY,
                      .warned_at = -INFINITY};
    /* A job's own srun would otherwise wait for ever for the CPUs of this step. */
    worker.environment = g_environ_setenv(worker.environment, "SLURM_OVERLAP", "1", true);
    g_autofree char *folder = g_dir_make_tmp("brim-worker-XXXXXX", error);
    if (!folder)
        return false;
    if (start_spawner(folder, &worker.error))
        serve();
    nftw(folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
    /* Only srun gives an allocation back when its step ends, and srun may have gone. */
    if (worker.is_abandoned)
        partition_cancel(worker.state.slurm_job);
    if (worker.error)
        g_propagate_error(error, g_steal_pointer(&worker.error));
    return !*error;
}
