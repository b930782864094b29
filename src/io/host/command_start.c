#include "io/host/command_start.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "io/host/file.h"
#include "io/host/process.h"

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
    free(command->bytes);
    free(command->argv);
    free(command->environment);
    *command = (Command){0};
    struct stat info;
    if (fstat(fd, &info) || info.st_size <= (off_t)sizeof(Launch))
        return false;
    char *cursor = command->bytes = malloc((size_t)info.st_size);
    if (!cursor || pread(fd, cursor, (size_t)info.st_size, 0) != info.st_size)
        return false;
    memcpy(&command->launch, cursor, sizeof(Launch));
    cursor += sizeof(Launch);
    command->directory = take_string(&cursor);
    command->cgroup_parent = take_string(&cursor);
    command->output = take_string(&cursor);
    command->argv = take_strings(&cursor, command->launch.arguments);
    command->environment = take_strings(&cursor, command->launch.variables);
    return command->argv && command->environment;
}

/* The spawner has the caller's own rights or more, so these only keep or lower them. */
static void take_on_priority(const Launch *launch)
{
    sched_setaffinity(0, sizeof launch->cpus, &launch->cpus);
    setpriority(PRIO_PROCESS, 0, launch->nice);
    file_write(PROC_FD, "self/oom_score_adj", "1000");
    priority_set(launch->background ? priority_idle() : launch->priority);
    /* With autogroup scheduling, a low priority counts only if the session's group has it too. */
    char nice[16];
    snprintf(nice, sizeof nice, "%d", launch->background ? PRIO_MAX - 1 : launch->nice);
    if (!launch->keeps_session && (launch->background || launch->nice > 0))
        file_write(PROC_FD, "self/autogroup", nice);
}

static void take_on_limits(const Launch *launch)
{
    umask(launch->umask);
    for (unsigned which = 0; which < launch->rlimit_count; which++) {
        struct rlimit had, limit = launch->rlimits[which];
        if (getrlimit(which, &had))
            continue;
        limit.rlim_max = MIN(limit.rlim_max, had.rlim_max);
        limit.rlim_cur = MIN(limit.rlim_cur, limit.rlim_max);
        if (limit.rlim_cur != had.rlim_cur || limit.rlim_max != had.rlim_max)
            setrlimit(which, &limit);
    }
}

/* The command's own process writes this, as late as it can. A record that is blank once its lock
 * is free therefore proves that the command never began, whoever was killed. */
static bool note_start(Record *record)
{
    prctl(PR_SET_NAME, "brim-job");
    record->command = process_self(PROC_FD);
    record->command_start = process_start(PROC_FD, record->command);
    record->stage = RECORD_STARTED;
    return record_write(record, RECORD_FD);
}

/* The open must not wait, as it would for a FIFO with no reader, since the supervisor waits too. */
static bool redirect_output(const char *path)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_NONBLOCK | O_NOCTTY | O_CLOEXEC, 0666);
    return fd >= 0 && !fcntl(fd, F_SETFL, O_APPEND) && dup2(fd, STDOUT_FILENO) >= 0 &&
           dup2(fd, STDERR_FILENO) >= 0;
}

static _Noreturn void become_command(const Command *command, Record record, int trouble_pipe)
{
    sigset_t none;
    sigemptyset(&none);
    /* A group of its own keeps `kill 0` in a script away from the supervisor. */
    setpgid(0, 0);
    take_on_priority(&command->launch);
    int trouble[2] = {TROUBLE_NONE};
    if (dup2(command->outputs[0], STDOUT_FILENO) >= 0 &&
        dup2(command->outputs[1], STDERR_FILENO) >= 0 && note_start(&record)) {
        sigprocmask(SIG_SETMASK, &none, NULL);
        take_on_limits(&command->launch);
        trouble[0] = chdir(command->directory) ? TROUBLE_DIRECTORY : TROUBLE_EXEC;
    }
    if (trouble[0] == TROUBLE_EXEC && *command->output && !redirect_output(command->output))
        trouble[0] = TROUBLE_OUTPUT_FILE;
    if (trouble[0] == TROUBLE_EXEC) {
        environ = command->environment;
        execvp(command->argv[0], command->argv);
    }
    trouble[1] = errno;
    bool told = write(trouble_pipe, trouble, sizeof trouble) > 0;
    _exit(told && trouble[0] == TROUBLE_EXEC && trouble[1] == ENOENT ? 127 : 126);
}

__attribute__((noinline)) static pid_t start_process(const Command *command, int cgroup,
                                                     const Record *record, int trouble_pipe)
{
    /* Starting inside the cgroup saves the milliseconds that moving there takes. */
    struct clone_args arguments = {
        .flags = CLONE_INTO_CGROUP, .exit_signal = SIGCHLD, .cgroup = (unsigned)cgroup};
    pid_t pid = cgroup < 0 ? -1 : (pid_t)syscall(SYS_clone3, &arguments, sizeof arguments);
    /* A fork would copy pages for a process that is about to drop them. The child changes only its
     * own stack, errno and environ. */
    if (pid < 0)
        pid = vfork(); /* NOLINT(clang-analyzer-security.insecureAPI.vfork) */
    if (pid == 0)
        become_command(command, *record, trouble_pipe); /* NOLINT(clang-analyzer-unix.Vfork) */
    return pid;
}

int command_start(const Command *command, int cgroup, Record *record)
{
    int ends[2] = {-1, -1};
    char **own_environment = environ;
    pid_t pid = pipe2(ends, O_CLOEXEC) ? -1 : start_process(command, cgroup, record, ends[1]);
    int trouble[2] = {TROUBLE_NONE, errno};
    environ = own_environment;
    file_close(&ends[1]);
    bool has_trouble = pid < 0 || read(ends[0], trouble, sizeof trouble) > 0;
    file_close(&ends[0]);
    /* A record that cannot be read back is no proof that nothing began. */
    Record noted;
    if (record_read(&noted, RECORD_FD))
        *record = noted;
    else if (pid > 0)
        record->stage = RECORD_STARTED;
    if (has_trouble) {
        record->trouble = trouble[0];
        record->trouble_errno = trouble[1];
    }
    return pid;
}
