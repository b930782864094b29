#include "apps/cli/front.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "apps/cli/exhaustion.h"
#include "io/host/caller.h"
#include "io/report/terminal.h"

/* With a group, only the commands whose first word that is. */
static void print_usage(FILE *out, const Verb *verbs, const char *group)
{
    fprintf(out, "Usage: brim %s%sCOMMAND [OPTION...]\n\n%sCommands:\n", group, *group ? " " : "",
            *group ? ""
                   : "brim learns how long jobs run and how much CPU they use, and runs as many\n"
                     "at once as a stated risk of overload allows.\n\n");
    for (; verbs->name; verbs++)
        if (g_str_has_prefix(verbs->name, group))
            fprintf(out, "  %-15s  %s\n", verbs->name, verbs->summary);
    fputs("\n`brim COMMAND --help` lists a command's options.\n", out);
}

static bool asks_for_help(const char *word)
{
    return !g_strcmp0(word, "help") || !g_strcmp0(word, "--help") || !g_strcmp0(word, "-h");
}

static int run(const Verb *verb, char **argv, GError **error)
{
    if (verb->run) {
        char **own = argv + (strchr(verb->name, ' ') != NULL);
        *own = (char *)verb->name;
        return verb->run(own, error);
    }
    g_autofree char *program = caller_helper_path(verb->helper);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add(builder, program);
    g_strv_builder_addv(builder, (const char **)argv);
    g_auto(GStrv) words = g_strv_builder_end(builder);
    /* As it loads, OpenBLAS would start a thread with 128 MiB for each CPU, which brim never uses.
     * Under a limit on memory or processes it would hang or die there. */
    if (g_str_equal(verb->helper, "brim-study"))
        g_setenv("OPENBLAS_NUM_THREADS", "1", true);
    execv(program, words);
    return error_system(error, "cannot run %s", program);
}

static int dispatch(const Verb *verbs, char **argv, GError **error)
{
    if (!argv[0] || (asks_for_help(argv[0]) && !argv[1])) {
        print_usage(argv[0] ? stdout : stderr, verbs, "");
        return argv[0] ? 0 : 2;
    }
    if (g_str_equal(argv[0], "--version"))
        return puts("brim " BRIM_VERSION) < 0;
    char help_flag[] = "--help", *help[] = {argv[1], help_flag, NULL, NULL};
    if (asks_for_help(argv[0]) && argv[2]) {
        help[1] = argv[2];
        help[2] = help_flag;
    }
    argv = asks_for_help(argv[0]) ? help : argv;
    g_autofree char *group = g_strconcat(argv[0], " ", NULL);
    g_autofree char *pair = g_strconcat(group, argv[1], NULL);
    bool is_group = false;
    for (const Verb *verb = verbs; verb->name; verb++) {
        if (g_str_equal(verb->name, pair) ||
            (g_str_equal(verb->name, argv[0]) && !strchr(argv[0], ' ')))
            return run(verb, argv, error);
        is_group |= g_str_has_prefix(verb->name, group);
    }
    if (is_group && (!argv[1] || asks_for_help(argv[1]))) {
        print_usage(argv[1] ? stdout : stderr, verbs, argv[0]);
        return argv[1] ? 0 : 2;
    }
    return error_set(error, ERROR_USAGE, "there is no command '%s'; see `brim %s--help`",
                     is_group ? pair : argv[0], is_group ? group : "");
}

/* Opens any closed standard stream, or the socket could get its descriptor. Each is opened in the
 * wrong direction, so that using it still fails. */
static void fill_closed_streams(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0)
            open("/dev/null", fd == STDIN_FILENO ? O_WRONLY : O_RDONLY);
}

int front_main(const Verb *verbs, char **argv)
{
    exhaustion_catch();
    fill_closed_streams();
    g_autoptr(GError) error = NULL;
    int status = dispatch(verbs, argv, &error);
    if ((fflush(stdout) || ferror(stdout)) && !error)
        error_system(&error, "cannot write to standard output");
    if (!error)
        return status;
    terminal_say("%s", error->message);
    return error_is(error, ERROR_USAGE) ? 2 : 1;
}
