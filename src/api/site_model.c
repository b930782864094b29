#include "api/site_model.h"

#include <unistd.h>

#include "formats/draft.h"
#include "formats/model_file.h"
#include "report/terminal.h"
#include "store/warnings.h"

#define SAVE_SECONDS 600
#define SEED 1

static double seconds_of(struct timespec time)
{
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static void start_afresh(SiteModel *model, const char *path)
{
    forecaster_destroy(model->forecaster);
    model->forecaster =
        forecaster_new(&(ForecasterSetup){.method = method_named("brim", NULL), .seed = SEED});
    model->unsaved_step = 0;
    struct stat file;

    g_autoptr(GError) error = NULL;
    g_autofree UsageModel *own =
        !stat(path, &file) && seconds_of(file.st_mtim) >= seconds_of(model->trained.file.st_mtim)
            ? model_file_read(path, &error)
            : NULL;
    if (error)
        store_warn_of(error);
    if (own || model->trained.model)
        forecaster_load(model->forecaster, own ? own : model->trained.model);
}

static char *path_of(const SiteModel *model)
{
    return g_build_filename(home_path(model->home), HOME_REPORTED_MODEL, NULL);
}

Forecaster *site_model_forecaster(SiteModel *model)
{
    g_autofree char *path = path_of(model);
    if (trained_refresh(&model->trained, model->home) || !model->forecaster)
        start_afresh(model, path);
    return model->forecaster;
}

static void save(SiteModel *model)
{
    if (model->unsaved_step == 0 || !forecaster_is_ready(model->forecaster))
        return;
    g_autofree UsageModel *copy = g_memdup2(forecaster_model(model->forecaster), sizeof *copy);
    copy->step = model->unsaved_step;
    model->unsaved_step = 0;
    g_autofree char *path = path_of(model);
    if (model_file_is_newer(path))
        return;
    g_autoptr(GError) error = NULL;
    g_autoptr(Draft) draft = draft_open(path, &error);
    if (draft)
        model_file_write(draft_file(draft), copy);
    if (!draft || !draft_finish(draft, &error))
        terminal_say("%s", error->message);
}

void site_model_keep_up(SiteModel *model, double step, double now)
{
    forecaster_keep_up(model->forecaster);
    model->unsaved_step = step;
    if (now >= model->save_at && forecaster_is_ready(model->forecaster)) {
        save(model);
        model->save_at = now + SAVE_SECONDS;
    }
}

void site_model_forget(SiteModel *model)
{
    /* It may have been saved again since `brim gc` removed it. */
    g_autofree char *path = path_of(model);
    unlink(path);
    g_clear_pointer(&model->forecaster, forecaster_destroy);
    model->unsaved_step = 0;
}

void site_model_close(SiteModel *model)
{
    if (model->unsaved_step > 0 && site_model_forecaster(model))
        save(model);
    forecaster_destroy(model->forecaster);
    trained_clear(&model->trained);
}
