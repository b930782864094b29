#include "host/command_start.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "host/file.h"

static char *take_string(char **cursor)
{
    char *string = *cursor;
    *cursor += strlen(string) + 1;
    return string;
}

static char **take_strings(char **cursor, size_t count)
{
    char **strings = calloc(count + 1, sizeof *strings);
    for (size_t i = 0; strings && i < count; i++)
        strings[i] = take_string(cursor);
    return strings;
}

bool command_read(Command *command)
{
    auto_fd int fd = LAUNCH_FD;
    struct stat info;
    if (fstat(fd, &info) || info.st_size <= (off_t)sizeof(Launch))
        return false;
    char *cursor = mmap(NULL, (size_t)info.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
    if (cursor == MAP_FAILED)
        return false;
    memcpy(&command->launch, cursor, sizeof(Launch));
    cursor += sizeof(Launch);
    command->directory = take_string(&cursor);
    command->cgroup_parent = take_string(&cursor);
    command->argv = take_strings(&cursor, command->launch.arguments);
    command->environment = take_strings(&cursor, command->launch.variables);
    return command->argv && command->environment;
}

/* Each is the best that can be done: an unprivileged process cannot exceed the daemon's rights. */
static void take_on_surroundings(const Launch *launch)
{
    umask(launch->umask);
    sched_setaffinity(0, sizeof launch->cpus, &launch->cpus);
    setpriority(PRIO_PROCESS, 0, launch->nice);
    file_write(AT_FDCWD, "/proc/self/oom_score_adj", "1000");
    priority_set(launch->background ? priority_idle() : launch->priority);
    /* Where sessions are scheduled as groups, priority counts only if the group has it. */
    if (launch->background)
        file_write(AT_FDCWD, "/proc/self/autogroup", "19");
    for (unsigned which = 0; which < launch->rlimit_count; which++) {
        struct rlimit limit;
        rlim_t wanted = launch->rlimits[which];
        if (getrlimit(which, &limit) || limit.rlim_cur == wanted)
            continue;
        limit.rlim_cur = wanted < limit.rlim_max ? wanted : limit.rlim_max;
        setrlimit(which, &limit);
    }
}

static _Noreturn void become_command(const Command *command, int trouble_pipe)
{
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    /* A group of its own keeps `kill 0` in a script away from the supervisor. */
    setpgid(0, 0);
    take_on_surroundings(&command->launch);
    int trouble[2] = {TROUBLE_DIRECTORY};
    if (chdir(command->directory) == 0) {
        environ = command->environment;
        execvp(command->argv[0], command->argv);
        trouble[0] = TROUBLE_EXEC;
    }
    trouble[1] = errno;
    bool told = write(trouble_pipe, trouble, sizeof trouble) > 0;
    _exit(told && trouble[0] == TROUBLE_EXEC && trouble[1] == ENOENT ? 127 : 126);
}

static pid_t fork_into(int cgroup)
{
    if (cgroup >= 0) {
        /* Being born in the cgroup saves the milliseconds that moving there takes. */
        struct clone_args arguments = {
            .flags = CLONE_INTO_CGROUP, .exit_signal = SIGCHLD, .cgroup = (unsigned)cgroup};
        long pid = syscall(SYS_clone3, &arguments, sizeof arguments);
        if (pid >= 0)
            return (pid_t)pid;
    }
    return fork();
}

void command_start(const Command *command, int cgroup, Record *record)
{
    int ends[2] = {-1, -1};
    pid_t pid = pipe2(ends, O_CLOEXEC) ? -1 : fork_into(cgroup);
    if (pid == 0)
        become_command(command, ends[1]);
    int trouble[2] = {pid < 0 ? TROUBLE_EXEC : TROUBLE_NONE, errno};
    file_close(&ends[1]);
    if (pid < 0 || read(ends[0], trouble, sizeof trouble) > 0) {
        record->trouble = trouble[0];
        record->trouble_errno = trouble[1];
    }
    file_close(&ends[0]);
    record->command = pid;
}
