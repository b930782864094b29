#include "drivers/queue/spawners.h"

#include <fcntl.h>
#include <glib-unix.h>
#include <math.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "drivers/queue/timers.h"
#include "io/host/clock.h"
#include "io/host/file.h"
#include "io/host/logout.h"
#include "io/host/process.h"
#include "io/host/scope.h"
#include "io/host/spawner.h"
#include "io/host/surroundings.h"
#include "io/store/surroundings.h"

/* A spawner keeps its caller's cgroup and mounts in use, so it soon goes once it has no jobs. */
#define REVIEW_SECONDS 2
#define REST_SECONDS 0.2
#define LEAVE_MILLISECONDS 200

static void disconnect(Spawner *spawner)
{
    g_clear_handle_id(&spawner->watch, g_source_remove);
    file_close(&spawner->socket);
    spawner->socket = -1;
}

static void spawner_destroy(void *data)
{
    Spawner *spawner = data;
    disconnect(spawner);
    file_close(&spawner->cgroup);
    cgroups_destroy(spawner->cgroups);
    surroundings_clear(&spawner->surroundings);
    g_free(spawner->trouble);
    g_free(spawner);
}

static gboolean on_review(void *data)
{
    Queue *queue = data;
    queue->reviewer = 0;
    spawners_review(queue);
    return G_SOURCE_REMOVE;
}

static void review_later(Queue *queue)
{
    if (!queue->reviewer)
        queue->reviewer = g_timeout_add_seconds(REVIEW_SECONDS, on_review, queue);
}

static Spawner *known(const Queue *queue, int64_t key)
{
    for (guint i = 0; i < queue->spawners->len; i++)
        if (((const Spawner *)queue->spawners->pdata[i])->surroundings.key == key)
            return queue->spawners->pdata[i];
    return NULL;
}

/* The cgroup that its process is in: its scope if it has one, or else its caller's. */
static char *find_cgroup(const Spawner *spawner)
{
    const Surroundings *caller = &spawner->surroundings;
    char *scope =
        scope_find("", getuid(), home_path(spawner->queue->home), caller->key, caller->cgroup);
    return scope ? scope : g_strdup(caller->cgroup);
}

/* Each new process of a spawner may be in another cgroup than the last. */
static void locate(Spawner *spawner)
{
    g_autofree char *cgroup = find_cgroup(spawner);
    cgroups_destroy(spawner->cgroups);
    spawner->cgroups = cgroups_open("", cgroup);
    spawner->logout_danger = logout_danger("", g_get_user_name(), cgroup);
    spawner->cgroup_path = spawner->queue->uses_cgroups ? cgroups_writable(spawner->cgroups) : NULL;
    auto_fd int folder = spawner->cgroup_path ? file_open_directory("", spawner->cgroup_path) : -1;
    /* The descriptor keeps its number, because the meters of running jobs have borrowed it. */
    if (folder >= 0)
        spawner->cgroup = spawner->cgroup < 0 ? fcntl(folder, F_DUPFD_CLOEXEC, 0)
                                              : dup3(folder, spawner->cgroup, O_CLOEXEC);
    spawner->queue->has_read_processes = false;
}

/* Takes over the surroundings. */
static Spawner *add(Queue *queue, Surroundings surroundings)
{
    Spawner *spawner = g_new(Spawner, 1);
    *spawner = (Spawner){.queue = queue,
                         .surroundings = surroundings,
                         .cgroup = -1,
                         .socket = -1,
                         .pool = pool_new(),
                         .needed_at = clock_steady()};
    locate(spawner);
    g_ptr_array_add(queue->spawners, spawner);
    review_later(queue);
    return spawner;
}

Spawner *spawners_meet(Queue *queue, const Surroundings *caller)
{
    Spawner *spawner = known(queue, caller->key);
    if (spawner && !g_strcmp0(spawner->surroundings.boot, queue->boot))
        return spawner;
    spawner = spawner ? spawner : add(queue, surroundings_copy(caller));
    Surroundings *own = &spawner->surroundings;
    g_free(own->boot);
    g_strfreev(own->limited_by);
    own->boot = g_strdup(queue->boot);
    own->limited_by = cgroups_limiting(spawner->cgroups);
    return spawner;
}

/* A store of the first version did not keep a job's surroundings. The daemon's stand in, unless sg
 * or newgrp gave it another group than the user's own. */
static Spawner *guess(Queue *queue)
{
    const struct passwd *user = getpwuid(getuid());
    if (!user || user->pw_gid == getegid())
        return queue->own_spawner;
    Surroundings usual = surroundings_copy(&queue->own_spawner->surroundings);
    g_free(usual.groups);
    usual.groups = surroundings_groups_at_login(user);
    usual.key = 0;
    return add(queue, usual);
}

Spawner *spawners_find(Queue *queue, int64_t key)
{
    Spawner *spawner = known(queue, key);
    if (!spawner && !key)
        return guess(queue);
    if (spawner)
        return spawner;
    Surroundings stored = store_surroundings(queue->store, key);
    if (surroundings_are_sound(&stored) && stored.limited_by)
        return add(queue, stored);
    surroundings_clear(&stored);
    return NULL;
}

void spawners_save(Spawner *spawner)
{
    Store *store = spawner->queue->store;
    g_auto(Surroundings) stored = store_surroundings(store, spawner->surroundings.key);
    if (g_strcmp0(stored.boot, spawner->surroundings.boot))
        store_save_surroundings(store, &spawner->surroundings);
}

void spawners_note_start(Spawner *spawner, const char *cause)
{
    if (cause && !spawner->trouble)
        spawner->trouble_since = clock_steady();
    spawner->rests_until = cause ? clock_steady() + REST_SECONDS : 0;
    g_free(spawner->trouble);
    spawner->trouble = g_strdup(cause);
}

static gboolean on_hang_up(int fd G_GNUC_UNUSED, GIOCondition condition G_GNUC_UNUSED, void *data)
{
    Spawner *spawner = data;
    Queue *queue = spawner->queue;
    spawner->watch = 0;
    disconnect(spawner);
    /* One that dies as it starts must not be started over and over. */
    spawner->rests_until = fmax(spawner->rests_until, spawner->connected_at + REST_SECONDS);
    spawners_review(queue);
    dispatch_soon(queue);
    return G_SOURCE_REMOVE;
}

static bool is_resting(const Spawner *spawner)
{
    return clock_steady() < spawner->rests_until;
}

/* Whether it runs, or is the daemon's own, which the daemon can always start. */
static bool reach(Spawner *spawner)
{
    Queue *queue = spawner->queue;
    int64_t key = spawner->surroundings.key;
    bool is_own = spawner == queue->own_spawner;
    if (spawner->socket >= 0 || (is_own ? is_resting(spawner) : spawner->is_absent))
        return is_own || spawner->socket >= 0;
    g_autoptr(GError) error = NULL;
    if (is_own && !spawner_start(queue->home, key, queue->spawner_program, &error))
        spawners_note_start(spawner, error->message);
    spawner->socket = spawner_connect(queue->home, key, queue->spawner_program);
    spawner->is_absent = spawner->socket < 0;
    if (spawner->is_absent)
        return is_own;
    spawner->watch = g_unix_fd_add(spawner->socket, G_IO_HUP | G_IO_ERR, on_hang_up, spawner);
    spawner->connected_at = clock_steady();
    locate(spawner);
    review_later(queue);
    return true;
}

static bool can_replace(const Spawner *offered, const Spawner *wanted)
{
    return !surroundings_obstacle(&offered->surroundings, &wanted->surroundings);
}

/* Where a login session's processes are killed at logout, the daemon may be in a safer place. */
static bool is_safer_with_daemon(const Spawner *wanted)
{
    const Spawner *own = wanted->queue->own_spawner;
    return wanted->logout_danger && !own->logout_danger && can_replace(own, wanted) &&
           cgroups_most_tasks(wanted->cgroups) >=
               fmin(cgroups_most_tasks(own->cgroups), AMPLE_TASKS);
}

static Spawner *choose(Spawner *wanted, bool for_run)
{
    const Queue *queue = wanted->queue;
    if (!for_run && is_safer_with_daemon(wanted))
        wanted = queue->own_spawner;
    if (reach(wanted))
        return wanted;
    for (guint i = 0; !for_run && i < queue->spawners->len; i++) {
        Spawner *other = queue->spawners->pdata[i];
        if (can_replace(other, wanted) && reach(other))
            return other;
    }
    return NULL;
}

Spawner *spawners_choose(const Group *group)
{
    /* Its clients start its jobs, so only the surroundings matter. */
    if (group->batch->is_exec)
        return group->spawner;
    Spawner *spawner = choose(group->spawner, group->batch->attached);
    return spawner && spawner->socket >= 0 && !is_resting(spawner) ? spawner : NULL;
}

char *spawners_explain(const Group *group)
{
    const Spawner *wanted = group->spawner;
    const Spawner *spawner = choose(group->spawner, group->batch->attached);
    if (spawner || group->batch->attached)
        return g_strdup(spawner && spawner->trouble ? spawner->trouble : "its spawner is starting");
    return g_strdup_printf(
        "it was submitted with other %s than the daemon has, and the process that kept them has "
        "ended; give any brim command from there, or `brim resume --here` to run it with yours",
        surroundings_obstacle(&group->queue->own_spawner->surroundings, &wanted->surroundings));
}

const char *spawners_logout_danger(Spawner *caller)
{
    /* Lingering may have been turned on or off since. */
    Spawner *both[] = {caller, caller->queue->own_spawner};
    for (size_t i = 0; i < G_N_ELEMENTS(both); i++) {
        g_autofree char *cgroup = find_cgroup(both[i]);
        both[i]->logout_danger = logout_danger("", g_get_user_name(), cgroup);
    }
    return is_safer_with_daemon(caller) ? NULL : caller->logout_danger;
}

static void note_need(Spawner *wanted, bool for_run, double now)
{
    Spawner *chosen = wanted ? choose(wanted, for_run) : NULL;
    if (chosen)
        chosen->needed_at = now;
    if (wanted) {
        wanted->needed_at = now;
        wanted->is_stranded |= !chosen;
    }
}

/* False if the store cannot say. */
static bool note_needs(Queue *queue, double now)
{
    for (guint i = 0; i < queue->spawners->len; i++)
        ((Spawner *)queue->spawners->pdata[i])->is_stranded = false;
    for (guint i = 0; i < queue->runs->len; i++)
        if (!((Group *)queue->runs->pdata[i])->batch->is_exec)
            note_need(((Group *)queue->runs->pdata[i])->spawner, true, now);
    g_autoptr(GArray) keys = store_needed_surroundings(queue->store);
    for (guint i = 0; i < keys->len; i++)
        note_need(spawners_find(queue, g_array_index(keys, int64_t, i)), false, now);
    return store_check(queue->store, NULL);
}

static void dismiss(Spawner *spawner, int milliseconds)
{
    if (spawner->socket >= 0 || spawner != spawner->queue->own_spawner)
        spawner_dismiss(spawner->queue->home, spawner->surroundings.key);
    if (spawner->socket >= 0 && !shutdown(spawner->socket, SHUT_WR))
        poll(&(struct pollfd){spawner->socket, POLLIN, 0}, 1, milliseconds);
    disconnect(spawner);
}

void spawners_review(Queue *queue)
{
    double now = clock_steady();
    bool is_known = note_needs(queue, now);
    for (guint i = queue->spawners->len; is_known && i-- > 0;) {
        Spawner *spawner = queue->spawners->pdata[i];
        if (now < spawner->needed_at + REVIEW_SECONDS / 2.0)
            continue;
        dismiss(spawner, 0);
        if (!spawner->references)
            g_ptr_array_remove_index(queue->spawners, i);
    }
    /* The spawners that the daemon started itself are its only children. */
    while (waitpid(-1, NULL, WNOHANG) > 0)
        continue;
    if (queue->spawners->len > 1 || queue->own_spawner->socket >= 0 ||
        waitpid(-1, NULL, WNOHANG) >= 0)
        review_later(queue);
    if (queue_has_stranded_jobs(queue))
        queue->listener.jobs_stranded(queue->listener.data);
}

bool spawners_open(Queue *queue, bool use_cgroups, GError **error)
{
    const Machine *machine = monitor_machine(queue->monitor);
    queue->uses_cgroups = use_cgroups;
    queue->boot = g_strdup_printf("%s %" G_GINT64_FORMAT, machine_boot(machine),
                                  process_start(machine_proc(machine), 1));
    queue->spawners = g_ptr_array_new_with_free_func(spawner_destroy);
    g_auto(Surroundings) own = surroundings_of_self();
    queue->own_spawner = spawners_meet(queue, &own);
    queue->own_spawner->references++;
    queue->spawner_program = spawner_open_program(error);
    return queue->spawner_program >= 0;
}

void spawners_adopt(Queue *queue)
{
    g_autoptr(GArray) keys = spawner_keys(queue->home);
    for (guint i = 0; i < keys->len; i++) {
        int64_t key = g_array_index(keys, int64_t, i);
        Spawner *spawner = spawners_find(queue, key);
        if (spawner)
            reach(spawner);
        else if (store_check(queue->store, NULL))
            spawner_dismiss(queue->home, key);
    }
    spawners_review(queue);
}

void spawners_close(Queue *queue)
{
    double now = clock_steady();
    bool is_known = queue->store && note_needs(queue, now);
    for (guint i = 0; is_known && i < queue->spawners->len; i++)
        if (((const Spawner *)queue->spawners->pdata[i])->needed_at < now)
            dismiss(queue->spawners->pdata[i], LEAVE_MILLISECONDS);
    g_clear_handle_id(&queue->reviewer, g_source_remove);
}

bool queue_has_stranded_jobs(const Queue *queue)
{
    for (guint i = 0; i < queue->spawners->len; i++)
        if (((const Spawner *)queue->spawners->pdata[i])->is_stranded)
            return true;
    return false;
}

bool queue_is_freer_with(Queue *queue, const Surroundings *caller)
{
    const Surroundings *own = &queue->own_spawner->surroundings;
    return g_str_equal(caller->namespaces, own->namespaces) &&
           surroundings_are_freer(&spawners_meet(queue, caller)->surroundings, own);
}

bool queue_reach_spawner(Queue *queue, const Surroundings *caller)
{
    Spawner *spawner = spawners_meet(queue, caller);
    spawner->is_absent = false;
    spawner->needed_at = clock_steady();
    return reach(spawner);
}

bool queue_wants_spawner(Queue *queue, const Surroundings *caller)
{
    if (!queue_has_stranded_jobs(queue))
        return false;
    const Spawner *offered = spawners_meet(queue, caller);
    bool is_wanted = false;
    for (guint i = 0; i < queue->spawners->len; i++) {
        const Spawner *wanted = queue->spawners->pdata[i];
        is_wanted |= wanted->is_stranded && can_replace(offered, wanted);
    }
    if (!is_wanted || !queue_reach_spawner(queue, caller))
        return is_wanted;
    note_needs(queue, clock_steady());
    dispatch_soon(queue);
    return false;
}
