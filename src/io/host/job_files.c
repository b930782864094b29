#include "io/host/job_files.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>

#include "io/host/file.h"

GArray *job_files_with_record(const Home *home, GError **error)
{
    g_autofree char *example = home_job_path(home, 1, FILE_RECORD);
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
