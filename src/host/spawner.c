#include "host/spawner.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "host/caller.h"
#include "host/handover.h"

struct Spawner {
    int program; /* opened once, so that an upgrade cannot swap it */
    int socket;  /* -1 while no process runs */
    pid_t pid;
};

Spawner *spawner_new(GError **error)
{
    g_autofree char *path = caller_helper_path("brim-supervisor");
    Spawner spawner = {open(path, O_RDONLY | O_CLOEXEC), -1, 0};
    if (spawner.program >= 0)
        return g_memdup2(&spawner, sizeof spawner);
    error_system(error, "cannot open %s", path);
    return NULL;
}

static void end_process(Spawner *spawner)
{
    if (spawner->socket < 0)
        return;
    close(spawner->socket);
    spawner->socket = -1;
    kill(spawner->pid, SIGKILL);
    waitpid(spawner->pid, NULL, 0);
}

void spawner_destroy(Spawner *spawner)
{
    if (spawner) {
        end_process(spawner);
        close(spawner->program);
    }
    g_free(spawner);
}

static bool start_process(Spawner *spawner)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends))
        return false;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDIN_FILENO);
    posix_spawnattr_t attributes;
    sigset_t all;
    sigfillset(&all);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &all);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
    char path[32], name[] = "brim-supervisor";
    snprintf(path, sizeof path, "/proc/self/fd/%d", spawner->program);
    int failure =
        posix_spawn(&spawner->pid, path, &actions, &attributes, (char *[]){name, NULL}, environ);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    close(ends[1]);
    if (failure)
        close(ends[0]);
    spawner->socket = failure ? -1 : ends[0];
    errno = failure;
    return !failure;
}

static bool hand_over(const Spawner *spawner, const int descriptors[static RECORD_FD])
{
    Handover handover;
    memcpy(handover_init(&handover), descriptors, RECORD_FD * sizeof(int));
    return spawner->socket >= 0 && sendmsg(spawner->socket, &handover.message, MSG_NOSIGNAL) > 0;
}

int spawner_start(Spawner *spawner, const int descriptors[static RECORD_FD])
{
    if (!hand_over(spawner, descriptors)) {
        end_process(spawner);
        if (!start_process(spawner) || !hand_over(spawner, descriptors))
            return -1;
    }
    int answer = 0;
    if (TEMP_FAILURE_RETRY(read(spawner->socket, &answer, sizeof answer)) != sizeof answer)
        end_process(spawner);
    errno = -answer;
    return MAX(answer, -1);
}
