/* A library that `brim build` has make and ninja load. It puts brim-exec before each command that
 * they start, and changes nothing else. Setting make's SHELL instead would override a makefile's
 * own, and end up in whatever the makefile writes with $(SHELL).
 *
 * Some makes start commands from the child of a vfork, so nothing here allocates. */

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "io/host/build_variables.h"
#include "io/host/light_command.h"

#define EXPORTED __attribute__((visibility("default")))
#define JOBSERVER "--jobserver-auth="

static struct {
    __typeof__(posix_spawn) *spawn;
    __typeof__(posix_spawn_file_actions_adddup2) *add_dup2;
    __typeof__(execvp) *exec;
    char *gate; /* NULL unless this process is make or ninja */
    char *sub_make;
    const char *plain_jobs;
    bool is_make;
    bool captures; /* make will read the output of the command that it is about to start */
    pid_t pid;
    struct stat output;
    char make_variable[sizeof BUILD_MAKE + PATH_MAX];
} self;

static size_t count_of(char *const *words)
{
    size_t count = 0;
    while (words[count])
        count++;
    return count;
}

/* Commands must not load this library, since a sanitized or 32-bit one would complain. */
static void leave_environment(const char *library)
{
    char *list = getenv("LD_PRELOAD");
    size_t length = strlen(library);
    if (list && !strcmp(list, library))
        unsetenv("LD_PRELOAD");
    else if (list && !strncmp(list, library, length) && list[length] == ':')
        memmove(list, list + length + 1, strlen(list + length));
}

/* CMake passes -j and its number as two words to ninja. */
static void widen(char **argv)
{
    char *wide = getenv(BUILD_WIDE_JOBS);
    for (; wide && self.plain_jobs && *argv; argv++) {
        bool is_split = !strcmp(*argv, "-j") && argv[1] && !strcmp(argv[1], self.plain_jobs + 2);
        if (is_split || !strcmp(*argv, self.plain_jobs)) {
            argv[is_split] = is_split ? wide + 2 : wide;
            break;
        }
    }
    unsetenv(BUILD_WIDE_JOBS);
}

__attribute__((constructor)) static void load(int argc __attribute__((unused)), char **argv)
{
    *(void **)&self.spawn = dlsym(RTLD_NEXT, "posix_spawn");
    *(void **)&self.add_dup2 = dlsym(RTLD_NEXT, "posix_spawn_file_actions_adddup2");
    *(void **)&self.exec = dlsym(RTLD_NEXT, "execvp");
    char *path = stpcpy(self.make_variable, BUILD_MAKE "=");
    const char *library = getenv(BUILD_PRELOAD);
    const char *name = readlink("/proc/self/exe", path, PATH_MAX - 1) > 0 ? basename(path) : "";
    self.is_make = !strcmp(name, "make") || !strcmp(name, "gmake");
    self.sub_make = getenv(BUILD_SUB_MAKE);
    if (!library || !self.sub_make ||
        !(self.is_make || !strcmp(name, "ninja") || !strcmp(name, "ninja-build")))
        return;
    self.gate = getenv(BUILD_EXEC);
    self.plain_jobs = getenv(BUILD_PLAIN_JOBS);
    self.pid = getpid();
    fstat(STDOUT_FILENO, &self.output);
    leave_environment(library);
    if (self.gate)
        widen(argv);
}

/* Whether make will read from this output, as it does for $(shell). Such a command holds make up,
 * so only one runs at a time. */
static bool is_captured(int fd)
{
    struct stat info;
    return self.is_make && !fstat(fd, &info) && S_ISFIFO(info.st_mode) &&
           info.st_ino != self.output.st_ino;
}

/* Make shares its pipe only with the lines that it takes for recursive. */
static bool reaches_jobserver(const char *address)
{
    return !strncmp(address, "fifo:", strlen("fifo:")) ||
           !fcntl((int)strtol(address, NULL, 10), F_GETFD);
}

/* The jobserver has a token for each step that may wait. Any other tool that took them would run
 * that many jobs, so it gets the flags of a build with one job a core. */
static void narrow_flags(const char *flags, char *narrow)
{
    for (bool is_over = false; *flags;) {
        size_t length = 1 + strcspn(flags + 1, " ");
        is_over |= length == 3 && !strncmp(flags, " --", 3);
        bool is_jobs = !strncmp(flags, " -j", 3) || !strncmp(flags, "MAKEFLAGS=-j", 12);
        bool is_jobserver = !strncmp(flags, " " JOBSERVER, sizeof JOBSERVER);
        if (is_over || !(is_jobs || is_jobserver))
            narrow = mempcpy(narrow, flags, length);
        else if (*flags != ' ')
            narrow = stpcpy(narrow, "MAKEFLAGS=");
        else if (is_jobserver && reaches_jobserver(flags + sizeof JOBSERVER))
            narrow = stpcpy(stpcpy(narrow, " "), self.plain_jobs);
        flags += length;
    }
    *narrow = '\0';
}

static bool calls_sub_make(char *const *argv)
{
    for (; *argv; argv++)
        if (strstr(*argv, self.sub_make))
            return true;
    return false;
}

static const char *find_flags(char *const *environment)
{
    for (; *environment; environment++)
        if (!strncmp(*environment, "MAKEFLAGS=", strlen("MAKEFLAGS=")))
            return *environment;
    return "";
}

typedef struct {
    const char *path;
    char *const *argv;
    char *const *environment;
    pid_t *pid; /* this and the rest are for posix_spawn; NULL replaces this process */
    const posix_spawn_file_actions_t *actions;
    const posix_spawnattr_t *attributes;
} Start;

static int start(Start command)
{
    if (command.pid)
        return self.spawn(command.pid, command.path, command.actions, command.attributes,
                          command.argv, command.environment);
    return execvpe(command.path, command.argv, command.environment);
}

#pragma GCC diagnostic ignored "-Wvla"

static int start_step(Start command)
{
    const char *flags = find_flags(command.environment);
    bool narrows = self.plain_jobs && strstr(flags, JOBSERVER) && !calls_sub_make(command.argv);
    size_t words = count_of(command.argv), variables = count_of(command.environment), kept = 0;
    char *argv[words + 3], *environment[variables + 2], separator[] = "--";
    char narrow[narrows ? strlen(flags) + strlen(self.plain_jobs) + 2 : 1];
    if (narrows)
        narrow_flags(flags, narrow);
    for (char *const *variable = command.environment; *variable; variable++)
        if (!self.is_make || strncmp(*variable, self.make_variable, sizeof BUILD_MAKE) != 0)
            environment[kept++] = narrows && *variable == flags ? narrow : *variable;
    environment[kept] = self.is_make ? self.make_variable : NULL;
    environment[kept + 1] = NULL;
    command.environment = environment;
    if (light_command((const char *const *)command.argv, self.sub_make))
        return start(command);
    argv[0] = self.gate;
    argv[1] = separator;
    memcpy(argv + 2, command.argv, (words + 1) * sizeof *argv);
    command.path = self.gate;
    command.argv = argv;
    return start(command);
}

EXPORTED int posix_spawn_file_actions_adddup2(posix_spawn_file_actions_t *actions, int fd,
                                              int newfd)
{
    self.captures |= newfd == STDOUT_FILENO && is_captured(fd);
    return self.add_dup2(actions, fd, newfd);
}

/* NOLINTNEXTLINE(readability-non-const-parameter) */
EXPORTED int posix_spawn(pid_t *pid, const char *path, const posix_spawn_file_actions_t *actions,
                         const posix_spawnattr_t *attrp, char *const argv[], char *const envp[])
{
    pid_t unused;
    Start command = {path, argv, envp, pid ? pid : &unused, actions, attrp};
    bool is_step = self.gate && envp && !self.captures;
    self.captures = false;
    return is_step ? start_step(command) : start(command);
}

EXPORTED int execvp(const char *file, char *const argv[])
{
    /* Make starts itself again once it has remade a makefile. */
    if (self.gate && self.is_make && getpid() == self.pid)
        return self.exec(self.sub_make, argv);
    if (!self.gate || getpid() == self.pid || is_captured(STDOUT_FILENO))
        return self.exec(file, argv);
    return start_step((Start){.path = file, .argv = argv, .environment = environ});
}
