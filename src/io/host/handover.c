#include "io/host/handover.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "io/host/file.h"
#include "io/host/revival.h"

#define LISTENER_FD STDIN_FILENO
/* It stays there when the spawner becomes a newer program. */
#define DAEMON_FD STDOUT_FILENO

/* How long to wait for a daemon before starting one. A judgement: long enough for a daemon that is
 * being replaced to be followed by the next. */
#define POLL_MILLISECONDS 500

typedef struct {
    struct msghdr message;
    struct iovec body;
    char byte;
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(HANDED_FDS * sizeof(int))];
} Handover;

static struct cmsghdr *handover_init(Handover *handover, size_t count)
{
    *handover = (Handover){.message = {.msg_iov = &handover->body,
                                       .msg_iovlen = 1,
                                       .msg_control = handover->control,
                                       .msg_controllen = CMSG_SPACE(count * sizeof(int))},
                           .body = {&handover->byte, 1}};
    struct cmsghdr *header = (struct cmsghdr *)handover->control;
    *header = (struct cmsghdr){.cmsg_len = CMSG_LEN(count * sizeof(int)),
                               .cmsg_level = SOL_SOCKET,
                               .cmsg_type = SCM_RIGHTS};
    return header;
}

bool handover_send(int socket, const int *descriptors, size_t count)
{
    Handover handover;
    memcpy(CMSG_DATA(handover_init(&handover, count)), descriptors, count * sizeof(int));
    return sendmsg(socket, &handover.message, MSG_NOSIGNAL | MSG_DONTWAIT) > 0;
}

/* How many descriptors came, or -1 if no daemon is connected. */
static int receive(int socket, int descriptors[static HANDED_FDS])
{
    Handover handover;
    struct cmsghdr *header = handover_init(&handover, HANDED_FDS);
    if (recvmsg(socket, &handover.message, 0) <= 0)
        return -1;
    size_t bytes = handover.message.msg_controllen ? header->cmsg_len - CMSG_LEN(0) : 0;
    bytes = bytes < HANDED_FDS * sizeof(int) ? bytes : HANDED_FDS * sizeof(int);
    memcpy(descriptors, CMSG_DATA(header), bytes);
    return (int)(bytes / sizeof(int));
}

/* The descriptors came in rising order above the standard three, so no move overwrites one. */
static bool take_places(const int descriptors[static HANDED_FDS])
{
    signal(SIGCHLD, SIG_DFL);
    bool placed = true;
    for (int place = 0; place < HANDED_FDS; place++)
        placed &= dup2(descriptors[place], place) >= 0;
    closefrom(HOME_FD + 1);
    for (int place = LAUNCH_FD; place <= HOME_FD; place++)
        placed &= !fcntl(place, F_SETFD, FD_CLOEXEC);
    return placed;
}

static void note_failure(int record_fd, int cause)
{
    Record record;
    if (!record_read(&record, record_fd))
        return;
    record.trouble_errno = cause;
    record_write(&record, record_fd);
}

/* True in the supervisor. It is born with every signal blocked, so that no order is lost. */
static bool fork_supervisor(const int descriptors[static HANDED_FDS])
{
    sigset_t all, before;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &before);
    pid_t pid = fork();
    if (pid == 0)
        return true;
    if (pid < 0)
        note_failure(descriptors[RECORD_FD], errno);
    sigprocmask(SIG_SETMASK, &before, NULL);
    return false;
}

/* False once the socket is no longer in the home. */
static bool await_daemon(const char *name, ino_t socket)
{
    Revival revival = {0};
    for (int wait = 0;; wait = POLL_MILLISECONDS) {
        if (poll(&(struct pollfd){LISTENER_FD, POLLIN, 0}, 1, wait) > 0) {
            auto_fd int daemon = accept(LISTENER_FD, NULL, NULL);
            return daemon >= 0 && dup2(daemon, DAEMON_FD) >= 0;
        }
        struct stat info;
        if (fstatat(HOME_FD, name, &info, 0) || info.st_ino != socket)
            return false;
        if (wait)
            revival_attempt(HOME_FD, &revival);
    }
}

/* The spawner's starter may have been a job, or have had low soft limits, so these are reset. Each
 * job gets its own limits when it starts. */
static bool shed_surroundings(void)
{
    const unsigned limits[] = {RLIMIT_NOFILE, RLIMIT_FSIZE, RLIMIT_CPU,
                               RLIMIT_AS,     RLIMIT_DATA,  RLIMIT_NPROC};
    for (size_t i = 0; i < sizeof limits / sizeof *limits; i++) {
        struct rlimit limit;
        if (!getrlimit(limits[i], &limit))
            setrlimit(limits[i], &(struct rlimit){limit.rlim_max, limit.rlim_max});
    }
    if (file_read_value(AT_FDCWD, "/proc/self/oom_score_adj", "") > 0)
        file_write(AT_FDCWD, "/proc/self/oom_score_adj", "0");
    /* It may be in its caller's session, but no job may have that one's terminal. */
    int terminal = open("/dev/tty", O_RDWR | O_NONBLOCK);
    ioctl(terminal, TIOCNOTTY);
    file_close(&terminal);
    for (int fd = STDERR_FILENO + 1; fd < HOME_FD; fd++)
        close(fd);
    closefrom(HOME_FD + 1);
    /* Nothing waits for the supervisors: the daemon reads their records. */
    signal(SIGCHLD, SIG_IGN);
    return !chdir("/");
}

bool handover_serve(char *const *argv)
{
    struct stat socket = {0};
    if (!argv[1] || !shed_surroundings())
        return false;
    fstatat(HOME_FD, argv[1], &socket, 0);
    for (int descriptors[HANDED_FDS];;) {
        int count = receive(DAEMON_FD, descriptors);
        if (count < 0 && !await_daemon(argv[1], socket.st_ino))
            return false;
        if (count == 1 && !file_is_at(descriptors[0], AT_FDCWD, "/proc/self/exe")) {
            fexecve(descriptors[0], argv, environ);
            return false;
        }
        if (count == HANDED_FDS && fork_supervisor(descriptors))
            return take_places(descriptors);
        for (int i = 0; i < count; i++)
            close(descriptors[i]);
    }
}

HandoverAnswer handover_await_answer(void)
{
    int descriptors[HANDED_FDS];
    int count = receive(REPORT_FD, descriptors);
    if (count != JOB_FDS)
        return count < 0 ? ANSWER_NONE : ANSWER_END;
    bool placed = true;
    for (int place = 0; place < JOB_FDS; place++) {
        placed &= dup3(descriptors[place], place, place < LAUNCH_FD ? 0 : O_CLOEXEC) >= 0;
        close(descriptors[place]);
    }
    return placed ? ANSWER_JOB : ANSWER_END;
}
