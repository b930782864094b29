#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "cli/commands.h"
#include "report/terminal.h"

static const struct {
    const char *name;
    Command *run;
    const char *summary;
} commands[] = {
    {"run", command_run, "run many commands, as many at once as the machine has room for"},
    {"submit", command_submit, "add a command to the queue, and print its id"},
    {"ls", command_ls, "list jobs, with their predicted starts and ends"},
    {"show", command_show, "show all that is known of a job"},
    {"why", command_why, "say what holds a job"},
    {"log", command_log, "print a job's output"},
    {"wait", command_wait, "wait for jobs to end"},
    {"cancel", command_cancel, "end jobs, with all of their processes"},
    {"retry", command_retry, "queue ended jobs again"},
    {"pause", command_pause, "pause jobs, or the whole queue"},
    {"resume", command_resume, "let paused jobs, or the whole queue, go on"},
    {"status", command_status, "show the daemon and the machine's load"},
    {"gc", command_gc, "remove old jobs and their logs"},
    {"stop", command_stop, "stop the daemon, and leave jobs running"},
    {"serve", command_serve, "run the daemon in the foreground"},
};

static void print_usage(FILE *out)
{
    fputs("Usage: brim COMMAND [OPTION...]\n\n"
          "brim learns how much CPU jobs use, and runs as many at once as a stated\n"
          "risk of overload allows.\n\nCommands:\n",
          out);
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        fprintf(out, "  %-8s%s\n", commands[i].name, commands[i].summary);
    fputs("\n`brim COMMAND --help` lists a command's options.\n", out);
}

static int dispatch(char **argv, GError **error)
{
    const char *name = argv[0];
    bool wants_help =
        !g_strcmp0(name, "help") || !g_strcmp0(name, "--help") || !g_strcmp0(name, "-h");
    if (!name || (wants_help && !argv[1])) {
        print_usage(name ? stdout : stderr);
        return name ? 0 : 2;
    }
    if (g_str_equal(name, "--version"))
        return puts("brim " BRIM_VERSION) < 0;
    char help_flag[] = "--help", *help[] = {argv[1], help_flag, NULL};
    argv = wants_help ? help : argv;
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++)
        if (g_str_equal(argv[0], commands[i].name))
            return commands[i].run(argv, error);
    return error_set(error, ERROR_USAGE, "there is no command '%s'; see `brim --help`", argv[0]);
}

/* Else the socket could become standard output. Opened the wrong way, these stay unusable. */
static void fill_closed_streams(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0)
            open("/dev/null", fd == STDIN_FILENO ? O_WRONLY : O_RDONLY);
}

int main(int argc G_GNUC_UNUSED, char **argv)
{
    fill_closed_streams();
    g_autoptr(GError) error = NULL;
    int status = dispatch(argv + 1, &error);
    if ((fflush(stdout) || ferror(stdout)) && !error)
        error_system(&error, "cannot write to standard output");
    if (!error)
        return status;
    terminal_say("%s", error->message);
    return error_is(error, ERROR_USAGE) ? 2 : 1;
}
