#include "io/host/pump.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* Enough reads of a full buffer to empty 1 MiB, to which a job can enlarge its pipe, and one
 * more. */
#define MOST_READS 17

int pump_open(Pump *pump, int file, int proc)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC | O_NONBLOCK))
        return -1;
    memset(pump, 0, offsetof(Pump, buffer));
    pump->pipe = ends[0];
    pump->file = file;
    /* The job's end of the pipe is open for reading too. If the supervisor is killed, the job then
     * waits for the daemon to take over, instead of dying of SIGPIPE. */
    char path[32];
    snprintf(path, sizeof path, "self/fd/%d", ends[1]);
    int end = openat(proc, path, O_RDWR | O_CLOEXEC);
    if (end < 0)
        return fcntl(ends[1], F_SETFL, 0) ? -1 : ends[1];
    close(ends[1]);
    return end;
}

/* False if the disk is full. */
static bool flush(Pump *pump)
{
    while (pump->written < pump->filled && !pump->failure) {
        ssize_t count = -1;
        if (!pump->make_file || pump->make_file())
            count = write(pump->file, pump->buffer + pump->written, pump->filled - pump->written);
        if (count < 0 && (errno == ENOSPC || errno == EDQUOT))
            return false;
        if (count < 0) {
            pump->failure = errno;
        } else {
            pump->written += (size_t)count;
            pump->bytes += count;
        }
    }
    pump->written = pump->filled = 0;
    return true;
}

void pump_step(Pump *pump)
{
    for (int reads = 0; flush(pump) && pump->pipe >= 0 && reads < MOST_READS; reads++) {
        ssize_t count = read(pump->pipe, pump->buffer, sizeof pump->buffer);
        if (count < 0)
            return;
        pump->filled = (size_t)count;
        if (!count) {
            close(pump->pipe);
            pump->pipe = -1;
        }
    }
}

bool pump_waits_for_room(const Pump *pump)
{
    return pump->written < pump->filled;
}

void pump_give_up(Pump *pump)
{
    if (pump_waits_for_room(pump))
        pump->failure = ENOSPC;
    flush(pump);
}
