#include "learn/stores.h"

#include "store/models.h"

#define LEARNER_NAME "run-time"

Store *stores_open(const Home *home, StoreKind kind, StoreRole role, int patience, GError **error)
{
    static const char *const files[] = {[STORE_QUEUE] = HOME_STORE,
                                        [STORE_ACCOUNTING] = HOME_ACCOUNTING,
                                        [STORE_WATCHED] = HOME_WATCHED,
                                        [STORE_SLURM] = HOME_SLURM};
    const char *file = files[kind];
    g_autofree char *path = home_short_path(home, file);
    g_autofree char *name = g_build_filename(home_path(home), file, NULL);
    return store_open(&(StoreAccess){kind, role, path, name, home_is_remote(home), patience},
                      error);
}

void stores_load_learner(Store *store, Learner *learner)
{
    if (!store || !store_model(store, LEARNER_NAME, learner, sizeof *learner) ||
        !learner_is_sound(learner))
        learner_init(learner);
}

void stores_save_learner(Store *store, const Learner *learner)
{
    store_save_model(store, LEARNER_NAME, learner, sizeof *learner);
}
