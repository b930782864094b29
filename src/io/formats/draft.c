#include "io/formats/draft.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

struct Draft {
    char *path;
    char *temporary; /* NULL when writing directly */
    FILE *file;
    GList link; /* in open_drafts */
};

static GQueue open_drafts;
G_LOCK_DEFINE_STATIC(open_drafts);

int draft_descriptor(const char *path)
{
    static const char *const streams[] = {"/dev/stdin", "/dev/stdout", "/dev/stderr"};
    for (int fd = 0; fd < (int)G_N_ELEMENTS(streams); fd++)
        if (g_str_equal(path, streams[fd]))
            return fd;
    gint64 fd = g_str_equal(path, "-") ? STDOUT_FILENO : -1;
    if (g_str_has_prefix(path, "/dev/fd/") || g_str_has_prefix(path, "/proc/self/fd/"))
        g_ascii_string_to_signed(strrchr(path, '/') + 1, 10, 0, INT_MAX, &fd, NULL);
    return (int)fd;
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
    if (draft_descriptor(path) == STDOUT_FILENO || draft_descriptor(other) == STDOUT_FILENO)
        return draft_descriptor(path) == draft_descriptor(other);
    g_autofree char *first = resolved(path), *second = resolved(other);
    return g_str_equal(first, second) && !g_str_equal(first, "/dev/null");
}

Draft *draft_open(const char *path, GError **error)
{
    g_autoptr(Draft) draft = g_new0(Draft, 1);
    draft->link.data = draft;
    G_LOCK(open_drafts);
    g_queue_push_tail_link(&open_drafts, &draft->link);
    G_UNLOCK(open_drafts);
    struct stat info;
    bool exists = !stat(path, &info);
    draft->path = exists ? realpath(path, NULL) : NULL;
    draft->path = draft->path ? draft->path : g_strdup(path);
    int named = draft_descriptor(path);
    if (named == STDOUT_FILENO) {
        draft->file = stdout;
    } else if (named >= 0) {
        int fd = fcntl(named, F_DUPFD_CLOEXEC, 0);
        draft->file = fd < 0 ? NULL : fdopen(fd, "w");
    } else if (exists && !S_ISREG(info.st_mode)) {
        draft->file = fopen(path, "we");
    } else {
        g_autofree char *name = g_strconcat(draft->path, ".XXXXXX", NULL);
        int fd =
            g_mkstemp_full(name, O_WRONLY | O_CLOEXEC, exists ? (int)(info.st_mode & 0777) : 0666);
        /* The umask is for new files. */
        if (fd >= 0 && exists)
            fchmod(fd, info.st_mode & 0777);
        draft->temporary = fd < 0 ? NULL : g_steal_pointer(&name);
        draft->file = fd < 0 ? NULL : fdopen(fd, "w");
    }
    if (draft->file)
        return g_steal_pointer(&draft);
    error_system(error, "cannot write %s", path);
    return NULL;
}

bool draft_spares(const char *path, char *const *inputs, GError **error)
{
    struct stat own, other;
    for (bool is_file = !stat(path, &own) && S_ISREG(own.st_mode); is_file && *inputs; inputs++)
        if (!(g_str_equal(*inputs, "-") ? fstat(STDIN_FILENO, &other) : stat(*inputs, &other)) &&
            own.st_dev == other.st_dev && own.st_ino == other.st_ino)
            return error_set(error, ERROR_USAGE, "%s is an input, and would be overwritten", path);
    return true;
}

bool draft_check(const char *path, char *const *inputs, GError **error)
{
    struct stat info;
    if (!stat(path, &info) && S_ISFIFO(info.st_mode))
        return true;
    if (!draft_spares(path, inputs, error))
        return false;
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

void draft_discard_all(void)
{
    G_LOCK(open_drafts);
    for (const GList *link = open_drafts.head; link; link = link->next)
        if (((const Draft *)link->data)->temporary)
            unlink(((const Draft *)link->data)->temporary);
    G_UNLOCK(open_drafts);
}

void draft_destroy(Draft *draft)
{
    if (!draft)
        return;
    G_LOCK(open_drafts);
    g_queue_unlink(&open_drafts, &draft->link);
    G_UNLOCK(open_drafts);
    if (draft->file && draft->file != stdout)
        fclose(draft->file);
    if (draft->temporary)
        unlink(draft->temporary);
    g_free(draft->temporary);
    g_free(draft->path);
    g_free(draft);
}
