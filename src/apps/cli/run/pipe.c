#include "apps/cli/run/pipe.h"

#include <poll.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

typedef struct {
    int64_t id;
    int64_t end; /* of its output, among all bytes written */
} Sent;

struct RunPipe {
    const Home *home;
    int fd;
    int64_t written;
    GQueue sent;
};

RunPipe *run_pipe_new(const Home *home, int fd)
{
    struct stat info;
    if (fstat(fd, &info) || !S_ISFIFO(info.st_mode))
        return NULL;
    return g_memdup2(&(RunPipe){home, fd, 0, G_QUEUE_INIT}, sizeof(RunPipe));
}

static void remove_read(RunPipe *pipe, int unread)
{
    for (Sent *sent; (sent = g_queue_peek_head(&pipe->sent)) && sent->end <= pipe->written - unread;
         g_free(g_queue_pop_head(&pipe->sent)))
        home_remove_job_file(pipe->home, sent->id, FILE_SENT);
}

static int count_unread(const RunPipe *pipe)
{
    int unread = 0;
    ioctl(pipe->fd, FIONREAD, &unread);
    return unread;
}

void run_pipe_add(RunPipe *pipe, int64_t bytes, int64_t id)
{
    pipe->written += bytes;
    if (!id)
        return;
    /* With this name the file counts as delivered if the client is killed, since the reader can
     * still read the pipe. */
    home_rename_job_file(pipe->home, id, FILE_OUTPUT, FILE_SENT);
    g_queue_push_tail(&pipe->sent, g_memdup2(&(Sent){id, pipe->written}, sizeof(Sent)));
    remove_read(pipe, count_unread(pipe));
}

void run_pipe_close(RunPipe *pipe)
{
    if (!pipe)
        return;
    bool has_reader = poll(&(struct pollfd){pipe->fd, 0, 0}, 1, 0) <= 0;
    remove_read(pipe, has_reader ? 0 : count_unread(pipe));
    for (Sent *sent; (sent = g_queue_pop_head(&pipe->sent)); g_free(sent))
        home_rename_job_file(pipe->home, sent->id, FILE_SENT, FILE_OUTPUT);
    g_free(pipe);
}
