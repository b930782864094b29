#include "apps/daemon/daemon.h"

#include <errno.h>
#include <fcntl.h>
#include <glib-unix.h>
#include <gsl/gsl_errno.h>
#include <malloc.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "apps/daemon/callers.h"
#include "apps/daemon/exec_clients.h"
#include "apps/daemon/followers.h"
#include "apps/daemon/requests.h"
#include "apps/daemon/takeover.h"
#include "apps/daemon/waiters.h"
#include "io/host/cgroup.h"
#include "io/host/clock.h"
#include "io/host/file.h"
#include "io/host/priority.h"
#include "io/host/revival.h"
#include "io/store/store.h"

/* How often the daemon checks whether it is idle and its home is still there. A judgement: cheap,
 * and prompt enough. */
#define CHORE_SECONDS 2
/* When old jobs are first removed, how often after that, and the pause between pages of that work.
 * These are judgements: removal must not delay a new daemon's first jobs, or hold up requests. */
#define FIRST_COLLECTION_SECONDS 60
#define COLLECTION_SECONDS 3600
#define COLLECTION_PAUSE_MILLISECONDS 20
/* The daemon's log is emptied at this size. A judgement: only its latest lines are of use. */
#define MOST_LOG_BYTES (1 << 20)

static void on_received(Peer *peer, Message *message, void *data)
{
    Daemon *daemon = data;
    daemon->busy_at = clock_steady();
    if (!daemon->is_leaving)
        requests_handle(daemon, peer, message);
}

static void on_caught_up(Peer *peer, void *daemon)
{
    followers_catch_up(((Daemon *)daemon)->followers, peer);
}

static void on_closed(Peer *peer, void *daemon)
{
    followers_drop(((Daemon *)daemon)->followers, peer);
    waiters_drop(((Daemon *)daemon)->waiters, peer);
    exec_clients_end(((Daemon *)daemon)->exec_clients, peer, NULL);
    callers_drop(((Daemon *)daemon)->callers, peer);
}

static void on_run_job_ended(int64_t batch, const JobView *job, void *daemon)
{
    followers_tell_job(((Daemon *)daemon)->followers, batch, job);
}

static void on_run_ended(const RunView *run, void *daemon)
{
    followers_tell_end(((Daemon *)daemon)->followers, run);
}

static void on_jobs_ended(void *daemon)
{
    waiters_check_soon(((Daemon *)daemon)->waiters);
}

static void on_jobs_stranded(void *daemon)
{
    callers_ask_for_spawner(((Daemon *)daemon)->callers);
}

static void on_exec_answered(int64_t job, ExecAnswer answer, void *daemon)
{
    exec_clients_answer(((Daemon *)daemon)->exec_clients, job, answer);
}

static int64_t job_of(int pid, void *queue)
{
    return queue_job_of(queue, pid);
}

/* A daemon that started by itself gets a signal when its starter's session ends. Another then takes
 * over, so that the jobs of other sessions need not wait. */
static gboolean on_signal(void *data)
{
    Daemon *daemon = data;
    daemon_leave(daemon, daemon->stays ? LEAVE_FOR_GOOD : LEAVE_FOR_ANOTHER);
    return G_SOURCE_CONTINUE;
}

static gboolean on_collect(void *data)
{
    Daemon *daemon = data;
    const Settings *settings = daemon->settings;
    Retention retention = {settings->keep_jobs, settings->keep_logs, settings->keep_history, false};
    Removed removed = {0};
    Page page;
    g_autoptr(GError) error = NULL;
    if (queue_collect(daemon->queue, &(Request){.cursor = daemon->collected_to}, &retention,
                      &removed, &page, &error) &&
        page.more) {
        daemon->collected_to = page.cursor;
        return G_SOURCE_CONTINUE;
    }
    if (error || !watch_forget(daemon->watch, retention.history, &removed.learned_runs, &error))
        g_printerr("cannot remove old jobs: %s\n", error->message);
    daemon->has_collected = true;
    daemon->collector = 0;
    return G_SOURCE_REMOVE;
}

static void collect(Daemon *daemon)
{
    daemon->has_collected = false;
    daemon->collected_to = 0;
    daemon->collect_at = clock_steady() + COLLECTION_SECONDS;
    daemon->collector = g_timeout_add(COLLECTION_PAUSE_MILLISECONDS, on_collect, daemon);
}

static void trim_log(void)
{
    struct stat info;
    if (!fstat(STDERR_FILENO, &info) && info.st_size > MOST_LOG_BYTES &&
        ftruncate(STDERR_FILENO, 0))
        g_printerr("cannot empty this log: %s\n", g_strerror(errno));
}

static gboolean on_chores(void *data)
{
    Daemon *daemon = data;
    double now = clock_steady(), idle = now - daemon->busy_at;
    if (server_sweep(daemon->server) || queue_is_busy(daemon->queue))
        daemon->busy_at = now;
    else if (idle < 2 * CHORE_SECONDS)
        malloc_trim(0);
    if (!daemon->stays)
        trim_log();
    bool leaves = now > daemon->busy_at + daemon->settings->idle_exit && !daemon->stays &&
                  !watch_is_on(daemon->watch);
    bool is_gone = home_is_emptied(daemon->home);
    if (!is_gone && !daemon->collector &&
        (now >= daemon->collect_at || (leaves && !daemon->has_collected)))
        collect(daemon);
    /* The clients of runs can do nothing without the home. */
    if (is_gone)
        queue_end_runs(daemon->queue);
    if (is_gone || (leaves && daemon->has_collected))
        daemon_leave(daemon, LEAVE_FOR_GOOD);
    else
        server_keep_listening(daemon->server);
    return G_SOURCE_CONTINUE;
}

/* Whoever started it may have had tight limits, which suit their jobs but not the daemon. */
static void shed_surroundings(void)
{
    const int limits[] = {RLIMIT_NOFILE, RLIMIT_FSIZE, RLIMIT_CPU,
                          RLIMIT_AS,     RLIMIT_DATA,  RLIMIT_NPROC};
    for (size_t i = 0; i < G_N_ELEMENTS(limits); i++) {
        struct rlimit limit;
        if (!getrlimit((unsigned)limits[i], &limit))
            setrlimit((unsigned)limits[i], &(struct rlimit){limit.rlim_max, limit.rlim_max});
    }
    cgroups_leave_job(0);
    umask(077);
    closefrom(STDERR_FILENO + 1);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    signal(SIGCHLD, SIG_DFL);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    if (!freopen("/dev/null", "r", stdin))
        exit(1);
}

/* The daemon's starter may have been a job, which can run at idle priority and is the first to be
 * killed for memory. The daemon must not inherit that. */
static void detach(void)
{
    setsid();
    priority_set((Priority){0});
    if (file_read_value(AT_FDCWD, "/proc/self/oom_score_adj", "") > 0)
        file_write(AT_FDCWD, "/proc/self/oom_score_adj", "0");
}

/* The starter takes anything on standard error for a failure, so warnings wait for the log. */
static GString *early_warnings;

static void hold_warning(const char *text)
{
    g_string_append(early_warnings, text);
}

/* Closing the starter's pipe tells it that the daemon listens. */
static void move_errors_to_log(const Home *home)
{
    g_autofree char *path = home_short_path(home, HOME_LOG);
    auto_fd int log = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    dup2(log >= 0 ? log : STDOUT_FILENO, STDERR_FILENO);
    g_set_printerr_handler(NULL);
    fputs(early_warnings->str, stderr);
}

bool daemon_prepare(Daemon *daemon, bool stays, GError **error)
{
    *daemon = (Daemon){.stays = stays};
    if (!stays) {
        detach();
        early_warnings = g_string_new("");
        g_set_printerr_handler(hold_warning);
    }
    shed_surroundings();
    daemon->callers = callers_new(daemon);
    daemon->followers = followers_new(daemon);
    daemon->waiters = waiters_new(daemon);
    daemon->exec_clients = exec_clients_new(daemon);
    gsl_set_error_handler_off();
    store_set_up();
    daemon->settings = settings_load(error);
    daemon->home = daemon->settings ? home_open(error) : NULL;
    return daemon->home;
}

static bool is_wanted(const Home *home)
{
    auto_fd int folder = file_open_directory("", home_path(home));
    return revival_is_wanted(folder);
}

bool daemon_open(Daemon *daemon, GError **error)
{
    if (!(daemon->stays ? takeover_lock : home_lock)(daemon->home, error) ||
        (daemon->is_revived && !is_wanted(daemon->home)))
        return false;
    if (chdir("/"))
        return error_system(error, "cannot enter /");
    QueueListener listener = {on_run_job_ended, on_run_ended,     on_jobs_ended,
                              on_jobs_stranded, on_exec_answered, daemon};
    daemon->queue = queue_open(daemon->home, daemon->settings->cgroup, listener, error);
    if (!daemon->queue)
        return false;
    daemon->watch = watch_open(&(WatchSetup){daemon->home, "", job_of, daemon->queue});
    queue_set_watch(daemon->queue, daemon->watch);
    g_autofree char *socket = home_short_path(daemon->home, HOME_SOCKET);
    daemon->server =
        server_listen(socket, (ServerHandlers){on_received, on_caught_up, on_closed, daemon});
    return daemon->server ||
           error_system(error, "cannot listen on %s/" HOME_SOCKET, home_path(daemon->home));
}

void daemon_serve(Daemon *daemon)
{
    if (!daemon->stays)
        move_errors_to_log(daemon->home);
    home_want_daemon(daemon->home, true);
    g_unix_signal_add(SIGTERM, on_signal, daemon);
    g_unix_signal_add(SIGINT, on_signal, daemon);
    g_timeout_add_seconds(CHORE_SECONDS, on_chores, daemon);
    daemon->busy_at = clock_steady();
    daemon->collect_at = daemon->busy_at + FIRST_COLLECTION_SECONDS;
    daemon->loop = g_main_loop_new(NULL, false);
    g_main_loop_run(daemon->loop);
    g_main_loop_unref(daemon->loop);
}

int daemon_close(Daemon *daemon, const GError *error)
{
    server_destroy(daemon->server);
    queue_destroy(daemon->queue);
    watch_destroy(daemon->watch);
    exec_clients_destroy(daemon->exec_clients);
    waiters_destroy(daemon->waiters);
    followers_destroy(daemon->followers);
    callers_destroy(daemon->callers);
    home_destroy(daemon->home);
    settings_destroy(daemon->settings);
    if (!error)
        return 0;
    fprintf(stderr, "%s%s\n", daemon->stays ? "brim: " : "", error->message);
    return error_is(error, ERROR_USAGE) ? 2 : 1;
}
