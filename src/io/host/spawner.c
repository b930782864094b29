#include "io/host/spawner.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "io/host/caller.h"
#include "io/host/cgroup.h"
#include "io/host/command.h"
#include "io/host/file.h"
#include "io/host/handover.h"
#include "io/host/priority.h"
#include "io/host/scope.h"

/* Sockets lie in the home itself, since a full disk has no room for a new folder. */
#define NAME_PREFIX "spawner-"
/* How long systemd may take over a scope. It is sd-bus's own default for one call. */
#define SCOPE_SECONDS 25

int spawner_open_program(GError **error)
{
    g_autofree char *path = caller_helper_path("brim-supervisor");
    int program = open(path, O_RDONLY | O_CLOEXEC);
    if (program < 0)
        error_system(error, "cannot open %s", path);
    return program;
}

static char *name_of(int64_t key)
{
    return g_strdup_printf(NAME_PREFIX "%" G_GINT64_MODIFIER "x", key);
}

static struct sockaddr_un address_of(const Home *home, int64_t key)
{
    g_autofree char *name = name_of(key);
    g_autofree char *path = home_short_path(home, name);
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    g_strlcpy(address.sun_path, path, sizeof address.sun_path);
    return address;
}

static int connect_to(const struct sockaddr_un *address)
{
    int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd >= 0 && !connect(fd, (const struct sockaddr *)address, sizeof *address))
        return fd;
    file_close(&fd);
    return -1;
}

static int listen_at(const struct sockaddr_un *address)
{
    unlink(address->sun_path);
    int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    /* The file takes its mode from the socket. */
    if (fd >= 0 && !fchmod(fd, 0600) &&
        !bind(fd, (const struct sockaddr *)address, sizeof *address) && !listen(fd, SOMAXCONN))
        return fd;
    file_close(&fd);
    return -1;
}

static bool spawn(const Home *home, int64_t key, int program, int listener, int folder)
{
    /* Above HOME_FD, where no action below replaces it. */
    auto_fd int safe = fcntl(program, F_DUPFD_CLOEXEC, HOME_FD + 1);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, listener, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, folder, HOME_FD);
    for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++)
        posix_spawn_file_actions_addopen(&actions, fd, "/dev/null", O_RDWR, 0);
    posix_spawnattr_t attributes;
    sigset_t signals;
    sigfillset(&signals);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &signals);
    sigdelset(&signals, SIGTERM);
    posix_spawnattr_setsigmask(&attributes, &signals);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK |
                                              POSIX_SPAWN_SETSIGDEF);
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", safe);
    g_autofree char *name = name_of(key);
    g_auto(GStrv) environment = home_daemon_environment(home);
    char title[] = "brim-supervisor";
    pid_t pid;
    int failure =
        posix_spawn(&pid, path, &actions, &attributes, (char *[]){title, name, NULL}, environment);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    if (!failure)
        cgroups_leave_job(pid);
    errno = failure;
    return !failure;
}

static bool wants_scope(const Home *home, int64_t key)
{
    const char *runtime = g_getenv("XDG_RUNTIME_DIR");
    g_autofree char *bus = runtime ? g_build_filename(runtime, "bus", NULL) : NULL;
    /* A priority counts only within a cgroup, so it would mean nothing to the caller's other work.
     */
    if (!bus || access(bus, W_OK) || getpriority(PRIO_PROCESS, 0) ||
        priority_get().policy == SCHED_IDLE)
        return false;
    g_autofree char *caller = cgroups_membership("");
    g_autofree char *scope = scope_for(getuid(), home_path(home), key, caller);
    return scope && !scope_is_lost_sooner("", g_get_user_name(), caller, scope) &&
           scope_has_same_limits("", caller, scope);
}

static bool start_in_scope(const Home *home, int64_t key)
{
    g_autofree char *program = caller_helper_path("brim-scope");
    g_autofree char *number = g_strdup_printf("%" G_GINT64_FORMAT, key);
    g_autofree char *variable = g_strconcat("BRIM_HOME=", home_path(home), NULL);
    g_autoptr(GString) output = host_command(
        (const char *[]){program, "spawner", number, NULL},
        (const char *[]){variable, "DBUS_SESSION_BUS_ADDRESS", NULL}, SCOPE_SECONDS, NULL);
    return output != NULL;
}

bool spawner_start(const Home *home, int64_t key, int program, GError **error)
{
    g_autofree char *path = home_short_path(home, ".");
    auto_fd int folder = file_open_directory("", path);
    struct sockaddr_un address = address_of(home, key);
    /* Callers may race here. A spawner that loses its socket to another ends by itself. */
    auto_fd int existing = connect_to(&address);
    if (existing >= 0 || (wants_scope(home, key) && start_in_scope(home, key)))
        return true;
    auto_fd int listener = listen_at(&address);
    return (listener >= 0 && spawn(home, key, program, listener, folder)) ||
           error_system(error, "cannot start a spawner in %s", home_path(home));
}

int spawner_connect(const Home *home, int64_t key, int program)
{
    struct sockaddr_un address = address_of(home, key);
    int fd = connect_to(&address);
    if (fd >= 0 && handover_send(fd, &program, 1))
        return fd;
    file_close(&fd);
    return -1;
}

void spawner_dismiss(const Home *home, int64_t key)
{
    unlink(address_of(home, key).sun_path);
}

GArray *spawner_keys(const Home *home)
{
    GArray *keys = g_array_new(false, false, sizeof(int64_t));
    g_autofree char *path = home_short_path(home, ".");
    g_autoptr(GDir) entries = g_dir_open(path, 0, NULL);
    int64_t key;
    for (const char *name; entries && (name = g_dir_read_name(entries));)
        if (g_str_has_prefix(name, NAME_PREFIX) &&
            g_ascii_string_to_signed(name + strlen(NAME_PREFIX), 16, 1, INT64_MAX, &key, NULL))
            g_array_append_val(keys, key);
    return keys;
}
