#include "io/host/inspect.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <math.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/fields.h"
#include "io/host/file.h"

/* The column of /proc/PID/stat with a zombie's status, and the first after the name, as proc(5)
 * numbers them. */
#define STAT_EXIT_CODE 52
#define STAT_STATE 3
/* Shells add this to the number of the signal that ended their command. */
#define EXIT_SIGNAL_BASE 128

/* The first version of struct pidfd_info, with its request and the flag for the status. They are
 * from linux/pidfd.h of Linux 6.15, which older systems lack. */
typedef struct {
    uint64_t mask;
    uint64_t cgroup;
    uint32_t ids[11];
    int32_t status;
} PidfdInfo;

#define PIDFD_INFO_REQUEST _IOWR(0xFF, 11, PidfdInfo)
#define PIDFD_HAS_STATUS (1U << 3)

int64_t inspect_user(const Process *process)
{
    double user = file_read_value(process->directory, "status", "Uid:");
    return user >= 0 && user <= UINT32_MAX ? (int64_t)user : -1;
}

int inspect_process_of(int proc, int thread)
{
    char path[24];
    snprintf(path, sizeof path, "%d/status", thread);
    double pid = file_read_value(proc, path, "Tgid:");
    return pid > 0 && pid < INT_MAX ? (int)pid : 0;
}

char **inspect_arguments(const Process *process)
{
    g_autofree char *bytes = g_malloc(INSPECT_MOST_ARGUMENT_BYTES + 1);
    auto_fd int fd = openat(process->directory, "cmdline", O_RDONLY | O_CLOEXEC);
    ssize_t length = fd < 0 ? 0 : read(fd, bytes, INSPECT_MOST_ARGUMENT_BYTES);
    /* A process that has rewritten its arguments leaves padding, or no final NUL. */
    while (length > 0 && !bytes[length - 1])
        length--;
    if (length <= 0)
        return words_from_bytes(process->name, strlen(process->name) + 1);
    bytes[length] = '\0';
    return words_from_bytes(bytes, (size_t)length + 1);
}

char *inspect_directory(const Process *process)
{
    char path[PATH_MAX];
    ssize_t length = readlinkat(process->directory, "cwd", path, sizeof path);
    return g_strndup(path, (size_t)MAX(length, 0));
}

double inspect_file_size(const char *directory, const char *path)
{
    g_autofree char *whole = g_build_filename(*path == '/' ? "/" : directory, path, NULL);
    /* A path lookup can also block on a file server. Kernels before 5.12 cannot be told to use only
     * their cache. */
    struct open_how how = {.flags = O_PATH | O_CLOEXEC, .resolve = RESOLVE_CACHED};
    auto_fd int fd = (int)syscall(SYS_openat2, AT_FDCWD, whole, &how, sizeof how);
    if (fd < 0 && errno == EAGAIN)
        return NAN;
    struct statx info;
    return !statx(fd, fd < 0 ? whole : "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC,
                  STATX_TYPE | STATX_SIZE, &info) &&
                   S_ISREG(info.stx_mode)
               ? (double)info.stx_size
               : NAN;
}

static void add_thread(const Thread *thread, void *sum)
{
    ((Thread *)sum)->run += thread->run;
    ((Thread *)sum)->wait += thread->wait;
}

Thread inspect_threads(const Process *process)
{
    Thread sum = {0};
    process_visit_threads(process, &(TreeVisitor){NULL, add_thread, &sum});
    return sum;
}

/* As wait(2) gives it; 0 if it has been reaped, or is another user's. */
static int zombie_status(int proc, const Process *process)
{
    Process zombie;
    if (!process_open(proc, process->pid, &zombie))
        return 0;
    char text[2048] = "";
    if (zombie.start == process->start && process_has_ended(&zombie))
        file_read(zombie.directory, "stat", text, sizeof text);
    process_close(&zombie);
    const char *column = strrchr(text, ')');
    for (int number = STAT_STATE; column && number <= STAT_EXIT_CODE; number++)
        column = strchr(column + 1, ' ');
    return column ? (int)strtol(column, NULL, 10) : 0;
}

bool inspect_was_killed(int proc, const Process *process, int pidfd)
{
    /* The pidfd has the status only once the zombie has gone, so it is asked second. */
    int status = zombie_status(proc, process);
    PidfdInfo info = {.mask = PIDFD_HAS_STATUS};
    if (!status && pidfd >= 0 && !ioctl(pidfd, PIDFD_INFO_REQUEST, &info) &&
        info.mask & PIDFD_HAS_STATUS)
        status = info.status;
    int signal = WEXITSTATUS(status) - EXIT_SIGNAL_BASE;
    return WIFSIGNALED(status) || signal == SIGHUP || signal == SIGINT || signal == SIGKILL ||
           signal == SIGTERM;
}
