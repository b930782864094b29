/* Stands in for spawners and supervisors: a job that the queue starts is a program of the world. */

#include "io/host/supervised.h"

#include <fcntl.h>
#include <signal.h>

#include "io/host/clock.h"
#include "io/host/command_tree.h"
#include "io/host/spawner.h"
#include "sim/events.h"
#include "sim/sim.h"

struct Supervised {
    Program *program;
    bool is_over;
    Record record;
};

int spawner_open_program(GError **error G_GNUC_UNUSED)
{
    return open("/dev/null", O_RDONLY | O_CLOEXEC);
}

bool spawner_start(const Home *home G_GNUC_UNUSED, int64_t key G_GNUC_UNUSED,
                   int program G_GNUC_UNUSED, GError **error G_GNUC_UNUSED)
{
    return true;
}

int spawner_connect(const Home *home G_GNUC_UNUSED, int64_t key G_GNUC_UNUSED, int program)
{
    return dup(program);
}

Supervised *supervised_prepare(const Home *home G_GNUC_UNUSED, int64_t job,
                               GError **error G_GNUC_UNUSED)
{
    return g_memdup2(&(Supervised){.program = sim_job(events_owner(), job)}, sizeof(Supervised));
}

bool supervised_start(Supervised *supervised, const Start *start, GError **error G_GNUC_UNUSED)
{
    g_assert_cmpint(supervised->program->pid, ==, 0);
    supervised->program->is_idle = start->batch->background;
    supervised->program->nice = start->gives_way ? 10 : 0;
    supervised->record = (Record){
        .stage = RECORD_STARTED, .started = clock_unix(), .began = world_now(), .paused_at = NAN};
    world_start(supervised->program);
    return true;
}

void supervised_destroy(Supervised *supervised)
{
    g_free(supervised);
}

int supervised_fd(const Supervised *supervised)
{
    return supervised->is_over ? -1 : events_fd_of(supervised->program->pid);
}

bool supervised_collect(Supervised *supervised, const GArray *seen G_GNUC_UNUSED)
{
    static const int statuses[] = {
        [END_REFUSED] = 1 << 8, [END_OOM] = SIGKILL, [END_SIGNAL] = SIGTERM};
    const Program *program = supervised->program;
    Record *record = &supervised->record;
    record->stage = RECORD_ENDED;
    record->status = statuses[program->end];
    record->ended = clock_unix();
    record->seconds = record_seconds(record, world_now());
    record->cpu_time = program->run;
    record->main_run = program->run / program->threads;
    record->main_wait = program->wait / program->threads;
    record->peak_memory = program->peak_memory;
    record->disk_bytes = program->disk_bytes;
    return supervised->is_over = true;
}

int supervised_pid(const Supervised *supervised)
{
    return supervised->program->pid;
}

/* As a real one does, a supervisor outlives its command for a moment. */
bool supervised_is_running(const Supervised *supervised)
{
    return supervised->record.stage != RECORD_ENDED;
}

const Record *supervised_record(const Supervised *supervised)
{
    return &supervised->record;
}

bool supervised_waits_for_room(const Supervised *supervised G_GNUC_UNUSED)
{
    return false;
}

static void end(Supervised *supervised, Trouble why)
{
    if (!supervised->program->end)
        supervised->record.trouble = (int32_t)why;
    world_kill(supervised->program);
}

void supervised_order(Supervised *supervised, Order order)
{
    if (order >= ORDER_END) {
        end(supervised, TROUBLE_ENDED_BY_ORDER);
        return;
    }
    record_pause(&supervised->record, order == ORDER_PAUSE, world_now());
    world_stop(supervised->program, order == ORDER_PAUSE);
}

void supervised_keep_limit(Supervised *supervised, double limit)
{
    if (record_seconds(&supervised->record, world_now()) >= limit)
        end(supervised, TROUBLE_TIME_LIMIT);
}

struct CommandTree {
    int client;
};

CommandTree *command_tree_new(int proc G_GNUC_UNUSED, int client)
{
    return g_memdup2(&(CommandTree){client}, sizeof(CommandTree));
}

void command_tree_destroy(CommandTree *tree)
{
    g_free(tree);
}

void command_tree_order(CommandTree *tree, Order order)
{
    g_assert_cmpint(order, <, ORDER_END);
    world_stop(sim_program_below(tree->client), order == ORDER_PAUSE);
}

bool command_tree_is_suspended(const CommandTree *tree G_GNUC_UNUSED)
{
    return false;
}
