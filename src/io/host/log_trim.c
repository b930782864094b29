#include "io/host/log_trim.h"

#include <glib.h>
#include <sys/stat.h>
#include <unistd.h>

#define NOTICE "\n[brim: the middle of this log was removed, to stay within keep-logs]\n"

int64_t log_trim(int fd, int64_t keep)
{
    struct stat info;
    if (fstat(fd, &info))
        return -1;
    const int64_t notice = sizeof NOTICE - 1, part = (keep - notice) / 2;
    /* The log's end is copied to a place that it does not overlap, so a crash cannot damage it. */
    if (info.st_size < 2 * keep)
        return info.st_size;
    g_autofree char *bytes = g_malloc((size_t)(notice + part));
    memcpy(bytes, NOTICE, (size_t)notice);
    if (pread(fd, bytes + notice, (size_t)part, info.st_size - part) != part ||
        pwrite(fd, bytes, (size_t)(notice + part), part) != notice + part ||
        ftruncate(fd, 2 * part + notice))
        return -1;
    return 2 * part + notice;
}
