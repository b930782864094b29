#include "io/host/job_output.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/stat.h>

#include "io/host/clock.h"
#include "io/host/file.h"
#include "io/host/pump.h"

/* How often to try writing again on a full disk. A judgement: cheap, and no visible delay. */
#define FULL_DISK_SECONDS 0.1

static Pump pumps[2];
static size_t pump_count;
static const Launch *launch;

/* Both at once, since the run's client takes a missing one for a loss. */
static bool make_files(void)
{
    for (size_t i = 0; i < pump_count; i++) {
        auto_fd int fd = openat(HOME_FD, launch->output_paths[i],
                                O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
        if (fd < 0 || dup2(fd, pumps[i].file) < 0)
            return false;
    }
    pumps[0].make_file = pumps[1].make_file = NULL;
    return true;
}

bool job_output_open(Command *command, Record *record)
{
    launch = &command->launch;
    pump_count = command->launch.has_two_outputs ? 2 : 1;
    for (size_t i = 0; i < pump_count; i++) {
        struct stat info;
        command->outputs[1] = pump_open(&pumps[i], STDOUT_FILENO + (int)i, PROC_FD);
        command->outputs[i] = command->outputs[1];
        if (command->outputs[i] < 0 || fstat(command->outputs[i], &info))
            return false;
        record->pipes[i] = info.st_ino;
        pumps[i].make_file = *launch->output_paths[i] ? make_files : NULL;
    }
    return true;
}

static bool waits_for_room(void)
{
    return pump_waits_for_room(&pumps[0]) || pump_waits_for_room(&pumps[1]);
}

int job_output_failure(void)
{
    return pumps[0].failure ? pumps[0].failure : pumps[1].failure;
}

/* False if a signal has come. */
static bool move_next(int signals, double seconds)
{
    struct pollfd watched[3] = {{signals, POLLIN, 0}};
    for (size_t i = 0; i < pump_count; i++)
        watched[i + 1] =
            (struct pollfd){pump_waits_for_room(&pumps[i]) ? -1 : pumps[i].pipe, POLLIN, 0};
    seconds = waits_for_room() && seconds > FULL_DISK_SECONDS ? FULL_DISK_SECONDS : seconds;
    poll(watched, pump_count + 1, (int)(seconds * 1e3) + 1);
    for (size_t i = 0; i < pump_count; i++)
        if (watched[i + 1].revents || pump_waits_for_room(&pumps[i]))
            pump_step(&pumps[i]);
    return !watched[0].revents;
}

void job_output_wait(int signals, double seconds)
{
    double deadline = clock_steady() + seconds;
    int failure = job_output_failure();
    for (bool was_full = waits_for_room(); move_next(signals, seconds);) {
        seconds = deadline - clock_steady();
        if (seconds <= 0 || was_full || waits_for_room() || failure != job_output_failure())
            return;
    }
}

bool job_output_flush(void)
{
    for (size_t i = 0; i < pump_count; i++)
        pump_step(&pumps[i]);
    return !waits_for_room();
}

void job_output_give_up(void)
{
    for (size_t i = 0; i < pump_count; i++)
        pump_give_up(&pumps[i]);
}

int64_t job_output_bytes(void)
{
    return pumps[0].bytes + pumps[1].bytes;
}

bool job_output_has_writer(void)
{
    return pumps[0].pipe >= 0 || (pump_count > 1 && pumps[1].pipe >= 0);
}

void job_output_leave(void)
{
    if (!job_output_has_writer() || fork() != 0)
        return;
    close(RECORD_FD);
    close(REPORT_FD);
    close(HOME_FD);
    setsid();
    /* The system can end it at shutdown, as it does the process that it serves. */
    sigset_t term;
    sigemptyset(&term);
    sigaddset(&term, SIGTERM);
    sigprocmask(SIG_UNBLOCK, &term, NULL);
    while (job_output_has_writer())
        move_next(-1, 3600);
    _exit(0);
}
