#include "io/host/command_tree.h"

#include <glib.h>
#include <signal.h>

#include "io/host/clock.h"
#include "io/host/process.h"

/* A process can fork between being listed and being stopped, so stopping is repeated up to this
 * many times. A judgement: it ends as soon as a round finds nothing new. */
#define MOST_ROUNDS 20

struct CommandTree {
    int proc;
    int client;
    GArray *stopped; /* Process, without directories */
    double kill_at;  /* NAN until it is told to end */
};

CommandTree *command_tree_new(int proc, int client)
{
    CommandTree tree = {proc, client, g_array_new(false, false, sizeof(Process)), NAN};
    return g_memdup2(&tree, sizeof tree);
}

static void stop_process(const Process *process, void *data)
{
    GArray *stopped = data;
    process_signal(process, SIGSTOP);
    for (guint i = 0; i < stopped->len; i++)
        if (g_array_index(stopped, Process, i).pid == process->pid)
            return;
    g_array_append_vals(stopped, process, 1);
}

static void stop(CommandTree *tree)
{
    for (guint round = 0, before = G_MAXUINT; round < MOST_ROUNDS && before != tree->stopped->len;
         round++) {
        before = tree->stopped->len;
        process_visit_tree(tree->proc, tree->client,
                           &(TreeVisitor){stop_process, NULL, tree->stopped});
    }
}

static void signal_stopped(const CommandTree *tree, int signal)
{
    for (guint i = 0; i < tree->stopped->len; i++)
        process_signal_again(tree->proc, &g_array_index(tree->stopped, Process, i), signal);
}

static void resume(CommandTree *tree)
{
    signal_stopped(tree, SIGCONT);
    g_array_set_size(tree->stopped, 0);
}

void command_tree_destroy(CommandTree *tree)
{
    if (!tree)
        return;
    resume(tree);
    g_array_unref(tree->stopped);
    g_free(tree);
}

void command_tree_order(CommandTree *tree, Order order)
{
    bool kills = order == ORDER_KILL || clock_steady() >= tree->kill_at;
    if (!kills && !isnan(tree->kill_at))
        return;
    /* Stopped first, so that no shell sees its child die and goes on to the next command. */
    if (kills || order != ORDER_RESUME)
        stop(tree);
    if (kills || order == ORDER_END) {
        signal_stopped(tree, kills ? SIGKILL : SIGTERM);
        tree->kill_at = clock_steady() + END_GRACE_SECONDS;
    }
    if (kills || order != ORDER_PAUSE)
        resume(tree);
}

bool command_tree_is_suspended(const CommandTree *tree)
{
    Process client;
    return process_read(tree->proc, tree->client, &client) && client.state == 'T';
}
