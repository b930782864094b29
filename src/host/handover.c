#include "host/handover.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

void *handover_init(Handover *handover)
{
    *handover = (Handover){.message = {.msg_iov = &handover->body,
                                       .msg_iovlen = 1,
                                       .msg_control = handover->control,
                                       .msg_controllen = sizeof handover->control},
                           .body = {&handover->byte, 1}};
    struct cmsghdr *header = (struct cmsghdr *)handover->control;
    *header = (struct cmsghdr){.cmsg_len = CMSG_LEN(RECORD_FD * sizeof(int)),
                               .cmsg_level = SOL_SOCKET,
                               .cmsg_type = SCM_RIGHTS};
    return CMSG_DATA(header);
}

/* The descriptors came in rising order above the standard three, so no move overwrites one. */
static bool take_places(int nothing, const int descriptors[static RECORD_FD])
{
    bool placed = dup2(nothing, STDIN_FILENO) >= 0 && setsid() >= 0;
    for (int place = 1; place <= RECORD_FD; place++)
        placed &= dup2(descriptors[place - 1], place) >= 0;
    closefrom(RECORD_FD + 1);
    return placed;
}

/* Like fork, but the child is the daemon's. s390 takes the arguments in another order. */
static int fork_sibling(void)
{
#ifdef __s390__
    return (int)syscall(SYS_clone, 0, CLONE_PARENT | SIGCHLD);
#else
    return (int)syscall(SYS_clone, CLONE_PARENT | SIGCHLD, 0);
#endif
}

bool handover_serve(void)
{
    int nothing = open("/dev/null", O_RDONLY), descriptors[RECORD_FD];
    for (;;) {
        Handover handover;
        const void *received = handover_init(&handover);
        if (recvmsg(STDIN_FILENO, &handover.message, 0) <= 0 || !handover.message.msg_controllen ||
            (handover.message.msg_flags & MSG_CTRUNC))
            return false;
        memcpy(descriptors, received, sizeof descriptors);
        int pid = fork_sibling(), answer = pid < 0 ? -errno : pid;
        if (pid == 0)
            return take_places(nothing, descriptors);
        for (int i = 0; i < RECORD_FD; i++)
            close(descriptors[i]);
        send(STDIN_FILENO, &answer, sizeof answer, MSG_NOSIGNAL);
    }
}
