#include "apps/cli/queue/submit_input.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include "io/host/file.h"
#include "io/report/terminal.h"

/* Whether the parent process has the same standard input, and so did not set it up for this
 * command. */
static bool is_inherited(void)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/fd/0", getppid());
    return file_is_at(STDIN_FILENO, AT_FDCWD, path);
}

static bool has_data_to_come(void)
{
    struct pollfd input = {STDIN_FILENO, POLLIN, 0};
    poll(&input, 1, 0);
    /* A writer may be slow, as sort is. */
    return (input.revents & POLLIN) || (!input.revents && !is_inherited());
}

/* Whether no warning was given for this pipe yet. It notes the pipe in the home. */
static bool is_new(const Home *home, const struct stat *pipe)
{
    g_autofree char *path = home_short_path(home, HOME_WARNED);
    g_autofree char *name = g_strdup_printf("%ju\n", (uintmax_t)pipe->st_ino);
    char told[32];
    file_read(AT_FDCWD, path, told, sizeof told);
    if (g_str_equal(told, name))
        return false;
    g_file_set_contents_full(path, name, -1, G_FILE_SET_CONTENTS_NONE, 0600, NULL);
    return true;
}

void submit_input_warn(const Home *home)
{
    struct stat info;
    if (fstat(STDIN_FILENO, &info))
        return;
    /* A file that is partly read belongs to a loop around this command. */
    bool is_fresh_file = S_ISREG(info.st_mode) && info.st_size && !lseek(STDIN_FILENO, 0, SEEK_CUR);
    if (is_fresh_file || (S_ISFIFO(info.st_mode) && has_data_to_come() && is_new(home, &info)))
        terminal_say("standard input is not passed on to the job; --stdin stores it for the job, "
                     "and </dev/null silences this");
}
