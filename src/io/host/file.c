#include "io/host/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

void file_close(const int *fd)
{
    int saved = errno;
    if (*fd >= 0)
        close(*fd);
    errno = saved;
}

int file_open_directory(const char *root, const char *path)
{
    char whole[PATH_MAX];
    if (snprintf(whole, sizeof whole, "%s%s", root, path) >= (int)sizeof whole)
        return -1;
    return open(whole, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

DIR *file_list(int directory, const char *path)
{
    int fd = openat(directory, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *listing = fd < 0 ? NULL : fdopendir(fd);
    if (!listing)
        file_close(&fd);
    return listing;
}

int file_next_number(DIR *listing)
{
    if (!listing)
        return -1;
    for (const struct dirent *entry; (entry = readdir(listing));)
        if (entry->d_name[0] >= '0' && entry->d_name[0] <= '9')
            return (int)(strtol(entry->d_name, NULL, 10) & INT_MAX);
    closedir(listing);
    return -1;
}

bool file_is_at(int fd, int directory, const char *path)
{
    struct stat opened, named;
    return !fstat(fd, &opened) && !fstatat(directory, path, &named, 0) &&
           opened.st_dev == named.st_dev && opened.st_ino == named.st_ino;
}

bool file_is_locked(int fd)
{
    struct flock lock = {.l_type = F_WRLCK};
    return fcntl(fd, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

bool file_read(int directory, const char *path, char *text, size_t size)
{
    auto_fd int fd = openat(directory, path, O_RDONLY | O_CLOEXEC);
    ssize_t length = fd < 0 ? -1 : read(fd, text, size - 1);
    text[length > 0 ? length : 0] = '\0';
    return length >= 0;
}

bool file_write(int directory, const char *path, const char *text)
{
    auto_fd int fd = openat(directory, path, O_WRONLY | O_CLOEXEC);
    return fd >= 0 && write(fd, text, strlen(text)) >= 0;
}

double file_value(const char *text, const char *key)
{
    size_t length = strlen(key);
    while (strncmp(text, key, length) != 0) {
        text = strchr(text, '\n');
        if (!text++)
            return NAN;
    }
    char *end;
    double value = strtod(text + length, &end);
    return end == text + length ? NAN : value;
}

double file_read_value(int directory, const char *path, const char *key)
{
    char text[4096];
    return file_read(directory, path, text, sizeof text) ? file_value(text, key) : NAN;
}

bool file_is_remote(int fd)
{
    /* Only file systems that are known to be local count as local, since there are too many network
     * ones to list. */
    const unsigned zfs = 0x2fc12fc1, bcachefs = 0xca451a4e;
    const unsigned local[] = {EXT4_SUPER_MAGIC,
                              XFS_SUPER_MAGIC,
                              BTRFS_SUPER_MAGIC,
                              F2FS_SUPER_MAGIC,
                              TMPFS_MAGIC,
                              OVERLAYFS_SUPER_MAGIC,
                              zfs,
                              bcachefs};
    struct statfs info;
    if (fstatfs(fd, &info))
        return true;
    for (size_t i = 0; i < sizeof local / sizeof *local; i++)
        if ((unsigned)info.f_type == local[i])
            return false;
    return true;
}

void file_allow_many(void)
{
    struct rlimit limit;
    if (!getrlimit(RLIMIT_NOFILE, &limit))
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
}
