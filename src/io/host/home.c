#include "io/host/home.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "io/host/file.h"
#include "io/host/revival.h"

#define JOBS_FOLDER "jobs"

struct Home {
    char *path;
    int directory;
    int lock;
};

typedef struct {
    char text[48];
} JobFileName;

static char *path_from_environment(void)
{
    const char *named = g_getenv("BRIM_HOME");
    if (named && *named)
        return g_canonicalize_filename(named, NULL);
    return g_build_filename(g_get_user_state_dir(), "brim", g_get_host_name(), NULL);
}

static bool is_empty(const char *path)
{
    g_autoptr(GDir) entries = g_dir_open(path, 0, NULL);
    return entries && !g_dir_read_name(entries);
}

static bool make_private(const Home *home, GError **error)
{
    struct stat info;
    if (fstat(home->directory, &info))
        return error_system(error, "cannot open %s", home->path);
    if (info.st_uid != geteuid())
        return error_set(error, ERROR_FAILED,
                         "%s belongs to another user; set BRIM_HOME to a folder of your own",
                         home->path);
    /* brim changes the mode only of an empty folder. Its own files are private anyway. */
    if ((info.st_mode & 077) && is_empty(home->path))
        return !fchmod(home->directory, 0700) || error_system(error, "cannot chmod %s", home->path);
    if (info.st_mode & S_IWOTH)
        return error_set(error, ERROR_FAILED,
                         "anyone can write in %s; set BRIM_HOME to a private folder", home->path);
    return true;
}

Home *home_open(GError **error)
{
    g_autoptr(Home) home = g_new(Home, 1);
    *home = (Home){.path = path_from_environment(), .lock = -1};
    home->directory = file_open_directory("", home->path);
    if (home->directory < 0 && g_mkdir_with_parents(home->path, 0700) == 0)
        home->directory = file_open_directory("", home->path);
    if (home->directory < 0) {
        error_system(error, "cannot make brim's home %s", home->path);
        return NULL;
    }
    return make_private(home, error) ? g_steal_pointer(&home) : NULL;
}

void home_destroy(Home *home)
{
    if (!home)
        return;
    file_close(&home->lock);
    file_close(&home->directory);
    g_free(home->path);
    g_free(home);
}

const char *home_path(const Home *home)
{
    return home->path;
}

char *home_short_path(const Home *home, const char *name)
{
    return g_strdup_printf("/proc/self/fd/%d/%s", home->directory, name);
}

bool home_is_remote(const Home *home)
{
    return file_is_remote(home->directory);
}

void home_note_daemon(Home *home)
{
    if (home->lock < 0)
        home->lock = openat(home->directory, HOME_LOCK, O_PATH | O_CLOEXEC);
}

bool home_is_gone(const Home *home)
{
    return !file_is_at(home->directory, AT_FDCWD, home->path) ||
           (home->lock >= 0 && !file_is_at(home->lock, home->directory, HOME_LOCK));
}

bool home_is_emptied(const Home *home)
{
    return faccessat(home->directory, HOME_LOCK, F_OK, 0)
               ? errno == ENOENT
               : !file_is_at(home->lock, home->directory, HOME_LOCK);
}

char **home_daemon_environment(const Home *home)
{
    g_autoptr(GStrvBuilder) kept = g_strv_builder_new();
    static const char *const prefixes[] = {
        "BRIM_", "XDG_", "HOME=", "PATH=", "LD_LIBRARY_PATH=", "ASAN_", "UBSAN_", "G_"};
    for (char **variable = environ; *variable; variable++)
        for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++)
            if (g_str_has_prefix(*variable, prefixes[i]) &&
                !g_str_has_prefix(*variable, "BRIM_JOB_"))
                g_strv_builder_add(kept, *variable);
    return g_environ_setenv(g_strv_builder_end(kept), "BRIM_HOME", home->path, true);
}

static bool lock_file(Home *home, const char *name, GError **error)
{
    if (home->lock < 0)
        home->lock = openat(home->directory, name, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    /* This kind of lock can be tested without being taken. */
    if (home->lock < 0 || fcntl(home->lock, F_OFD_SETLK, &(struct flock){.l_type = F_WRLCK}))
        return errno != EAGAIN && error_system(error, "cannot lock %s/%s", home->path, name);
    return true;
}

bool home_lock(Home *home, GError **error)
{
    return lock_file(home, HOME_LOCK, error);
}

bool home_lock_slurm(Home *home, GError **error)
{
    return lock_file(home, "slurm." HOME_LOCK, error);
}

bool home_lock_kube(Home *home, GError **error)
{
    return lock_file(home, "kube." HOME_LOCK, error);
}

bool home_is_locked(const Home *home)
{
    auto_fd int fd = openat(home->directory, HOME_LOCK, O_RDWR | O_CLOEXEC);
    return file_is_locked(fd);
}

bool home_want_daemon(const Home *home, bool is_wanted)
{
    auto_fd int fd = openat(home->directory, HOME_LOCK, O_WRONLY | O_CLOEXEC);
    /* The one byte is a hole, which needs no room on a full disk. */
    return fd >= 0 && !ftruncate(fd, is_wanted);
}

static JobFileName name_of(int64_t job, JobFile file)
{
    static const char *const endings[] = {"out", "err", "record", "sent"};
    JobFileName name;
    snprintf(name.text, sizeof name.text, JOBS_FOLDER "/%" G_GINT64_FORMAT ".%s", job,
             endings[file]);
    return name;
}

int home_open_job_file(const Home *home, int64_t job, JobFile file, int flags)
{
    JobFileName name = name_of(job, file);
    int fd = openat(home->directory, name.text, flags | O_CLOEXEC, 0600);
    if (fd < 0 && errno == ENOENT && (flags & O_CREAT) &&
        !mkdirat(home->directory, JOBS_FOLDER, 0700))
        fd = openat(home->directory, name.text, flags | O_CLOEXEC, 0600);
    return fd;
}

bool home_has_job_file(const Home *home, int64_t job, JobFile file)
{
    return !faccessat(home->directory, name_of(job, file).text, F_OK, 0);
}

void home_rename_job_file(const Home *home, int64_t job, JobFile from, JobFile to)
{
    renameat(home->directory, name_of(job, from).text, home->directory, name_of(job, to).text);
}

void home_remove_job_file(const Home *home, int64_t job, JobFile file)
{
    unlinkat(home->directory, name_of(job, file).text, 0);
}

char *home_job_path(const Home *home, int64_t job, JobFile file)
{
    return g_build_filename(home->path, name_of(job, file).text, NULL);
}
