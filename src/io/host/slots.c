#include "io/host/slots.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <sched.h>
#include <stdlib.h>
#include <unistd.h>

#include "io/host/caller.h"
#include "io/host/cgroup.h"

/* How often the first in line looks for a free slot. A judgement: little of a core idles. */
#define LOOK_MICROSECONDS 2000

/* Each user has a range of bytes. In it, those from 0 are the slots. After them each PID has two:
 * one that is held by the first in line among the commands inside that process, and its place. */
#define USER_BYTES ((off_t)1 << 24)

int slots_count(void)
{
    Cgroups *cgroups = cgroups_open("", NULL);
    double quota = cgroups_cpu(cgroups).cores;
    cgroups_destroy(cgroups);
    return (int)fmax(1, ceil(fmin(caller_cpus(), quota)));
}

/* A file that cannot be locked at all must not keep commands from running. */
static bool lock(int fd, int command, short type, off_t byte)
{
    struct flock range = {
        .l_type = type, .l_start = (off_t)getuid() * USER_BYTES + byte, .l_len = 1};
    return !TEMP_FAILURE_RETRY(fcntl(fd, command, &range)) || (errno != EAGAIN && errno != EACCES);
}

static bool take_any(int fd, int count, off_t outer_place)
{
    for (off_t slot = 0; slot < count; slot++)
        if (lock(fd, F_OFD_SETLK, F_WRLCK, slot))
            return true;
    return outer_place && lock(fd, F_OFD_SETLK, F_WRLCK, outer_place);
}

void slots_take(const Home *home, bool waits)
{
    g_autofree char *path = home ? home_short_path(home, HOME_SLOTS) : NULL;
    int fd = path ? open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600) : -1;
    /* Any file that all can write takes locks, and this one is always there. */
    fd = fd >= 0 ? fd : open("/dev/null", O_RDWR | O_CLOEXEC);
    const char *text = getenv(SLOTS_OUTER_VARIABLE);
    off_t outer = text ? CLAMP(strtoll(text, NULL, 10), 0, USER_BYTES / 4) : 0;
    off_t line = CPU_SETSIZE + 2 * outer;
    int count = slots_count();
    if (waits)
        lock(fd, F_OFD_SETLKW, F_WRLCK, line);
    while (!take_any(fd, count, outer ? line + 1 : 0) && waits)
        g_usleep(LOOK_MICROSECONDS);
    lock(fd, F_OFD_SETLK, F_UNLCK, line);
}
