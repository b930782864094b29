#include "drivers/nodes/srun.h"

#include <glib-unix.h>
#include <math.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "drivers/nodes/partition.h"
#include "drivers/nodes/srun_words.h"
#include "io/host/caller.h"
#include "io/host/clock.h"
#include "io/host/file.h"
#include "io/host/machine.h"

/* Of Slurm's words. A judgement: its longest refusals, with a site's own advice, fit. */
#define MOST_TEXT 1000
/* Seconds after a release at which srun gets SIGTERM, if its worker has not left by itself. A
 * judgement: more than a worker takes to end its jobs. */
#define RELEASE_SECONDS 10

struct Srun {
    const Batch *batch;
    SrunHandlers handlers;
    AllocationState state;
    Channel *channel;
    GString *line;  /* the part of one that has come on standard error */
    GString *words; /* the lines that say what went wrong */
    size_t greeted; /* bytes of the greeting */
    GPid pid;       /* 0 once it has ended */
    int input;      /* these two are -1 once the channel has them */
    int output;
    int errors;
    guint reading_output;
    guint reading_errors;
    guint timer;
    bool is_released;
    bool is_refused;
};

static void change(Srun *srun, AllocationStage stage, const char *text)
{
    srun->state.stage = stage;
    g_free(srun->state.text);
    srun->state.text = g_strdup(text);
    srun->handlers.changed(srun, srun->handlers.data);
}

static void take_line(Srun *srun, const char *line)
{
    static const char queued[] = "srun: job ";
    if (g_str_has_prefix(line, queued) && strstr(line, "queued and waiting")) {
        srun->state.slurm_job = g_ascii_strtoll(line + strlen(queued), NULL, 10);
        if (srun->state.stage == ALLOCATION_ASKED)
            change(srun, ALLOCATION_QUEUED, NULL);
    } else if (*line && srun->words->len < MOST_TEXT &&
               !g_regex_match_simple("has been allocated|Exited with exit code|Waiting up to|"
                                     "going to /tmp instead",
                                     line, G_REGEX_RAW, 0)) {
        g_string_append_printf(srun->words, "%s%s", srun->words->len ? "; " : "", line);
        /* It goes on trying by itself when the controller is busy or a step has to wait. */
        if (srun->state.stage == ALLOCATION_ASKED && strstr(line, "retrying"))
            change(srun, ALLOCATION_ASKED, line);
    }
}

/* False at the end of the stream. */
static bool read_errors(Srun *srun)
{
    char block[4096];
    ssize_t length;
    while ((length = read(srun->errors, block, sizeof block)) > 0) {
        for (const char *byte = block; byte < block + length; byte++) {
            if (*byte == '\n')
                take_line(srun, g_strstrip(srun->line->str));
            if (*byte == '\n')
                g_string_truncate(srun->line, 0);
            else if (srun->line->len < MOST_TEXT)
                g_string_append_c(srun->line, *byte);
        }
    }
    return length < 0 && errno == EAGAIN;
}

static gboolean on_errors(int fd G_GNUC_UNUSED, GIOCondition condition G_GNUC_UNUSED, void *data)
{
    Srun *srun = data;
    srun->reading_errors = read_errors(srun) ? srun->reading_errors : 0;
    return srun->reading_errors > 0;
}

static void take_state(Srun *srun, Message *message)
{
    g_auto(AllocationState) told = {0};
    AllocationState *state = &srun->state;
    if (!message_take(message, allocation_state_fields, &told) || srun->is_released)
        return;
    const SlurmTarget *target = &srun->batch->slurm;
    g_free(state->node);
    state->node = g_steal_pointer(&told.node);
    state->devices = g_steal_pointer(&told.devices);
    state->slurm_job = told.slurm_job;
    state->given = told.given;
    double asked = fmin(state->asked.seconds, target->most.seconds);
    state->given.seconds = isnan(told.given.seconds) ? asked : told.given.seconds;
    state->ends_at = target->nodes ? target->ends_at
                                   : clock_unix() + (isnan(told.ends_at) ? asked : told.ends_at);
    g_string_truncate(srun->words, 0);
    change(srun, ALLOCATION_READY, NULL);
}

static void on_message(Message *message, void *data)
{
    Srun *srun = data;
    if (srun->state.stage < ALLOCATION_READY && g_str_equal(message_verb(message), "state"))
        take_state(srun, message);
    else if (!g_str_equal(message_verb(message), "line"))
        srun->handlers.received(srun, message, srun->handlers.data);
}

static gboolean on_overdue(void *data)
{
    Srun *srun = data;
    srun->timer = 0;
    if (srun->pid)
        kill(srun->pid, SIGTERM);
    return G_SOURCE_REMOVE;
}

/* The end of its input tells the worker to leave. */
static void hang_up(void *data)
{
    Srun *srun = data;
    g_clear_pointer(&srun->channel, channel_destroy);
    if (!srun->timer)
        srun->timer = g_timeout_add_seconds(RELEASE_SECONDS, on_overdue, srun);
}

/* The worker sends nothing more until it has the batch, so no message is read here. */
static gboolean on_greeting(int fd, GIOCondition condition G_GNUC_UNUSED, void *data)
{
    Srun *srun = data;
    char block[4096];
    ssize_t length = read(fd, block, sizeof block);
    for (ssize_t i = 0; i < length && WORKER_GREETING[srun->greeted]; i++)
        srun->greeted = block[i] == WORKER_GREETING[srun->greeted] ? srun->greeted + 1 : 0;
    if (WORKER_GREETING[srun->greeted] && length > 0)
        return G_SOURCE_CONTINUE;
    srun->reading_output = 0;
    if (length > 0) {
        srun->channel = channel_new(link_of_pipes(srun->output, srun->input),
                                    (ChannelHandlers){on_message, hang_up, NULL, srun});
        srun->input = srun->output = -1;
        channel_tell(srun->channel, "batch", batch_fields, srun->batch);
    }
    return G_SOURCE_REMOVE;
}

static void end(Srun *srun)
{
    const char *words = srun->words->len ? srun->words->str : "srun ended, and gave no reason";
    g_autofree char *unshared =
        strstr(words, "brim-worker") && strstr(words, "execve")
            ? g_strconcat("brim must be on a file system that the nodes share: ", words, NULL)
            : NULL;
    if (srun->is_released && !srun->is_refused)
        change(srun, ALLOCATION_RELEASED, NULL);
    else if (srun->state.stage == ALLOCATION_READY)
        change(srun, ALLOCATION_LOST, words);
    else
        change(srun, partition_is_busy(words) ? ALLOCATION_BUSY : ALLOCATION_REFUSED,
               unshared ? unshared : words);
}

static void on_exit_of(GPid pid G_GNUC_UNUSED, int status, void *data)
{
    Srun *srun = data;
    srun->pid = 0;
    if (srun->channel)
        channel_drain(srun->channel);
    read_errors(srun);
    /* A request outlives an srun that was killed, and its allocation would idle to its limit. */
    if (WIFSIGNALED(status) && !srun->batch->slurm.nodes)
        partition_cancel(srun->state.slurm_job);
    end(srun);
}

static gboolean on_failure(void *data)
{
    ((Srun *)data)->timer = 0;
    end(data);
    return G_SOURCE_REMOVE;
}

/* At this signal, srun takes back its request or ends its allocation. */
static void end_with_broker(void *unused G_GNUC_UNUSED)
{
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    signal(SIGPIPE, SIG_DFL);
}

static char **command_of(const Batch *batch, const AllocationState *request)
{
    g_auto(GStrv) first = srun_words(&batch->slurm, request, batch->name);
    g_autofree char *program = caller_helper_path("brim-worker");
    g_autofree char *number = g_strdup_printf("%" G_GINT64_FORMAT, request->number);
    Machine *machine = machine_open("");
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_addv(words, (const char **)first);
    g_strv_builder_add_many(words, program, number, machine_boot(machine), NULL);
    machine_destroy(machine);
    return g_strv_builder_end(words);
}

Srun *srun_start(const Batch *batch, AllocationState request, char *const *environment,
                 SrunHandlers handlers)
{
    Srun *srun = g_new(Srun, 1);
    *srun = (Srun){
        batch,       handlers,     request,     .line = g_string_new(""), .words = g_string_new(""),
        .input = -1, .output = -1, .errors = -1};
    g_auto(GStrv) command = command_of(batch, &request);
    g_autoptr(GError) error = NULL;
    if (!g_spawn_async_with_pipes(NULL, command, (char **)environment,
                                  G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD |
                                      G_SPAWN_CLOEXEC_PIPES,
                                  end_with_broker, NULL, &srun->pid, &srun->input, &srun->output,
                                  &srun->errors, &error)) {
        g_string_assign(srun->words, error->message);
        srun->timer = g_timeout_add(0, on_failure, srun);
        return srun;
    }
    g_unix_set_fd_nonblocking(srun->errors, true, NULL);
    srun->reading_errors = g_unix_fd_add(srun->errors, G_IO_IN, on_errors, srun);
    srun->reading_output = g_unix_fd_add(srun->output, G_IO_IN, on_greeting, srun);
    g_child_watch_add(srun->pid, on_exit_of, srun);
    return srun;
}

void srun_destroy(Srun *srun)
{
    g_clear_handle_id(&srun->reading_output, g_source_remove);
    g_clear_handle_id(&srun->reading_errors, g_source_remove);
    g_clear_handle_id(&srun->timer, g_source_remove);
    channel_destroy(srun->channel);
    file_close(&srun->input);
    file_close(&srun->output);
    file_close(&srun->errors);
    g_string_free(srun->line, true);
    g_string_free(srun->words, true);
    allocation_state_clear(&srun->state);
    g_free(srun);
}

const AllocationState *srun_state(const Srun *srun)
{
    return &srun->state;
}

Channel *srun_channel(const Srun *srun)
{
    return srun->state.stage == ALLOCATION_READY ? srun->channel : NULL;
}

void srun_set_reason(Srun *srun, const char *reason)
{
    if (srun->state.stage != ALLOCATION_QUEUED || srun->is_released)
        return;
    /* With these, Slurm keeps a request in its queue that it will never start. */
    srun->is_refused = g_regex_match_simple("Per(Job|Node)|^Partition(Config|TimeLimit|NodeLimit)|"
                                            "^Invalid(Account|QOS)|NotAllowed|BadConstraints",
                                            reason, G_REGEX_RAW, 0);
    if (srun->is_refused) {
        g_string_printf(srun->words, "job %" G_GINT64_FORMAT " would never start: %s",
                        srun->state.slurm_job, reason);
        srun_release(srun);
    } else if (g_strcmp0(reason, srun->state.text)) {
        change(srun, ALLOCATION_QUEUED, reason);
    }
}

void srun_release(Srun *srun)
{
    if (srun->is_released)
        return;
    srun->is_released = true;
    channel_tell(srun->channel, "release", remote_note_fields, &(RemoteNote){0});
    if (!srun->channel && srun->pid)
        kill(srun->pid, SIGTERM);
    hang_up(srun);
}
