#include "drivers/kube/watch.h"

#include <math.h>
#include <signal.h>

#include "drivers/kube/changes.h"
#include "io/host/clock.h"

/* A judgement that bounds memory: with so many changes waiting for the main loop, reading stops. */
#define MOST_WAITING 10000

struct KubeWatch {
    KubeClient *client;
    Fetcher *fetcher;
    char *path;
    const KubeKind *kind;
    KubeListener listener;
    GThread *thread;
    GSource *source;

    GHashTable *objects; /* a set of KubeNode or KubePod, by the KubeMeta with which they begin */
    double current_at;   /* on clock_steady */

    GMutex lock;     /* for the next two */
    GArray *waiting; /* KubeChange */
    bool is_ending;
    bool is_open;
    bool is_troubled;
    GCond has_room;
};

static guint hash_name(const void *object)
{
    const KubeMeta *meta = object;
    return 31 * g_str_hash(meta->namespace) + g_str_hash(meta->name);
}

static gboolean have_same_name(const void *one, const void *other)
{
    const KubeMeta *a = one, *b = other;
    return g_str_equal(a->name, b->name) && g_str_equal(a->namespace, b->namespace);
}

static void remove_object(KubeWatch *watch, const KubeMeta *last)
{
    void *known = NULL;
    if (!g_hash_table_steal_extended(watch->objects, last, &known, NULL))
        return;
    if (watch->listener.gone)
        watch->listener.gone(last, watch->listener.data);
    watch->kind->unref(known);
}

/* Takes the object. */
static void set_object(KubeWatch *watch, KubeMeta *object)
{
    KubeMeta *before = g_hash_table_lookup(watch->objects, object);
    if (before && !g_str_equal(before->uid, object->uid)) {
        remove_object(watch, before);
        before = NULL;
    }
    if (before && g_str_equal(before->version, object->version)) {
        watch->kind->unref(object);
        return;
    }
    g_hash_table_steal(watch->objects, object);
    g_hash_table_add(watch->objects, object);
    if (watch->listener.changed)
        watch->listener.changed(object, before, watch->listener.data);
    if (before)
        watch->kind->unref(before);
}

/* Takes the list. */
static void set_all(KubeWatch *watch, GPtrArray *list)
{
    g_autoptr(GHashTable) listed = g_hash_table_new(hash_name, have_same_name);
    for (guint i = 0; i < list->len; i++)
        g_hash_table_add(listed, list->pdata[i]);
    g_autoptr(GPtrArray) known = kube_watch_objects(watch);
    for (guint i = 0; i < known->len; i++)
        if (!g_hash_table_contains(listed, known->pdata[i]))
            remove_object(watch, known->pdata[i]);
    for (guint i = 0; i < list->len; i++)
        set_object(watch, list->pdata[i]);
    g_free(g_ptr_array_free(list, false));
    if (watch->listener.listed)
        watch->listener.listed(watch->listener.data);
}

static void set_trouble(KubeWatch *watch, const GError *error)
{
    bool is_news = error || watch->is_troubled;
    watch->is_troubled = error;
    if (is_news && watch->listener.troubled)
        watch->listener.troubled(error, watch->listener.data);
}

static void discard(const KubeWatch *watch, KubeChange change)
{
    if (change.type == KUBE_LISTED)
        g_ptr_array_unref(change.content);
    else if (change.type == KUBE_TROUBLED)
        g_error_free(change.content);
    else if (change.content)
        watch->kind->unref(change.content);
}

static void apply(KubeWatch *watch, KubeChange change)
{
    watch->current_at = fmax(watch->current_at, change.time);
    switch (change.type) {
    case KUBE_LISTED:
        set_all(watch, change.content);
        return;
    case KUBE_SET:
        set_object(watch, change.content);
        return;
    case KUBE_DELETED:
        remove_object(watch, change.content);
        break;
    case KUBE_OPENED:
        watch->is_open = true;
        set_trouble(watch, NULL);
        break;
    case KUBE_CURRENT:
        break;
    case KUBE_CLOSED:
        watch->is_open = false;
        break;
    case KUBE_TROUBLED:
        set_trouble(watch, change.content);
        break;
    }
    discard(watch, change);
}

static gboolean deliver(void *data)
{
    KubeWatch *watch = data;
    g_mutex_lock(&watch->lock);
    g_autoptr(GArray) changes = watch->waiting;
    watch->waiting = g_array_new(false, false, sizeof(KubeChange));
    g_source_set_ready_time(watch->source, -1);
    g_cond_signal(&watch->has_room);
    g_mutex_unlock(&watch->lock);
    for (guint i = 0; i < changes->len; i++)
        apply(watch, g_array_index(changes, KubeChange, i));
    return G_SOURCE_CONTINUE;
}

static void post(KubeChange change, void *data)
{
    KubeWatch *watch = data;
    g_mutex_lock(&watch->lock);
    while (watch->waiting->len >= MOST_WAITING && !watch->is_ending)
        g_cond_wait(&watch->has_room, &watch->lock);
    g_array_append_val(watch->waiting, change);
    g_source_set_ready_time(watch->source, 0);
    g_mutex_unlock(&watch->lock);
}

static void *follow(void *data)
{
    KubeWatch *watch = data;
    /* Signals are for the program's own threads. */
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    kube_changes_follow(watch->client, watch->fetcher, watch->path, watch->kind, post, watch);
    return NULL;
}

static gboolean dispatch(GSource *source G_GNUC_UNUSED, GSourceFunc callback, void *data)
{
    return callback(data);
}

KubeWatch *kube_watch_start(KubeClient *client, const char *path, const KubeKind *kind,
                            const KubeListener *listener)
{
    static GSourceFuncs functions = {.dispatch = dispatch};
    KubeWatch *watch = g_new(KubeWatch, 1);
    *watch = (KubeWatch){
        .client = client,
        .fetcher = fetcher_new(),
        .path = g_strdup(path),
        .kind = kind,
        .listener = *listener,
        .source = g_source_new(&functions, sizeof(GSource)),
        .objects = g_hash_table_new_full(hash_name, have_same_name, kind->unref, NULL),
        .current_at = -INFINITY,
        .waiting = g_array_new(false, false, sizeof(KubeChange)),
    };
    g_mutex_init(&watch->lock);
    g_cond_init(&watch->has_room);
    g_source_set_callback(watch->source, deliver, watch, NULL);
    g_source_attach(watch->source, g_main_context_get_thread_default());
    watch->thread = g_thread_new("watch", follow, watch);
    return watch;
}

void kube_watch_destroy(KubeWatch *watch)
{
    if (!watch)
        return;
    fetcher_cancel(watch->fetcher);
    g_mutex_lock(&watch->lock);
    watch->is_ending = true;
    g_cond_signal(&watch->has_room);
    g_mutex_unlock(&watch->lock);
    g_thread_join(watch->thread);
    g_source_destroy(watch->source);
    g_source_unref(watch->source);
    for (guint i = 0; i < watch->waiting->len; i++)
        discard(watch, g_array_index(watch->waiting, KubeChange, i));
    g_array_unref(watch->waiting);
    g_hash_table_unref(watch->objects);
    fetcher_destroy(watch->fetcher);
    g_mutex_clear(&watch->lock);
    g_cond_clear(&watch->has_room);
    g_free(watch->path);
    g_free(watch);
}

double kube_watch_staleness(const KubeWatch *watch)
{
    return watch->is_open ? 0 : clock_steady() - watch->current_at;
}

const void *kube_watch_find(const KubeWatch *watch, const char *namespace, const char *name)
{
    return g_hash_table_lookup(watch->objects,
                               &(KubeMeta){.name = (char *)name, .namespace = (char *)namespace});
}

GPtrArray *kube_watch_objects(const KubeWatch *watch)
{
    GPtrArray *objects = g_ptr_array_sized_new(g_hash_table_size(watch->objects));
    GHashTableIter place;
    g_hash_table_iter_init(&place, watch->objects);
    for (void *object; g_hash_table_iter_next(&place, &object, NULL);)
        g_ptr_array_add(objects, object);
    return objects;
}
