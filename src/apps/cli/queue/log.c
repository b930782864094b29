#include <fcntl.h>
#include <math.h>
#include <sys/stat.h>
#include <unistd.h>

#include "apps/cli/client.h"
#include "apps/cli/commands.h"
#include "apps/cli/copy.h"
#include "apps/cli/options.h"
#include "base/view.h"
#include "io/host/file.h"
#include "io/report/terminal.h"

/* How often -f looks for more output. A judgement: cheap, and no visible delay. */
#define POLL_MILLISECONDS 100

/* One of a job's output files, which may not exist yet. */
typedef struct {
    JobFile file;
    int target;
    int fd;
} Stream;

static bool print_new(const Home *home, int64_t job, Stream *stream, GError **error)
{
    if (stream->fd < 0)
        stream->fd = home_open_job_file(home, job, stream->file, O_RDONLY);
    struct stat info;
    if (fstat(stream->fd, &info))
        return true;
    /* Each try starts the file afresh. */
    if (info.st_size < lseek(stream->fd, 0, SEEK_CUR))
        lseek(stream->fd, 0, SEEK_SET);
    return copy_rest(stream->fd, stream->target) || error_system(error, "cannot print the log");
}

static bool print_log(Client *client, const JobView *job, bool follow, GError **error)
{
    const Home *home = client_home(client);
    Stream out = {FILE_OUTPUT, STDOUT_FILENO, -1}, err = {FILE_ERRORS, STDERR_FILENO, -1};
    while (print_new(home, job->id, &out, error) && print_new(home, job->id, &err, error) &&
           follow) {
        g_autoptr(Message) end = client_receive(client, POLL_MILLISECONDS, error);
        if (*error)
            break;
        follow = !end;
    }
    bool has_log = out.fd >= 0;
    file_close(&out.fd);
    file_close(&err.fd);
    return has_log;
}

int command_log(char **argv, GError **error)
{
    gboolean follow = false;
    const GOptionEntry entries[] = {
        OPTION_FLAG("follow", 'f', &follow, "go on printing until the job ends"), {0}};
    const Usage usage = {"log [OPTION...] ID",
                         "Print what a job has written to its standard output and error.",
                         {entries},
                         false};
    g_auto(GStrv) ids = options_parse_ids(&usage, argv, IDS_ONE, error);
    g_autoptr(Client) client = ids ? client_new(error) : NULL;
    const Request request = {.ids = ids};
    g_autoptr(Message) reply =
        client ? client_ask(client, client_request("show", &request), error) : NULL;
    g_auto(JobView) job = {0};
    if (!reply || !message_take(reply, job_view_fields, &job))
        return 0;
    client_stand(client, client_request("await", &request), true);
    if (print_log(client, &job, follow, error) || *error)
        return 0;
    if (!isnan(job.ended) && job.output_bytes)
        return error_set(error, ERROR_FAILED, "the log of job %s is gone: %s", *ids,
                         isnan(job.run) ? "logs are kept up to the size keep-logs"
                                        : "its `brim run` printed it");
    if (isnan(job.started))
        terminal_say("job %s %s", *ids,
                     isnan(job.ended) && !follow ? "has not started" : "did not run");
    return 0;
}
