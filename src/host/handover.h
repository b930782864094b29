#pragma once

/* The message that brings the spawner a job's descriptors. It answers with an int: the new
 * supervisor's PID, or minus errno. Only libc. */

#include <sys/socket.h>

#include "host/record.h"

typedef struct {
    struct msghdr message;
    struct iovec body;
    char byte;
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(RECORD_FD * sizeof(int))];
} Handover;

/* Returns where the descriptors lie in it. */
void *handover_init(Handover *handover);

/* The spawner's side, on standard input. Returns only in each new supervisor, with true, and with
 * false once the daemon has gone. */
bool handover_serve(void);
