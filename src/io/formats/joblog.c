#include "io/formats/joblog.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "io/formats/draft.h"

struct Joblog {
    char *path;
    int fd;
};

static bool append_text(const Joblog *log, const char *text, GError **error)
{
    off_t before = lseek(log->fd, 0, SEEK_END);
    errno = ENOSPC;
    if (write(log->fd, text, strlen(text)) == (ssize_t)strlen(text))
        return true;
    error_system(error, "cannot write %s", log->path);
    if (before >= 0 && ftruncate(log->fd, before))
        g_prefix_error(error, "a row may be cut short: ");
    return false;
}

Joblog *joblog_open(const char *path, bool append, GError **error)
{
    g_autoptr(Joblog) log = g_new(Joblog, 1);
    int flags = O_CREAT | O_APPEND | O_CLOEXEC | (append ? O_RDWR : O_WRONLY | O_TRUNC);
    int named = draft_descriptor(path);
    *log = (Joblog){g_strdup(path),
                    named < 0 ? open(path, flags, 0666) : fcntl(named, F_DUPFD_CLOEXEC, 0)};
    if (log->fd < 0) {
        error_system(error, "cannot write %s", path);
        return NULL;
    }
    char last = '\n';
    bool has_text = append && pread(log->fd, &last, 1, lseek(log->fd, 0, SEEK_END) - 1) == 1;
    if (!has_text && !append_text(log, JOBLOG_HEADER "\n", error))
        return NULL;
    return last == '\n' || append_text(log, "\n", error) ? g_steal_pointer(&log) : NULL;
}

bool joblog_write(Joblog *log, const JoblogRow *row, GError **error)
{
    /* A space means nothing to a shell, and keeps a spreadsheet from seeing a formula or a quoted
     * cell. */
    const char *guard = *row->command && strchr("=+-@\"", *row->command) ? " " : "";
    g_autofree char *text = g_strdup_printf(
        "%" G_GINT64_FORMAT "\t%s\t%.3f\t%10.3f\t0\t%" G_GINT64_FORMAT "\t%d\t%d\t%s%s\n",
        row->number, row->host ? row->host : ":", row->started, row->seconds, row->output_bytes,
        row->exit, row->signal, guard, row->command);
    return append_text(log, text, error);
}

void joblog_destroy(Joblog *log)
{
    if (!log)
        return;
    if (log->fd >= 0)
        close(log->fd);
    g_free(log->path);
    g_free(log);
}
