#include "drivers/api/site_model.h"

#include <unistd.h>

#include "drivers/learn/calibration.h"
#include "drivers/learn/stores.h"
#include "io/formats/draft.h"
#include "io/formats/model_file.h"
#include "io/report/terminal.h"
#include "io/store/warnings.h"

/* A crash loses at most so many seconds of learning. The file is 2 MB, so it is saved seldom. */
#define SAVE_SECONDS 600
/* Any fixed seed gives the same answers to the same reports. */
#define SEED 1

static double seconds_of(struct timespec time)
{
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static void start_afresh(SiteModel *model, const char *path)
{
    usage_learner_destroy(model->learner);
    model->learner =
        usage_learner_new(&(UsageLearnerSetup){.method = method_named("brim", NULL), .seed = SEED});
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
        usage_learner_load(model->learner, own ? own : model->trained.model);
}

static char *path_of(const SiteModel *model)
{
    return g_build_filename(home_path(model->home), HOME_REPORTED_MODEL, NULL);
}

UsageLearner *site_model_learner(SiteModel *model)
{
    g_autofree char *path = path_of(model);
    if (!model->learner) {
        g_autoptr(Store) store =
            stores_open(model->home, STORE_ACCOUNTING, STORE_READER, STORES_PATIENCE, NULL);
        model->calibration = calibration_load(store, CALIBRATION_API);
    }
    if (trained_refresh(&model->trained, model->home) || !model->learner)
        start_afresh(model, path);
    return model->learner;
}

static void save_calibration(const SiteModel *model)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(Store) store =
        stores_open(model->home, STORE_ACCOUNTING, STORE_WRITER, STORES_PATIENCE, &error);
    if (store) {
        store_begin(store, false);
        calibration_save(store, CALIBRATION_API, &model->calibration);
    }
    if (!store || !store_commit(store, &error))
        terminal_say("%s", error->message);
}

static void save(SiteModel *model)
{
    if (model->unsaved_step > 0)
        save_calibration(model);
    if (model->unsaved_step == 0 || !model->learner->is_ready)
        return;
    g_autofree UsageModel *copy = g_memdup2(&model->learner->model, sizeof *copy);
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
    model->unsaved_step = step;
    if (now >= model->save_at && model->learner->is_ready) {
        save(model);
        model->save_at = now + SAVE_SECONDS;
    }
}

void site_model_forget(SiteModel *model)
{
    /* It may have been saved again since `brim gc` removed it. */
    g_autofree char *path = path_of(model);
    unlink(path);
    g_clear_pointer(&model->learner, usage_learner_destroy);
    model->unsaved_step = 0;
}

void site_model_close(SiteModel *model)
{
    if (model->unsaved_step > 0 && site_model_learner(model))
        save(model);
    usage_learner_destroy(model->learner);
    trained_clear(&model->trained);
}
