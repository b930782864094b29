#include "io/host/revival.h"

#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "io/host/clock.h"
#include "io/host/file.h"

#define DAEMON_NAME "brimd"
/* The pause between attempts to start a daemon stops doubling here. A judgement. */
#define LONGEST_PAUSE_SECONDS 60
/* How often to look whether a daemon has done its part. A judgement: cheap, and no visible
 * delay. */
#define POLL_MICROSECONDS 100000

bool revival_is_wanted(int home)
{
    struct stat info;
    const char *path = getenv("BRIM_HOME");
    return !fstatat(home, HOME_LOCK, &info, 0) && info.st_size && path &&
           file_is_at(home, AT_FDCWD, path);
}

static bool is_due(int home)
{
    auto_fd int fd = openat(home, HOME_LOCK, O_RDWR | O_CLOEXEC);
    return fd >= 0 && !file_is_locked(fd) && revival_is_wanted(home);
}

void revival_attempt(int home, Revival *revival)
{
    char path[PATH_MAX] = "";
    if (clock_steady() < revival->next_at || !is_due(home) ||
        readlink("/proc/self/exe", path, sizeof path - sizeof DAEMON_NAME) <= 0)
        return;
    memcpy(strrchr(path, '/') + 1, DAEMON_NAME, sizeof DAEMON_NAME);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        posix_spawn_file_actions_addopen(&actions, fd, "/dev/null", O_RDWR, 0);
    char flag[] = REVIVAL_FLAG;
    posix_spawn(NULL, path, &actions, NULL, (char *[]){path, flag, NULL}, environ);
    posix_spawn_file_actions_destroy(&actions);
    if (revival->pause < LONGEST_PAUSE_SECONDS)
        revival->pause = revival->pause > 0 ? 2 * revival->pause : 1;
    revival->next_at = clock_steady() + revival->pause;
}

void revival_await_removal(int home, int file)
{
    setsid();
    signal(SIGCHLD, SIG_IGN);
    Revival revival = {0};
    struct stat info;
    do {
        revival_attempt(home, &revival);
        usleep(POLL_MICROSECONDS);
    } while (!fstat(file, &info) && info.st_nlink && revival_is_wanted(home));
}
