#include "io/host/inspect.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/openat2.h>
#include <math.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/fields.h"
#include "base/hash.h"
#include "io/host/file.h"

/* The most open files of a process to look at. A judgement: each costs system calls, and a server
 * may have thousands. */
#define MOST_FILES 256
/* A judgement: a smaller file is read at once, so the offset in it says nothing about progress. */
#define LEAST_FILE_BYTES (1 << 20)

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

static OffsetSample offset_in(const Process *process, int fd)
{
    char path[32], text[128];
    snprintf(path, sizeof path, "fdinfo/%d", fd);
    file_read(process->directory, path, text, sizeof text);
    const char *flags = strstr(text, "flags:");
    double offset = file_value(text, "pos:");
    if (!(offset > 0) || !flags ||
        (strtol(flags + strlen("flags:"), NULL, 8) & O_ACCMODE) != O_RDONLY)
        return (OffsetSample){0};
    snprintf(path, sizeof path, "fd/%d", fd);
    struct statx info;
    /* Cached attributes will do, and a file server that is down must not block the daemon. */
    if (statx(process->directory, path, AT_STATX_DONT_SYNC, STATX_TYPE | STATX_SIZE | STATX_INO,
              &info) ||
        !S_ISREG(info.stx_mode) || info.stx_size < LEAST_FILE_BYTES ||
        offset >= (double)info.stx_size)
        return (OffsetSample){0};
    return (OffsetSample){hash_number(info.stx_dev_minor, info.stx_ino) | 1, (double)info.stx_size,
                          offset, 0, 0};
}

OffsetSample inspect_offset(const Process *process)
{
    OffsetSample largest = {0};
    DIR *files = file_list(process->directory, "fdinfo");
    for (int fd, seen = 0; (fd = file_next_number(files)) >= 0;) {
        OffsetSample sample = offset_in(process, fd);
        largest = sample.size > largest.size ? sample : largest;
        if (++seen == MOST_FILES) {
            closedir(files);
            break;
        }
    }
    return largest;
}
