#include "drivers/nodes/broker.h"

#include <fcntl.h>
#include <glib-unix.h>

#include "base/request.h"
#include "drivers/nodes/reasons.h"
#include "drivers/nodes/srun.h"
#include "drivers/nodes/srun_words.h"
#include "io/host/clock.h"
#include "io/host/file.h"
#include "io/host/home.h"
#include "io/host/record.h"

/* Reports are dropped while so many bytes wait for a daemon that is stopped. A judgement. */
#define MOST_BACKLOG (4 << 20)
/* With no allocation, it waits so many seconds for a daemon. A judgement: the one that started it
 * is there already. */
#define LINGER_SECONDS 1
/* How often it looks for what idles. A judgement: cheap, and prompt enough. */
#define CHORE_MILLISECONDS 500

typedef struct {
    int64_t number;
    Srun *srun;
    GHashTable *jobs; /* BrokerJob, by id */
    double busy_at;
} Held;

typedef struct {
    int64_t id;
    int64_t bytes;
    int failure; /* the errno with which its output could not be stored, or 0 */
    bool has_files;
} BrokerJob;

typedef struct {
    Home *home;
    char **environment; /* for srun */
    Batch *batch;
    GHashTable *held; /* by number */
    Channel *daemon;
    Reasons *reasons;
    GMainLoop *loop;
    int64_t life;    /* tells it from any other broker */
    double heard_at; /* when a daemon was last there */
    bool has_daemon; /* that speaks this protocol */
} Broker;

static void held_destroy(void *data)
{
    Held *held = data;
    srun_destroy(held->srun);
    g_hash_table_unref(held->jobs);
    g_free(held);
}

static Channel *daemon_of(const Broker *broker)
{
    return broker->has_daemon ? broker->daemon : NULL;
}

static void write_record(Broker *broker, int64_t job, Record record)
{
    record.job = job;
    auto_fd int fd = home_open_job_file(broker->home, job, FILE_RECORD, O_WRONLY | O_CREAT);
    /* On a full disk only a later daemon misses it, which must not take the job for unsent. */
    if (!record_write(&record, fd))
        broker->life++;
}

/* last is the worker's last Sample, or nothing. */
static void end_job(Broker *broker, RemoteNote note, Record record, GBytes *last)
{
    write_record(broker, note.job, record);
    g_autoptr(Message) message = message_new("end");
    message_add(message, remote_note_fields, &note);
    message_add_bytes(message, &record, sizeof record);
    if (last)
        message_add_bytes(message, g_bytes_get_data(last, NULL), g_bytes_get_size(last));
    channel_send(daemon_of(broker), message);
}

static bool make_files(const Broker *broker, int64_t job)
{
    JobFile last = broker->batch->attached ? FILE_ERRORS : FILE_OUTPUT;
    for (JobFile file = FILE_OUTPUT; file <= last; file++) {
        auto_fd int fd = home_open_job_file(broker->home, job, file, O_WRONLY | O_CREAT | O_TRUNC);
        if (fd < 0)
            return false;
    }
    return true;
}

static void store_output(Broker *broker, Held *held, BrokerJob *job, RemoteNote note,
                         Message *message)
{
    size_t length;
    const char *inverted = message_take_bytes(message, &length);
    g_autofree char *block = g_malloc(length);
    remote_invert(block, inverted, length);
    const char *bytes = block;
    job->has_files = job->has_files || make_files(broker, job->id);
    auto_fd int fd = home_open_job_file(
        broker->home, job->id, note.value ? FILE_ERRORS : FILE_OUTPUT, O_WRONLY | O_APPEND);
    while (length && !job->failure) {
        ssize_t written = fd < 0 ? -1 : write(fd, bytes, length);
        if (written < 0) {
            job->failure = errno;
            channel_tell(srun_channel(held->srun), "order", remote_note_fields,
                         &(RemoteNote){held->number, job->id, ORDER_END});
            return;
        }
        bytes += written;
        length -= (size_t)written;
        job->bytes += written;
    }
}

static void take_end(Broker *broker, Held *held, const BrokerJob *job, Message *message)
{
    size_t length;
    const Record *told = message_take_bytes(message, &length);
    Record record = length == sizeof record ? *told : (Record){.stage = RECORD_STARTED};
    const void *sample = message_take_bytes(message, &length);
    g_autoptr(GBytes) last = g_bytes_new_static(sample, length);
    record.output_bytes = job->bytes;
    if (job->failure) {
        record.trouble = TROUBLE_OUTPUT;
        record.trouble_errno = job->failure;
    }
    RemoteNote note = {held->number, job->id, 0};
    end_job(broker, note, record, last);
    g_hash_table_remove(held->jobs, &note.job);
    held->busy_at = clock_steady();
}

static void on_worker(Srun *srun, Message *message, void *data)
{
    Broker *broker = data;
    Held *held = g_hash_table_lookup(broker->held, &srun_state(srun)->number);
    RemoteNote note;
    if (!message_take(message, remote_note_fields, &note))
        return;
    BrokerJob *job = g_hash_table_lookup(held->jobs, &note.job);
    if (job && g_str_equal(message_verb(message), "output"))
        store_output(broker, held, job, note, message);
    else if (job && g_str_equal(message_verb(message), "end"))
        take_end(broker, held, job, message);
    else if (!note.job && channel_backlog(broker->daemon) < MOST_BACKLOG)
        channel_send(daemon_of(broker), message);
}

static void on_changed(Srun *srun, void *data)
{
    Broker *broker = data;
    const AllocationState *state = srun_state(srun);
    Held *held = g_hash_table_lookup(broker->held, &state->number);
    held->busy_at = clock_steady();
    channel_tell(daemon_of(broker), "state", allocation_state_fields, state);
    GHashTableIter each;
    g_hash_table_iter_init(&each, held->jobs);
    for (void *id; state->stage > ALLOCATION_READY && g_hash_table_iter_next(&each, &id, NULL);)
        end_job(broker, (RemoteNote){held->number, *(const int64_t *)id, 0},
                (Record){.stage = RECORD_STARTED}, NULL);
    if (state->stage == ALLOCATION_QUEUED && !state->text)
        reasons_hurry(broker->reasons);
    if (state->stage > ALLOCATION_READY)
        g_hash_table_remove(broker->held, &held->number);
}

static void ask(Broker *broker, Message *message)
{
    g_auto(AllocationState) request = {0};
    if (!message_take(message, allocation_state_fields, &request) ||
        g_hash_table_contains(broker->held, &request.number))
        return;
    Held *held = g_new(Held, 1);
    *held =
        (Held){request.number,
               srun_start(broker->batch, request, broker->environment,
                          (SrunHandlers){on_changed, on_worker, broker}),
               g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free), clock_steady()};
    request = (AllocationState){0};
    g_hash_table_insert(broker->held, &held->number, held);
}

static void start(Broker *broker, Message *message)
{
    g_auto(RemoteStart) remote = {0};
    if (!message_take(message, remote_start_fields, &remote))
        return;
    Held *held = g_hash_table_lookup(broker->held, &remote.allocation);
    /* As on one machine, a brief job gets files only if it prints, or is owed a row in a joblog. */
    bool has_files = !remote.is_brief || broker->batch->joblog;
    errno = ENOTCONN;
    if (!held || !srun_channel(held->srun) || (has_files && !make_files(broker, remote.job))) {
        end_job(broker, (RemoteNote){remote.allocation, remote.job, 0},
                (Record){.trouble_errno = errno}, NULL);
        return;
    }
    BrokerJob *job = g_memdup2(&(BrokerJob){.id = remote.job, .has_files = has_files}, sizeof *job);
    g_hash_table_replace(held->jobs, &job->id, job);
    channel_send(srun_channel(held->srun), message);
}

static void greet(Broker *broker, Message *message)
{
    g_autoptr(Batch) batch = batch_new();
    broker->has_daemon = message_take(message, batch_fields, batch);
    if (broker->has_daemon && !broker->batch)
        broker->batch = g_steal_pointer(&batch);
    GHashTableIter each, jobs;
    g_hash_table_iter_init(&each, broker->held);
    for (void *data; g_hash_table_iter_next(&each, NULL, &data);) {
        const Held *held = data;
        channel_tell(daemon_of(broker), "state", allocation_state_fields, srun_state(held->srun));
        g_hash_table_iter_init(&jobs, held->jobs);
        for (void *id; g_hash_table_iter_next(&jobs, &id, NULL);)
            channel_tell(daemon_of(broker), "has", remote_note_fields,
                         &(RemoteNote){held->number, *(const int64_t *)id, 0});
    }
    channel_tell(daemon_of(broker), "synced", remote_note_fields,
                 &(RemoteNote){.value = broker->life});
}

static void on_daemon(Message *message, void *data)
{
    Broker *broker = data;
    const char *verb = message_verb(message);
    RemoteNote note;
    if (message_protocol(message) != PROTOCOL)
        return;
    if (!broker->has_daemon) {
        greet(broker, message);
    } else if (g_str_equal(verb, "ask")) {
        ask(broker, message);
    } else if (g_str_equal(verb, "start")) {
        start(broker, message);
    } else if (message_take(message, remote_note_fields, &note)) {
        const Held *held = g_hash_table_lookup(broker->held, &note.allocation);
        if (held && g_str_equal(verb, "release"))
            srun_release(held->srun);
        else if (held)
            channel_send(srun_channel(held->srun), message);
    }
}

static void on_daemon_gone(void *data)
{
    Broker *broker = data;
    g_clear_pointer(&broker->daemon, channel_destroy);
    broker->has_daemon = false;
}

static gboolean on_connection(int fd, GIOCondition condition G_GNUC_UNUSED, void *data)
{
    Broker *broker = data;
    Link *link = link_accept(fd);
    if (!link)
        return G_SOURCE_CONTINUE;
    /* The new daemon must hear of the last jobs that the old one sent. */
    if (broker->daemon)
        channel_drain(broker->daemon);
    on_daemon_gone(broker);
    broker->daemon = channel_new(link, (ChannelHandlers){on_daemon, on_daemon_gone, NULL, broker});
    return G_SOURCE_CONTINUE;
}

static void on_reason(int64_t slurm_job, const char *reason, void *data)
{
    g_autoptr(GList) all = g_hash_table_get_values(((Broker *)data)->held);
    for (const GList *node = all; node; node = node->next)
        if (srun_state(((const Held *)node->data)->srun)->slurm_job == slurm_job)
            srun_set_reason(((const Held *)node->data)->srun, reason);
}

static gboolean on_chores(void *data)
{
    Broker *broker = data;
    double now = clock_steady();
    broker->heard_at = broker->has_daemon ? now : broker->heard_at;
    g_autoptr(GArray) queued = g_array_new(false, false, sizeof(int64_t));
    g_autoptr(GList) all = g_hash_table_get_values(broker->held);
    for (const GList *node = all; node; node = node->next) {
        const Held *held = node->data;
        const AllocationState *state = srun_state(held->srun);
        double since = state->stage == ALLOCATION_READY ? held->busy_at : broker->heard_at;
        if (!g_hash_table_size(held->jobs) && now > since + IDLE_SECONDS_BROKER)
            srun_release(held->srun);
        if (state->stage == ALLOCATION_QUEUED)
            g_array_append_val(queued, state->slurm_job);
    }
    reasons_ask(broker->reasons, queued);
    if (!all && now > broker->heard_at + LINGER_SECONDS)
        g_main_loop_quit(broker->loop);
    return G_SOURCE_CONTINUE;
}

bool broker_run(const char *home, const char *socket, GError **error)
{
    /* A thread may still be asking Slurm when the process ends. */
    static Broker broker;
    broker = (Broker){
        .environment = srun_environment(g_environ_unsetenv(g_get_environ(), RECORD_TAG_VARIABLE)),
        .held = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, held_destroy),
        .reasons = reasons_new(on_reason, &broker),
        .loop = g_main_loop_new(NULL, false),
        .life = (int64_t)g_random_int() << 31 ^ g_random_int(),
        .heard_at = clock_steady()};
    g_setenv("BRIM_HOME", home, true);
    broker.home = home_open(error);
    if (!broker.home)
        return false;
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    file_allow_many();
    g_unix_fd_add(STDIN_FILENO, G_IO_IN, on_connection, &broker);
    g_timeout_add(CHORE_MILLISECONDS, on_chores, &broker);
    g_main_loop_run(broker.loop);
    g_autofree char *path = home_short_path(broker.home, socket);
    unlink(path);
    return true;
}
