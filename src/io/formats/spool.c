#include "io/formats/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

int spool_new(GError **error)
{
    g_autofree char *path = g_build_filename(g_get_tmp_dir(), "brim-XXXXXX", NULL);
    int fd = g_mkstemp_full(path, O_RDWR | O_CLOEXEC, 0600);
    if (fd < 0)
        error_system(error, "cannot keep the input in %s, which TMPDIR can change",
                     g_get_tmp_dir());
    else
        unlink(path);
    return fd;
}

bool spool_write(int fd, const char *bytes, size_t length, GError **error)
{
    for (ssize_t count = 0; length; bytes += count, length -= (size_t)count)
        if ((count = write(fd, bytes, length)) < 0)
            return error_system(error, "cannot keep the input in %s, which TMPDIR can change",
                                g_get_tmp_dir());
    return true;
}

char *spool_path(int fd)
{
    return g_strdup_printf("/proc/%d/fd/%d", getpid(), fd);
}

/* Puts a file with the pipe's contents in the place of the pipe. */
static bool replace_pipe(int pipe, const char *name, GError **error)
{
    int file = spool_new(error);
    bool is_whole = file >= 0;
    char block[65536];
    for (ssize_t length; is_whole && (length = read(pipe, block, sizeof block));)
        is_whole = length < 0 ? error_system(error, "cannot read %s", name)
                              : spool_write(file, block, (size_t)length, error);
    is_whole = is_whole && (dup2(file, pipe) >= 0 || error_system(error, "cannot read %s", name));
    if (file >= 0)
        close(file);
    return is_whole;
}

/* The inherited descriptor that the text names, or -1. */
static int find_descriptor(const char *text)
{
    static const char *const folders[] = {"/dev/fd/", "/proc/self/fd/"};
    for (size_t i = 0; i < G_N_ELEMENTS(folders); i++) {
        guint64 fd;
        if (g_str_has_prefix(text, folders[i]) &&
            g_ascii_string_to_unsigned(text + strlen(folders[i]), 10, STDERR_FILENO + 1, G_MAXINT,
                                       &fd, NULL))
            return fcntl((int)fd, F_GETFD) ? -1 : (int)fd;
    }
    return -1;
}

bool spool_descriptor(char **word, GError **error)
{
    /* It may follow an option's name, as in --input=<(...). */
    const char *name = *word + strspn(*word, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_=@");
    int fd = find_descriptor(name);
    struct stat info;
    if (fd < 0 || fstat(fd, &info))
        return true;
    if (S_ISFIFO(info.st_mode) && (fcntl(fd, F_GETFL) & O_ACCMODE) == O_RDONLY &&
        !replace_pipe(fd, name, error))
        return false;
    g_autofree char *typed = *word, *path = spool_path(fd);
    *word = g_strdup_printf("%.*s%s", (int)(name - typed), typed, path);
    return true;
}
