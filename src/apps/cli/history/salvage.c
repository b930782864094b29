#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "apps/cli/commands.h"
#include "apps/cli/copy.h"
#include "apps/cli/options.h"
#include "base/units.h"
#include "io/host/file.h"
#include "io/host/home.h"
#include "io/report/table.h"
#include "io/report/terminal.h"
#include "io/store/salvage.h"

/* A store is its file and those with these endings. The last is only SQLite's scratch. */
static const char *const endings[] = {"", "-wal", "-journal", "-shm"};

static bool copy_store(const char *store, const char *copy, GError **error)
{
    for (size_t i = 0; i + 1 < G_N_ELEMENTS(endings); i++) {
        g_autofree char *from = g_strconcat(store, endings[i], NULL);
        g_autofree char *to = g_strconcat(copy, endings[i], NULL);
        auto_fd int in = open(from, O_RDONLY | O_CLOEXEC);
        if (in < 0 && i && errno == ENOENT)
            continue;
        auto_fd int out = in < 0 ? -1 : open(to, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
        if (out < 0 || !copy_rest(in, out))
            return error_system(error, "cannot copy %s", from);
    }
    return true;
}

static void add_table(const char *name, int64_t rows, bool is_whole, void *table)
{
    table_add(table, (const char *[]){name, units_count((double)rows).text,
                                      is_whole ? "whole" : "damaged: some rows are lost"});
}

/* It reads a copy in a folder beside the new file, so that nothing can change the damaged one. */
static bool salvage(const char *store, const char *path, Table *table, GError **error)
{
    g_autofree char *folder = g_strconcat(path, ".XXXXXX", NULL);
    if (!g_mkdtemp(folder))
        return error_system(error, "cannot write beside %s", path);
    g_autofree char *copy = g_build_filename(folder, HOME_STORE, NULL);
    bool is_saved =
        copy_store(store, copy, error) && store_salvage(copy, path, add_table, table, error);
    for (size_t i = 0; i < G_N_ELEMENTS(endings); i++) {
        g_autofree char *file = g_strconcat(copy, endings[i], NULL);
        unlink(file);
    }
    rmdir(folder);
    return is_saved;
}

int command_salvage(char **argv, GError **error)
{
    const Usage usage = {
        .forms = "salvage FILE",
        .about = "Copy all that can be read of the home's store.db into a new file, and say how\n"
                 "to put that in its place. The damaged file is never changed."};
    g_auto(GStrv) words = options_parse(&usage, argv, error);
    if (words && g_strv_length(words) != 1)
        return error_set(error, ERROR_USAGE,
                         "salvage needs the name of a new file, as in: brim salvage new.db");
    g_autoptr(Home) home = words ? home_open(error) : NULL;
    if (!home)
        return 0;
    if (home_is_locked(home))
        return error_set(error, ERROR_FAILED, "a daemon is using the store; `brim stop` ends it");
    g_autofree char *store = g_build_filename(home_path(home), HOME_STORE, NULL);
    g_autofree char *path = g_canonicalize_filename(*words, NULL);
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        return error_system(error, "cannot make %s", *words);
    close(fd);
    g_autoptr(Table) table = table_new((const char *[]){"TABLE", ">ROWS", "STATE", NULL});
    if (!salvage(store, path, table, error)) {
        g_prefix_error(error, "cannot salvage %s: ", store);
        unlink(path);
        return 1;
    }
    table_print(table);
    fflush(stdout);
    terminal_say("to use it, move %s and its -wal and -shm files aside, and put %s in its place",
                 store, *words);
    terminal_say("the queue in it is paused; look at `brim ls`, and then give `brim resume`");
    return 0;
}
