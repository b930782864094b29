#include "formats/joblog.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "formats/text.h"
#include "model/units.h"

#define HEADER "Seq\tHost\tStarttime\tJobRuntime\tSend\tReceive\tExitval\tSignal\tCommand"
#define MOST_BYTES ((size_t)1 << 30)

enum {
    COLUMN_EXIT = 6,
    COLUMN_SIGNAL,
    COLUMN_COMMAND,
    COLUMNS
};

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
    *log = (Joblog){g_strdup(path), open(path, flags, 0666)};
    if (log->fd < 0) {
        error_system(error, "cannot write %s", path);
        return NULL;
    }
    char last = '\n';
    bool has_text = append && pread(log->fd, &last, 1, lseek(log->fd, 0, SEEK_END) - 1) == 1;
    if (!has_text && !append_text(log, HEADER "\n", error))
        return NULL;
    return last == '\n' || append_text(log, "\n", error) ? g_steal_pointer(&log) : NULL;
}

bool joblog_write(Joblog *log, const JoblogRow *row, GError **error)
{
    /* A space means nothing to a shell, and keeps a spreadsheet from seeing a formula. */
    const char *guard = *row->command && strchr("=+-@\"", *row->command) ? " " : "";
    g_autofree char *text = g_strdup_printf(
        "%" G_GINT64_FORMAT "\t:\t%.3f\t%10.3f\t0\t%" G_GINT64_FORMAT "\t%d\t%d\t%s%s\n",
        row->number, row->started, row->seconds, row->output_bytes, row->exit, row->signal, guard,
        row->command);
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

static bool read_row(const char *line, GPtrArray *succeeded, GError **error)
{
    g_auto(GStrv) cells = g_strsplit(line, "\t", COLUMNS);
    if (g_strv_length(cells) < COLUMNS)
        return error_set(error, ERROR_USAGE, "has %u of a joblog's %d tab-separated columns",
                         g_strv_length(cells), COLUMNS);
    int64_t exit, signal;
    if (!units_parse_count(cells[COLUMN_EXIT], -255, 255, &exit, error) ||
        !units_parse_count(cells[COLUMN_SIGNAL], 0, 255, &signal, error))
        return false;
    if (!exit && !signal)
        g_ptr_array_add(succeeded, g_strdup(g_strstrip(cells[COLUMN_COMMAND])));
    return true;
}

GPtrArray *joblog_read_succeeded(const char *path, GError **error)
{
    g_autoptr(GPtrArray) succeeded = g_ptr_array_new_with_free_func(g_free);
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return g_steal_pointer(&succeeded);
    g_auto(GStrv) lines = text_read_lines(path, MOST_BYTES, error);
    if (!lines)
        return NULL;
    bool has_header = false, has_text = false;
    for (size_t index = 0; lines[index]; index++) {
        const char *line = g_strstrip(lines[index]);
        has_text |= *line != '\0';
        if (!g_ascii_strcasecmp(line, HEADER)) {
            has_header = true;
        } else if (has_header && *line && *line != '#' && !read_row(line, succeeded, error)) {
            text_blame(error, path, index);
            return NULL;
        }
    }
    if (has_header || !has_text)
        return g_steal_pointer(&succeeded);
    error_set(error, ERROR_USAGE,
              "not a joblog, which starts with the tab-separated columns Seq, Host, Starttime, "
              "JobRuntime, Send, Receive, Exitval, Signal and Command");
    text_blame(error, path, 0);
    return NULL;
}
