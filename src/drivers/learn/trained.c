#include "drivers/learn/trained.h"

#include "base/units.h"
#include "io/formats/model_file.h"

void trained_clear(Trained *trained)
{
    g_clear_pointer(&trained->model, g_free);
    g_clear_pointer(&trained->trouble, g_free);
    trained->file = (struct stat){0};
}

bool trained_refresh(Trained *trained, const Home *home)
{
    g_autofree char *short_path = home_short_path(home, HOME_MODEL);
    struct stat file, *known = &trained->file;
    bool is_there = !stat(short_path, &file) && S_ISREG(file.st_mode);
    if (is_there && file.st_ino == known->st_ino && file.st_ctim.tv_sec == known->st_ctim.tv_sec &&
        file.st_ctim.tv_nsec == known->st_ctim.tv_nsec)
        return false;
    bool was_there = known->st_ino;
    trained_clear(trained);
    if (!is_there)
        return was_there;
    g_autofree char *path = g_build_filename(home_path(home), HOME_MODEL, NULL);
    g_autoptr(GError) error = NULL;
    trained->file = file;
    trained->model = model_file_read(path, &error);
    trained->trouble = error ? g_strdup(error->message) : NULL;
    if (error)
        g_printerr("brim: %s\n", error->message);
    return true;
}

char *trained_describe(const Trained *trained)
{
    if (!trained->model)
        return trained->trouble ? g_strconcat("not used: ", trained->trouble, NULL) : NULL;
    return g_strdup_printf("trained on %s examples, in steps of %s",
                           units_count(trained->model->examples).text,
                           units_duration(trained->model->step).text);
}
