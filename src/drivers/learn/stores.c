#include "drivers/learn/stores.h"

#include "io/store/models.h"

static const Layout weights_layout[] = {
    LAYOUT_NUMBERS(ScorerWeights, layers.features, float, [20][40]),
    LAYOUT_NUMBERS(ScorerWeights, layers.context, float, [20][24]),
    LAYOUT_NUMBERS(ScorerWeights, layers.hidden, float, [4][16]),
    {0},
};

static const Layout learner_layout[] = {
    LAYOUT_STRUCT(Learner, scorer.training, ScorerWeights, weights_layout),
    LAYOUT_STRUCT(Learner, scorer.average, ScorerWeights, weights_layout),
    LAYOUT_STRUCT(Learner, scorer.gradient, ScorerWeights, weights_layout),
    LAYOUT_STRUCT(Learner, scorer.squares, ScorerWeights, weights_layout),
    LAYOUT_NUMBER(Learner, scorer.examples, int64_t),
    LAYOUT_NUMBER(Learner, low_tail, double),
    LAYOUT_NUMBER(Learner, high_tail, double),
    {0},
};

static bool is_sound(const void *learner)
{
    return learner_is_sound(learner);
}

static const ModelFormat learner_format = {"run-time", 1, learner_layout, is_sound};

Store *stores_open(const Home *home, StoreKind kind, StoreRole role, int patience, GError **error)
{
    static const char *const files[] = {[STORE_QUEUE] = HOME_STORE,
                                        [STORE_ACCOUNTING] = HOME_ACCOUNTING,
                                        [STORE_WATCHED] = HOME_WATCHED,
                                        [STORE_SLURM] = HOME_SLURM,
                                        [STORE_KUBE] = HOME_KUBE};
    const char *file = files[kind];
    g_autofree char *path = home_short_path(home, file);
    g_autofree char *name = g_build_filename(home_path(home), file, NULL);
    return store_open(&(StoreAccess){kind, role, path, name, home_is_remote(home), patience},
                      error);
}

void stores_load_learner(Store *store, Learner *learner)
{
    if (!store || !store_model(store, &learner_format, learner))
        learner_init(learner);
}

void stores_save_learner(Store *store, const Learner *learner)
{
    store_save_model(store, &learner_format, learner);
}
