#include "formats/draft.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

struct Draft {
    char *path;
    char *temporary; /* NULL when writing directly */
    FILE *file;
};

static bool names_stdout(const char *path)
{
    return g_str_equal(path, "-") || g_str_equal(path, "/dev/stdout");
}

/* With links followed, as far as they exist. */
static char *resolved(const char *path)
{
    g_autofree char *folder = g_path_get_dirname(path), *real_folder = realpath(folder, NULL),
                    *name = g_path_get_basename(path);
    char *real = realpath(path, NULL);
    return real ? real : g_build_filename(real_folder ? real_folder : folder, name, NULL);
}

bool draft_is_same(const char *path, const char *other)
{
    if (names_stdout(path) || names_stdout(other))
        return names_stdout(path) && names_stdout(other);
    g_autofree char *first = resolved(path), *second = resolved(other);
    return g_str_equal(first, second) && !g_str_equal(first, "/dev/null");
}

Draft *draft_open(const char *path, GError **error)
{
    g_autoptr(Draft) draft = g_new0(Draft, 1);
    struct stat info;
    bool exists = !stat(path, &info);
    draft->path = exists ? realpath(path, NULL) : NULL;
    draft->path = draft->path ? draft->path : g_strdup(path);
    if (names_stdout(path)) {
        draft->file = stdout;
    } else if (exists && !S_ISREG(info.st_mode)) {
        draft->file = fopen(path, "we");
    } else {
        g_autofree char *name = g_strconcat(draft->path, ".XXXXXX", NULL);
        int fd =
            g_mkstemp_full(name, O_WRONLY | O_CLOEXEC, exists ? (int)(info.st_mode & 0777) : 0666);
        draft->temporary = fd < 0 ? NULL : g_steal_pointer(&name);
        draft->file = fd < 0 ? NULL : fdopen(fd, "w");
    }
    if (draft->file)
        return g_steal_pointer(&draft);
    error_system(error, "cannot write %s", path);
    return NULL;
}

bool draft_check(const char *path, char *const *inputs, GError **error)
{
    struct stat own, other;
    bool exists = !stat(path, &own);
    if (exists && S_ISFIFO(own.st_mode))
        return true;
    for (; exists && S_ISREG(own.st_mode) && *inputs; inputs++)
        if (!stat(*inputs, &other) && own.st_dev == other.st_dev && own.st_ino == other.st_ino)
            return error_set(error, ERROR_USAGE, "%s is an input, and would be overwritten", path);
    g_autoptr(Draft) trial = draft_open(path, error);
    return trial != NULL;
}

bool draft_is_stdout(const Draft *draft)
{
    return draft->file == stdout;
}

FILE *draft_file(const Draft *draft)
{
    return draft->file;
}

bool draft_finish(Draft *draft, GError **error)
{
    if (fflush(draft->file) || ferror(draft->file) ||
        (draft->temporary && (fsync(fileno(draft->file)) || rename(draft->temporary, draft->path))))
        return error_system(error, "cannot write %s", draft->path);
    g_clear_pointer(&draft->temporary, g_free);
    return true;
}

void draft_destroy(Draft *draft)
{
    if (!draft)
        return;
    if (draft->file && draft->file != stdout)
        fclose(draft->file);
    if (draft->temporary)
        unlink(draft->temporary);
    g_free(draft->temporary);
    g_free(draft->path);
    g_free(draft);
}
