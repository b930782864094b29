#include "formats/joblog.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "formats/text.h"
#include "model/units.h"

#define HEADER "Seq\tHost\tStarttime\tJobRuntime\tSend\tReceive\tExitval\tSignal\tCommand"
#define MOST_BYTES ((size_t)1 << 30)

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

enum {
    COLUMN_EXIT,
    COLUMN_SIGNAL,
    COLUMN_COMMAND,
    COLUMNS_READ
};

typedef struct {
    int count; /* 0 until the header is found */
    int place[COLUMNS_READ];
} Columns;

/* A joblog has no quoting of its own, but a spreadsheet that saves it adds some. */
static char *cell_text(const char *cell)
{
    size_t length = strlen(cell);
    if (length < 2 || *cell != '"' || cell[length - 1] != '"')
        return g_strstrip(g_strdup(cell));
    g_autoptr(GString) inside = g_string_new_len(cell + 1, (gssize)length - 2);
    size_t quotes = 0;
    for (const char *at = inside->str; *at; at++)
        quotes += *at == '"';
    bool is_quoted = 2 * (size_t)g_string_replace(inside, "\"\"", "\"", 0) == quotes;
    return g_strstrip(g_strdup(is_quoted ? inside->str : cell));
}

static Columns read_header(const char *line)
{
    static const char *const names[COLUMNS_READ] = {"Exitval", "Signal", "Command"};
    g_auto(GStrv) cells = g_strsplit(line, "\t", -1);
    Columns columns = {0};
    unsigned found = 0;
    for (; cells[columns.count]; columns.count++) {
        g_autofree char *name = cell_text(cells[columns.count]);
        for (unsigned i = 0; i < COLUMNS_READ; i++) {
            if (!g_ascii_strcasecmp(name, names[i])) {
                columns.place[i] = columns.count;
                found |= 1U << i;
            }
        }
    }
    return found == (1U << COLUMNS_READ) - 1 ? columns : (Columns){0};
}

static bool read_row(const char *line, const Columns *columns, GPtrArray *succeeded, GError **error)
{
    /* The last column takes the rest, since a command may hold tabs. */
    g_auto(GStrv) cells = g_strsplit(line, "\t", columns->count);
    if ((int)g_strv_length(cells) < columns->count)
        return error_set(error, ERROR_USAGE, "has %u of the header's %d tab-separated columns",
                         g_strv_length(cells), columns->count);
    bool failed = false;
    for (int i = COLUMN_EXIT; i <= COLUMN_SIGNAL; i++) {
        g_autofree char *text = cell_text(cells[columns->place[i]]);
        int64_t value;
        if (!units_parse_count(text, -255, 255, &value, error))
            return false;
        failed |= value != 0;
    }
    if (!failed)
        g_ptr_array_add(succeeded, cell_text(cells[columns->place[COLUMN_COMMAND]]));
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
    Columns columns = {0};
    bool has_text = false;
    for (size_t index = 0; lines[index]; index++) {
        const char *line = lines[index];
        if (!line[strspn(line, " \t")] || *line == '#')
            continue;
        has_text = true;
        if (!columns.count || g_str_equal(line, HEADER)) {
            columns = read_header(line);
        } else if (!read_row(line, &columns, succeeded, error)) {
            text_blame(error, path, index);
            return NULL;
        }
    }
    if (columns.count || !has_text)
        return g_steal_pointer(&succeeded);
    error_set(error, ERROR_USAGE,
              "not a joblog, whose header has Exitval, Signal and Command, separated by tabs");
    text_blame(error, path, 0);
    return NULL;
}
