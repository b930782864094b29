#include "io/host/input.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/units.h"
#include "io/host/file.h"

#define INPUTS_FOLDER "inputs"

static char *path_of(const Home *home, const char *token)
{
    g_autofree char *name = g_strconcat(INPUTS_FOLDER "/", token, NULL);
    g_strdelimit(name + strlen(INPUTS_FOLDER "/"), "/", '_');
    return home_short_path(home, name);
}

static bool copy(int from, int to, GError **error)
{
    char block[65536];
    int64_t total = 0;
    for (ssize_t length; (length = read(from, block, sizeof block));) {
        if (length < 0 && errno != EAGAIN)
            return error_set(error, ERROR_USAGE, "cannot read standard input: %s",
                             g_strerror(errno));
        if (length < 0)
            poll(&(struct pollfd){from, POLLIN, 0}, 1, -1);
        else if ((total += length) > INPUT_MAX_BYTES)
            return error_set(error, ERROR_USAGE,
                             "--stdin takes at most %s; put more into a file for the job to read",
                             units_size((double)INPUT_MAX_BYTES).text);
        for (ssize_t done = 0, count; done < length; done += count)
            if ((count = write(to, block + done, (size_t)(length - done))) < 0)
                return error_system(error, "cannot store the input");
    }
    return true;
}

bool input_store(const Home *home, const char *token, int fd, GError **error)
{
    g_autofree char *folder_path = path_of(home, "");
    g_autofree char *path = path_of(home, token);
    mkdir(folder_path, 0700);
    /* Read-only, so that a job cannot change what its next try gets. */
    auto_fd int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0400);
    if (file < 0)
        return error_system(error, "cannot store the input in %s", home_path(home));
    auto_fd int folder = file_open_directory("", folder_path);
    if (copy(fd, file, error) &&
        ((!fsync(file) && !fsync(folder)) || error_system(error, "cannot store the input")))
        return true;
    unlink(path);
    return false;
}

int input_open(const Home *home, const char *token)
{
    g_autofree char *path = token ? path_of(home, token) : NULL;
    return open(path ? path : "/dev/null", O_RDONLY | O_CLOEXEC);
}

void input_remove(const Home *home, const char *token)
{
    g_autofree char *path = path_of(home, token);
    unlink(path);
}

char **input_tokens_before(const Home *home, double time)
{
    g_autoptr(GStrvBuilder) tokens = g_strv_builder_new();
    g_autofree char *folder = path_of(home, "");
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    for (const char *token; entries && (token = g_dir_read_name(entries));) {
        g_autofree char *path = path_of(home, token);
        struct stat info;
        if (!stat(path, &info) && (double)info.st_mtime < time)
            g_strv_builder_add(tokens, token);
    }
    return g_strv_builder_end(tokens);
}
