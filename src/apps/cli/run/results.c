#include "apps/cli/run/results.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <unistd.h>

#include "apps/cli/copy.h"
#include "base/hash.h"
#include "io/formats/draft.h"
#include "io/host/file.h"

/* The dash and the hexadecimal digits of a hash, which end a name that was too long. */
#define HASH_BYTES 17

struct RunResults {
    const JobList *list;
    const Template *path; /* NULL for a plain folder */
    char *folder;         /* the part of the name that is the same for all jobs */
};

RunResults *run_results_new(JobList *list, const char *name, GError **error)
{
    const Template *path = *name ? job_list_add_text(list, name, error) : NULL;
    size_t fixed = path ? template_first_place(path) : 0;
    bool has_places = fixed < strlen(name);
    const char *dot = strrchr(name, '.');
    if (!*error && !has_places &&
        (!*name || g_str_equal(name, "-") ||
         (dot && g_strv_contains((const char *[]){".csv", ".tsv", ".json", NULL}, dot))))
        error_set(
            error, ERROR_USAGE,
            "--results takes a folder, or a path with placeholders; --joblog FILE writes a table "
            "of the jobs");
    if (*error)
        return NULL;
    g_autofree char *start = g_strndup(name, fixed);
    return g_memdup2(&(RunResults){list, has_places ? path : NULL,
                                   has_places ? g_path_get_dirname(start) : g_strdup(name)},
                     sizeof(RunResults));
}

void run_results_destroy(RunResults *results)
{
    if (results)
        g_free(results->folder);
    g_free(results);
}

bool run_results_prepare(const RunResults *results, GError **error)
{
    return (!g_mkdir_with_parents(results->folder, 0777) && !access(results->folder, W_OK)) ||
           error_system(error, "cannot write results in %s", results->folder);
}

/* Appends a folder of its own for any text, never one further up. */
static void append_folder(GString *path, const char *text)
{
    g_autoptr(GString) name = g_string_new(text);
    g_string_replace(name, "\\", "\\\\", 0);
    g_string_replace(name, "/", "\\_", 0);
    if (!*text || g_str_equal(text, ".") || g_str_equal(text, ".."))
        g_string_prepend_c(name, '\\');
    if (name->len > NAME_MAX)
        g_string_append_printf(g_string_truncate(name, NAME_MAX - HASH_BYTES),
                               "-%016" G_GINT64_MODIFIER "x", (guint64)hash_text(text));
    g_string_append_printf(path, "%s/", name->str);
}

/* A folder if it ends with a slash, else the file for standard output. */
static char *path_of(const RunResults *results, size_t number)
{
    if (results->path)
        return job_list_text(results->list, results->path, number);
    GString *path = g_string_append_c(g_string_new(results->folder), '/');
    g_auto(GStrv) names = job_list_named_arguments(results->list, number);
    for (char **name = names; *name; name++)
        append_folder(path, *name);
    if (!*names || path->len + strlen("stdout") >= PATH_MAX)
        g_string_printf(path, "%s/%zu/", results->folder, number);
    return g_string_free(path, false);
}

/* Copies from, or else writes the text. It needs no draft: the job's files stay until all is done.
 */
static bool save(const char *path, int from, const char *text, GError **error)
{
    auto_fd int to = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    return (to >= 0 && (from >= 0 ? copy_rest(from, to)
                                  : write(to, text, strlen(text)) == (ssize_t)strlen(text))) ||
           error_system(error, "cannot write %s", path);
}

bool run_results_save(const RunResults *results, const Home *home, int64_t id, size_t number,
                      GError **error)
{
    static const char *const endings[2][3] = {{"", ".err", ".seq"}, {"stdout", "stderr", "seq"}};
    g_autofree char *path = path_of(results, number), *folder = g_path_get_dirname(path);
    g_autofree char *seq = g_strdup_printf("%zu", number);
    g_auto(GStrv) arguments = job_list_named_arguments(results->list, number);
    if (!draft_spares(path, arguments, error))
        return false;
    if (g_mkdir_with_parents(folder, 0777))
        return error_system(error, "cannot write results in %s", folder);
    for (size_t i = 0; i < G_N_ELEMENTS(*endings); i++) {
        bool is_stream = i <= FILE_ERRORS;
        auto_fd int fd = is_stream ? home_open_job_file(home, id, (JobFile)i, O_RDONLY) : -1;
        if (is_stream && fd < 0 && errno != ENOENT)
            return error_system(error, "cannot read the output in %s", home_path(home));
        g_autofree char *file = g_strconcat(path, endings[g_str_has_suffix(path, "/")][i], NULL);
        if (!save(file, fd, is_stream ? "" : seq, error))
            return false;
    }
    return true;
}
