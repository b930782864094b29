#include "io/host/revival.h"

#include <fcntl.h>
#include <limits.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "io/host/file.h"

#define DAEMON_NAME "brimd"

static bool is_due(int home)
{
    auto_fd int fd = openat(home, HOME_LOCK, O_RDWR | O_CLOEXEC);
    struct stat info;
    const char *path = getenv("BRIM_HOME");
    return fd >= 0 && !file_is_locked(fd) && !fstat(fd, &info) && info.st_size && path &&
           file_is_at(home, AT_FDCWD, path);
}

bool revival_attempt(int home)
{
    char path[PATH_MAX] = "";
    if (!is_due(home) || readlink("/proc/self/exe", path, sizeof path - sizeof DAEMON_NAME) <= 0)
        return false;
    memcpy(strrchr(path, '/') + 1, DAEMON_NAME, sizeof DAEMON_NAME);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        posix_spawn_file_actions_addopen(&actions, fd, "/dev/null", O_RDWR, 0);
    posix_spawn(NULL, path, &actions, NULL, (char *[]){path, NULL}, environ);
    posix_spawn_file_actions_destroy(&actions);
    return true;
}
