#include "drivers/kube/publisher.h"

#include <math.h>
#include <stdatomic.h>

#include "drivers/kube/list.h"
#include "drivers/kube/node_change.h"
#include "drivers/kube/periodic.h"
#include "drivers/kube/trouble.h"
#include "io/host/clock.h"

/* Seconds between looks at all nodes, with news and without. Judgements: a look at 5,000 nodes
 * holds the lock for some milliseconds. */
#define NEWS_SECONDS 0.1
#define PLAN_SECONDS 1
/* After an attempt, a node is left alone until the watch shows it changed, or for so many seconds.
 * A judgement: one node that cannot be written must not take the others' turns. */
#define REST_SECONDS 5
/* Between retries, in seconds. It is the scheduler's shortest backoff. */
#define RETRY_SECONDS 1

typedef struct {
    KubeNode *node;
    int64_t size; /* of the change */
    OfferAction action;
} Due;

typedef struct {
    KubeNode *node; /* as it was before the attempt */
    double until;
} Resting;

struct Publisher {
    PublisherSetup setup;
    Periodic *periodic;
    GArray *due;         /* Due, the most urgent last */
    GHashTable *resting; /* Resting, by name */
    KubeNode *roomiest;  /* or NULL */
    double planned_at;
    double retried_at;
    double wrote_at;
    atomic_int_least64_t writes;
    atomic_int_least64_t failed_writes;
    Trouble write_trouble;
    Trouble journal_trouble;
    bool owes_retry;
    bool was_leading;
};

static void due_clear(void *data)
{
    g_clear_pointer(&((Due *)data)->node, kube_node_unref);
}

static void resting_destroy(void *data)
{
    kube_node_unref(((Resting *)data)->node);
    g_free(data);
}

static int by_urgency(const void *first, const void *second)
{
    const Due *a = first, *b = second;
    return a->action != b->action ? (int)b->action - (int)a->action
                                  : (a->size > b->size) - (a->size < b->size);
}

static gboolean has_rested(void *name, void *value, void *mirror)
{
    const Resting *resting = value;
    return mirror_node(mirror, name) != resting->node || clock_steady() > resting->until;
}

/* It needs the lock. listed is what the API server itself said is in use, or 0. */
static OfferStep step_of(const Publisher *publisher, const ReclaimNode *node, int64_t listed)
{
    OfferState state = mirror_offer_state(publisher->setup.mirror, node);
    double age = mirror_age(publisher->setup.mirror);
    state.in_use = MAX(state.in_use, listed);
    /* A new instance leaves all as it is until it has seen the cluster. */
    state.is_blind =
        isfinite(age) && age > fmax(publisher->setup.blind_seconds, MIRROR_BEHIND_SECONDS);
    if (age > MIRROR_BEHIND_SECONDS && !state.is_blind)
        return (OfferStep){"", state.published, OFFER_KEEP};
    return offer_next_step(&state);
}

static void plan(Publisher *publisher, Reclaim *reclaim)
{
    Mirror *mirror = publisher->setup.mirror;
    g_hash_table_foreach_remove(publisher->resting, has_rested, mirror);
    g_array_set_size(publisher->due, 0);
    g_autoptr(GArray) nodes = reclaim_nodes(reclaim, clock_unix());
    const KubeNode *roomiest = NULL;
    int64_t most_room = -1;
    for (guint i = 0; i < nodes->len; i++) {
        const ReclaimNode *node = &g_array_index(nodes, ReclaimNode, i);
        const KubeNode *object = mirror_node(mirror, node->name);
        OfferStep step = step_of(publisher, node, 0);
        if (step.action != OFFER_KEEP && !g_hash_table_contains(publisher->resting, node->name)) {
            Due due = {kube_node_ref(object), ABS(step.amount - node->published), step.action};
            g_array_append_val(publisher->due, due);
        }
        if (node->published > 0 && node->published - node->held > most_room) {
            most_room = node->published - node->held;
            roomiest = object;
        }
    }
    g_array_sort(publisher->due, by_urgency);
    g_clear_pointer(&publisher->roomiest, kube_node_unref);
    publisher->roomiest = roomiest ? kube_node_ref(roomiest) : NULL;
    if (mirror_age(mirror) > MIRROR_BEHIND_SECONDS)
        return;
    g_autoptr(GPtrArray) retries = reclaim_retries(reclaim, clock_unix());
    /* The instance before may have refused pods that this one knows nothing of. */
    publisher->owes_retry |= retries->len || !publisher->was_leading;
    publisher->owes_retry &= mirror_waiting(mirror) > 0;
    publisher->was_leading = true;
}

/* As things stand now. Nothing is done to a node that has changed since it was planned. */
static OfferStep decide(const Publisher *publisher, const KubeNode *node, int64_t listed)
{
    Mirror *mirror = publisher->setup.mirror;
    Reclaim *reclaim = mirror_lock(mirror);
    ReclaimNode state;
    OfferStep step = {"", -1, OFFER_KEEP};
    if (mirror_node(mirror, node->meta.name) == node &&
        reclaim_node(reclaim, clock_unix(), node->meta.name, &state))
        step = step_of(publisher, &state, listed);
    mirror_unlock(mirror);
    return step;
}

/* A watch can fall behind unnoticed, and a list cannot. */
static bool list_in_use(KubeClient *client, const KubeNode *node, int64_t *in_use, GError **error)
{
    g_autofree char *name = g_uri_escape_string(node->meta.name, NULL, false);
    g_autofree char *path = g_strconcat(KUBE_UNFINISHED_PODS ",spec.nodeName%3D", name, NULL);
    g_autoptr(GPtrArray) pods = kube_list(client, path, &kube_pod_kind, error);
    for (guint i = 0; pods && i < pods->len; i++)
        *in_use += pod_batch_millicores(pods->pdata[i]);
    return pods != NULL;
}

static bool record(Publisher *publisher, NodeChange *change)
{
    g_autoptr(GError) error = NULL;
    bool is_recorded = node_change_record(publisher->setup.journal, change, &error);
    trouble_note(&publisher->journal_trouble, "writing the journal", error);
    return is_recorded;
}

static bool make(Publisher *publisher, const NodeChange *change)
{
    const PublisherSetup *setup = &publisher->setup;
    if (!lease_is_held(setup->lease)) {
        node_change_drop(setup->journal, change);
        return false;
    }
    publisher->wrote_at = clock_steady();
    g_autoptr(GError) error = NULL;
    bool is_made = node_change_make(setup->client, setup->journal, change, &error);
    /* The node has changed or gone meanwhile, which the watch is about to say. */
    if (g_error_matches(error, KUBE_ERROR, KUBE_CONFLICT) ||
        g_error_matches(error, KUBE_ERROR, KUBE_NOT_FOUND))
        g_clear_error(&error);
    publisher->writes++;
    publisher->failed_writes += error != NULL;
    trouble_note(&publisher->write_trouble, "writing to nodes", error);
    return is_made;
}

static void update(Publisher *publisher, const KubeNode *node)
{
    OfferStep step = decide(publisher, node, 0);
    if (step.action == OFFER_KEEP)
        return;
    Resting resting = {kube_node_ref(node), clock_steady() + REST_SECONDS};
    g_hash_table_replace(publisher->resting, node->meta.name, g_memdup2(&resting, sizeof resting));
    int64_t listed = 0;
    bool sets_limit = step.action == OFFER_LOWER || step.action == OFFER_PUBLISH;
    if (sets_limit) {
        g_autoptr(GError) error = NULL;
        if (!list_in_use(publisher->setup.client, node, &listed, &error)) {
            trouble_note(&publisher->write_trouble, "writing to nodes", error);
            return;
        }
        OfferStep checked = decide(publisher, node, listed);
        if (checked.action == OFFER_KEEP)
            return;
        step = checked;
    }
    NodeChange change = {node, step.reason, step.amount,
                         .kind = step.amount < 0 ? KUBE_CHANGE_WITHDRAW : KUBE_CHANGE_PUBLISH};
    if (!record(publisher, &change)) {
        /* With no journal, it only takes back. */
        change.kind = KUBE_CHANGE_WITHDRAW;
        if (node_published(node) < 0)
            return;
    } else if (sets_limit && decide(publisher, node, listed).action != step.action) {
        /* A pod came while the disk was written. */
        node_change_drop(publisher->setup.journal, &change);
        g_hash_table_remove(publisher->resting, node->meta.name);
        return;
    }
    make(publisher, &change);
}

static void retry(Publisher *publisher)
{
    NodeChange change = {publisher->roomiest, "pods may have room", .kind = KUBE_CHANGE_RETRY};
    publisher->retried_at = clock_steady();
    publisher->owes_retry = !record(publisher, &change) || !make(publisher, &change);
}

static double take_turn(void *data)
{
    Publisher *publisher = data;
    double began = clock_steady();
    if (!lease_is_held(publisher->setup.lease)) {
        publisher->was_leading = false;
        return NEWS_SECONDS;
    }
    if (began >= publisher->planned_at + NEWS_SECONDS) {
        Reclaim *reclaim = mirror_lock(publisher->setup.mirror);
        if (mirror_take_news(publisher->setup.mirror) ||
            began >= publisher->planned_at + PLAN_SECONDS) {
            plan(publisher, reclaim);
            publisher->planned_at = began;
        }
        mirror_unlock(publisher->setup.mirror);
    }
    /* Any other write has the scheduler try again too, so a retry can wait for those. */
    if (publisher->due->len) {
        guint last = publisher->due->len - 1;
        update(publisher, g_array_index(publisher->due, Due, last).node);
        g_array_set_size(publisher->due, last);
    } else if (publisher->owes_retry && publisher->roomiest &&
               began >= publisher->retried_at + RETRY_SECONDS) {
        retry(publisher);
    } else {
        return NEWS_SECONDS;
    }
    return publisher->wrote_at + 1 / publisher->setup.rate - clock_steady();
}

Publisher *publisher_start(const PublisherSetup *setup)
{
    Publisher *publisher = g_new0(Publisher, 1);
    publisher->setup = *setup;
    publisher->due = g_array_new(false, false, sizeof(Due));
    g_array_set_clear_func(publisher->due, due_clear);
    publisher->resting = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, resting_destroy);
    publisher->periodic = periodic_start("publisher", take_turn, publisher);
    return publisher;
}

void publisher_destroy(Publisher *publisher)
{
    if (!publisher)
        return;
    periodic_stop(publisher->periodic);
    g_array_unref(publisher->due);
    g_hash_table_unref(publisher->resting);
    g_clear_pointer(&publisher->roomiest, kube_node_unref);
    g_free(publisher);
}

int64_t publisher_writes(const Publisher *publisher)
{
    return publisher->writes;
}

int64_t publisher_failed_writes(const Publisher *publisher)
{
    return publisher->failed_writes;
}
