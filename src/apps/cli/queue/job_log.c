#include "apps/cli/queue/job_log.h"

#include <fcntl.h>
#include <math.h>
#include <sys/stat.h>
#include <unistd.h>

#include "apps/cli/copy.h"
#include "io/host/file.h"
#include "io/host/job_files.h"
#include "io/report/terminal.h"

/* How often -f looks for more output. A judgement: cheap, and no visible delay. */
#define POLL_MILLISECONDS 100

/* One of a job's output files, which may not exist yet. */
typedef struct {
    char *path;
    int target;
    int fd;
} Stream;

static bool print_rest(int fd, int target, GError **error)
{
    return fd < 0 || copy_rest(fd, target) || error_system(error, "cannot print the log");
}

static bool print_new(Stream *stream, GError **error)
{
    struct stat info;
    /* Each try starts a new file, or that of -o afresh. */
    if (!fstat(stream->fd, &info) && info.st_size < lseek(stream->fd, 0, SEEK_CUR))
        lseek(stream->fd, 0, SEEK_SET);
    /* That file may also be a FIFO or a device, which has nothing to read back. */
    bool is_replaced = !stat(stream->path, &info) &&
                       (S_ISREG(info.st_mode) || S_ISDIR(info.st_mode)) &&
                       (stream->fd < 0 || !file_is_at(stream->fd, AT_FDCWD, stream->path));
    if (!print_rest(stream->fd, stream->target, error))
        return false;
    if (!is_replaced)
        return true;
    file_close(&stream->fd);
    stream->fd = open(stream->path, O_RDONLY | O_CLOEXEC);
    return print_rest(stream->fd, stream->target, error);
}

static Stream stream_of(const Home *home, const JobView *job, JobFile file)
{
    g_autofree char *name = job_files_name(home, job->id, file);
    Stream stream = {NULL, file == FILE_OUTPUT ? STDOUT_FILENO : STDERR_FILENO, -1};
    stream.path = file == FILE_OUTPUT && job->output && job->directory
                      ? g_canonicalize_filename(job->output, job->directory)
                      : home_short_path(home, name);
    if (isnan(job->started) || !isnan(job->ended))
        stream.fd = job_files_open_try(home, job->id, job->tries, file);
    return stream;
}

bool job_log_print(Client *client, const JobView *job, bool follow, GError **error)
{
    const Home *home = client_home(client);
    /* The file of -o may be an earlier job's. */
    if (job->output && isnan(job->started) && !follow)
        return false;
    Stream out = stream_of(home, job, FILE_OUTPUT), err = stream_of(home, job, FILE_ERRORS);
    while (print_new(&out, error) && print_new(&err, error) && follow) {
        g_autoptr(Message) end = client_receive(client, POLL_MILLISECONDS, error);
        if (*error)
            break;
        follow = !end;
    }
    bool has_log = out.fd >= 0;
    file_close(&out.fd);
    file_close(&err.fd);
    g_free(out.path);
    g_free(err.path);
    return has_log && !*error;
}

bool job_log_print_earlier(const Home *home, const JobView *job, GError **error)
{
    for (int64_t try = 1; try <= job->tries && job->tries > 1; try++) {
        terminal_say("try %" G_GINT64_FORMAT ":", try);
        for (JobFile file = FILE_OUTPUT; try < job->tries && file <= FILE_ERRORS; file++) {
            auto_fd int fd = job_files_open_try(home, job->id, try, file);
            if (!print_rest(fd, file == FILE_OUTPUT ? STDOUT_FILENO : STDERR_FILENO, error))
                return false;
        }
    }
    return true;
}
