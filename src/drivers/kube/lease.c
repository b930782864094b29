#include "drivers/kube/lease.h"

#include <math.h>

#include "drivers/kube/periodic.h"
#include "drivers/kube/trouble.h"
#include "io/host/clock.h"
#include "io/report/terminal.h"

#define NAME "brim"
#define NAMESPACE "kube-system"
#define PATH "/apis/coordination.k8s.io/v1/namespaces/" NAMESPACE "/leases/" NAME
/* Attempts in the time of one lease. A judgement: two in a row may fail without losing it. */
#define ATTEMPTS 5
/* After an attempt that did not get it. A judgement: a handover should not take longer. */
#define WAITING_SECONDS 1

struct Lease {
    KubeClient *client;
    char *identity;
    Periodic *periodic;

    /* Only the periodic touches these. */
    json_t *record; /* as last read or written; NULL if there is none */
    double seen_at; /* when the record was first seen as it is */
    Trouble trouble;

    GMutex mutex; /* for the rest */
    GCond attempted;
    double held_until;
    GError *obstacle; /* of the latest attempt */
    int seconds;
    bool is_awaited;
};

static const char *holder_of(const Lease *lease)
{
    return kube_text(lease->record, "spec.holderIdentity");
}

static bool is_ours(const Lease *lease)
{
    return g_str_equal(holder_of(lease), lease->identity);
}

/* The API server creates a Lease that an update does not find, and refuses one that has changed. */
static bool write_record(Lease *lease, const char *holder, GError **error)
{
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *time = g_date_time_format(now, "%Y-%m-%dT%H:%M:%S.%fZ");
    json_auto_t *record =
        lease->record
            ? json_deep_copy(lease->record)
            : json_pack("{ss ss s{ss ss}}", "apiVersion", "coordination.k8s.io/v1", "kind", "Lease",
                        "metadata", "name", NAME, "namespace", NAMESPACE);
    json_object_set_new(record, "spec",
                        json_pack("{ss si ss ss}", "holderIdentity", holder, "leaseDurationSeconds",
                                  lease->seconds, "acquireTime",
                                  is_ours(lease) ? kube_text(record, "spec.acquireTime") : time,
                                  "renewTime", time));
    json_t *written = kube_update(lease->client, PATH, record, error);
    if (!written)
        return false;
    json_decref(lease->record);
    lease->record = written;
    return true;
}

/* Sets is_renewed if the holder that was there before has written again. */
static bool read_record(Lease *lease, bool *is_renewed, GError **error)
{
    g_autoptr(GError) cause = NULL;
    json_t *record = kube_get(lease->client, PATH, &cause);
    if (!record && !g_error_matches(cause, KUBE_ERROR, KUBE_NOT_FOUND)) {
        g_propagate_error(error, g_steal_pointer(&cause));
        return false;
    }
    json_auto_t *before = lease->record;
    lease->record = record;
    if (json_equal(json_object_get(record, "spec"), json_object_get(before, "spec")))
        return true;
    lease->seen_at = clock_steady();
    *is_renewed = *holder_of(lease) &&
                  g_str_equal(holder_of(lease), kube_text(before, "spec.holderIdentity"));
    if (!*is_renewed && *holder_of(lease) && !is_ours(lease))
        terminal_say("%s has the Lease " NAMESPACE "/" NAME "; waiting until it stops",
                     holder_of(lease));
    return true;
}

static bool is_free(const Lease *lease)
{
    double seconds = json_number_value(kube_member(lease->record, "spec.leaseDurationSeconds"));
    return !*holder_of(lease) || is_ours(lease) || clock_steady() > lease->seen_at + seconds;
}

static double attempt(void *data)
{
    Lease *lease = data;
    double began = clock_steady();
    bool is_renewed = false;
    g_autoptr(GError) error = NULL;
    bool is_read = read_record(lease, &is_renewed, &error);
    bool is_written = is_read && is_free(lease) && write_record(lease, lease->identity, &error);
    /* Another was quicker, and the next attempt finds it. */
    if (g_error_matches(error, KUBE_ERROR, KUBE_CONFLICT))
        g_clear_error(&error);

    g_autoptr(GMutexLocker) locked G_GNUC_UNUSED = g_mutex_locker_new(&lease->mutex);
    if (!lease->is_awaited)
        trouble_note(&lease->trouble, "holding the Lease", error);
    if (is_written)
        lease->held_until = began + lease->seconds * 2.0 / 3;
    else if (is_read && !is_ours(lease))
        lease->held_until = -INFINITY;
    if (!error && !is_written && is_renewed)
        error_set(&error, ERROR_FAILED,
                  "%s has the Lease and is running; stop that `brim kube serve`, which undoes its "
                  "changes",
                  holder_of(lease));
    g_clear_error(&lease->obstacle);
    lease->obstacle = g_steal_pointer(&error);
    g_cond_broadcast(&lease->attempted);
    double rest = (double)lease->seconds / ATTEMPTS;
    return is_written ? rest : fmin(rest, WAITING_SECONDS);
}

Lease *lease_start(KubeClient *client, int seconds)
{
    g_autofree char *unique = g_uuid_string_random();
    g_autofree char *host = g_utf8_make_valid(g_get_host_name(), -1);
    Lease *lease = g_new(Lease, 1);
    *lease = (Lease){client, g_strdup_printf("%s_%.8s", host, unique), .held_until = -INFINITY,
                     .seconds = seconds};
    g_mutex_init(&lease->mutex);
    g_cond_init(&lease->attempted);
    lease->periodic = periodic_start("lease", attempt, lease);
    return lease;
}

void lease_destroy(Lease *lease)
{
    if (!lease)
        return;
    periodic_stop(lease->periodic);
    /* If this fails, it lapses. */
    if (lease_is_held(lease))
        write_record(lease, "", NULL);
    json_decref(lease->record);
    g_clear_error(&lease->obstacle);
    g_cond_clear(&lease->attempted);
    g_mutex_clear(&lease->mutex);
    g_free(lease->identity);
    g_free(lease);
}

bool lease_is_held(Lease *lease)
{
    g_autoptr(GMutexLocker) locked G_GNUC_UNUSED = g_mutex_locker_new(&lease->mutex);
    return clock_steady() < lease->held_until;
}

bool lease_await(Lease *lease, GError **error)
{
    g_autoptr(GMutexLocker) locked G_GNUC_UNUSED = g_mutex_locker_new(&lease->mutex);
    lease->is_awaited = true;
    while (clock_steady() >= lease->held_until && !lease->obstacle)
        g_cond_wait(&lease->attempted, &lease->mutex);
    if (clock_steady() < lease->held_until)
        return true;
    g_propagate_error(error, g_error_copy(lease->obstacle));
    return false;
}
