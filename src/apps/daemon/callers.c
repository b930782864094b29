#include "apps/daemon/callers.h"

#include "io/host/surroundings.h"

typedef struct {
    Surroundings surroundings;
    bool is_asked; /* it was asked for a spawner, and has not answered yet */
} Caller;

struct Callers {
    Daemon *daemon;
    GHashTable *by_peer;
};

static void caller_destroy(void *caller)
{
    surroundings_clear(&((Caller *)caller)->surroundings);
    g_free(caller);
}

Callers *callers_new(Daemon *daemon)
{
    Callers *callers = g_new(Callers, 1);
    *callers = (Callers){daemon, g_hash_table_new_full(NULL, NULL, NULL, caller_destroy)};
    return callers;
}

void callers_destroy(Callers *callers)
{
    if (callers)
        g_hash_table_unref(callers->by_peer);
    g_free(callers);
}

static void say(Peer *peer, const char *verb)
{
    g_autoptr(Message) message = message_new(verb);
    peer_send(peer, message);
}

static bool ask_if_wanted(const Callers *callers, Peer *peer, Caller *caller)
{
    if (caller->is_asked || !peer_pid(peer) ||
        !queue_wants_spawner(callers->daemon->queue, &caller->surroundings))
        return false;
    say(peer, "spawn");
    return caller->is_asked = true;
}

void callers_greet(Callers *callers, Peer *peer, Message *message)
{
    Daemon *daemon = callers->daemon;
    Caller *caller = g_new0(Caller, 1);
    if (!message_take(message, surroundings_fields, &caller->surroundings) ||
        !surroundings_are_sound(&caller->surroundings)) {
        caller_destroy(caller);
        return;
    }
    g_hash_table_replace(callers->by_peer, peer, caller);
    /* The limits of whoever happened to start the daemon must not hold up everyone's jobs. */
    if (!daemon->stays && queue_is_freer_with(daemon->queue, &caller->surroundings)) {
        say(peer, "replace");
        daemon_leave(daemon, LEAVE_FOR_ANOTHER);
    } else {
        ask_if_wanted(callers, peer, caller);
    }
}

void callers_drop(Callers *callers, const Peer *peer)
{
    g_hash_table_remove(callers->by_peer, peer);
}

const Surroundings *callers_find(const Callers *callers, const Peer *peer)
{
    const Caller *caller = g_hash_table_lookup(callers->by_peer, peer);
    return caller ? &caller->surroundings : NULL;
}

void callers_ask_for_spawner(Callers *callers)
{
    GHashTableIter each;
    g_hash_table_iter_init(&each, callers->by_peer);
    for (void *peer, *caller; g_hash_table_iter_next(&each, &peer, &caller);)
        if (ask_if_wanted(callers, peer, caller))
            return;
}

void callers_tell_of_stranded(Callers *callers, Peer *peer)
{
    const Caller *caller = g_hash_table_lookup(callers->by_peer, peer);
    if (caller && !caller->is_asked && queue_has_stranded_jobs(callers->daemon->queue))
        say(peer, "stranded");
}
