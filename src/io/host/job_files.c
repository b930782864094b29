#include "io/host/job_files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "io/host/file.h"

char *job_files_name(const Home *home, int64_t job, JobFile file)
{
    g_autofree char *path = home_job_path(home, job, file);
    return g_strdup(path + strlen(home_path(home)) + 1);
}

static char *record_path(const Home *home, int64_t job)
{
    g_autofree char *name = job_files_name(home, job, FILE_RECORD);
    return home_short_path(home, name);
}

bool job_files_pass_record(const Home *home, int64_t from, int64_t to)
{
    g_autofree char *old = record_path(home, from), *new = record_path(home, to);
    return !renameat2(AT_FDCWD, old, AT_FDCWD, new, RENAME_NOREPLACE);
}

GArray *job_files_with_record(const Home *home, GError **error)
{
    g_autofree char *example = record_path(home, 1);
    g_autofree char *folder = g_path_get_dirname(example);
    const char *ending = strrchr(example, '.');
    g_autoptr(GArray) ids = g_array_new(false, false, sizeof(int64_t));
    DIR *listing = file_list(AT_FDCWD, folder);
    if (!listing && (errno == ENOENT || errno == ENOTDIR))
        return g_steal_pointer(&ids);
    for (const struct dirent *entry; listing && (errno = 0, entry = readdir(listing));) {
        char *rest;
        int64_t id = strtoll(entry->d_name, &rest, 10);
        if (id > 0 && g_str_equal(rest, ending))
            g_array_append_val(ids, id);
    }
    bool is_whole = !errno || error_system(error, "cannot list %s", folder);
    if (listing)
        closedir(listing);
    return is_whole ? g_steal_pointer(&ids) : NULL;
}

/* With a try of 0, the path of the file itself. */
static char *try_path(const Home *home, int64_t job, int64_t try, JobFile file)
{
    g_autofree char *name = job_files_name(home, job, file);
    g_autofree char *numbered = g_strdup_printf("%s.%" G_GINT64_FORMAT, name, try);
    return home_short_path(home, try ? numbered : name);
}

void job_files_keep_try(const Home *home, int64_t job, int64_t try, bool is_last)
{
    for (JobFile file = FILE_OUTPUT; file <= FILE_ERRORS; file++) {
        g_autofree char *old = try_path(home, job, 0, file), *new = try_path(home, job, try, file);
        if ((is_last ? link(old, new) : rename(old, new)) && errno != ENOENT && errno != EEXIST)
            g_printerr("cannot keep the output of job %" G_GINT64_FORMAT ": %s\n", job,
                       g_strerror(errno));
    }
}

int job_files_open_try(const Home *home, int64_t job, int64_t try, JobFile file)
{
    g_autofree char *path = try_path(home, job, try, file);
    return open(path, O_RDONLY | O_CLOEXEC);
}

int64_t job_files_kept_bytes(const Home *home, int64_t job, int64_t tries)
{
    int64_t bytes = 0;
    for (int64_t try = 1; try <= tries; try++) {
        for (JobFile file = FILE_OUTPUT; file <= FILE_ERRORS; file++) {
            g_autofree char *path = try_path(home, job, try, file);
            struct stat info;
            bytes += stat(path, &info) ? 0 : info.st_size;
        }
    }
    return bytes;
}

void job_files_remove_tries(const Home *home, int64_t job, int64_t tries)
{
    for (int64_t try = 1; try <= tries; try++) {
        for (JobFile file = FILE_OUTPUT; file <= FILE_ERRORS; file++) {
            g_autofree char *path = try_path(home, job, try, file);
            unlink(path);
        }
    }
}
