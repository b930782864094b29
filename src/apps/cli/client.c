#include "apps/cli/client.h"

#include <errno.h>
#include <math.h>
#include <poll.h>
#include <unistd.h>

#include "base/hash.h"
#include "io/host/caller.h"
#include "io/host/clock.h"
#include "io/host/file.h"
#include "io/host/spawner.h"
#include "io/host/surroundings.h"
#include "io/net/link.h"
#include "io/report/terminal.h"

/* How long to wait for a daemon. A judgement: one that takes longer is stuck. */
#define PATIENCE_SECONDS 60
/* However short a client's deadline, it gives a new daemon so long to say why it cannot start. */
#define START_SECONDS 3
/* The client gives up after this many daemons in a row have exited without an answer. One that
 * lasted for the given seconds resets the count. Both are judgements: they stop a crash loop, and
 * allow for many takeovers. */
#define MOST_SILENT_DAEMONS 50
#define STEADY_SECONDS 0.5
/* A daemon may have exited so that another client can start its successor. This client waits so
 * long to let that one go first. */
#define HEAD_START_SECONDS 0.02

struct Client {
    Home *home;
    Link *link;
    Message *standing;
    bool is_said;
    bool lends_session;
    void (*on_loss)(void);
    int wake_fd;
    int silent_daemons; /* in a row, that went without an answer */
    bool goes_first;    /* in starting the next daemon */
    double lost_at;     /* when it last found itself without one */
};

Client *client_new(GError **error)
{
    Home *home = home_open(error);
    Client client = {.home = home, .wake_fd = -1, .lost_at = NAN};
    return home ? g_memdup2(&client, sizeof client) : NULL;
}

void client_destroy(Client *client)
{
    if (!client)
        return;
    link_destroy(client->link);
    message_destroy(client->standing);
    home_destroy(client->home);
    g_free(client);
}

void client_lend_session(Client *client)
{
    client->lends_session = true;
}

const Home *client_home(const Client *client)
{
    return client->home;
}

static bool start_daemon(const Client *client, double deadline, GError **error)
{
    g_autofree char *program = caller_helper_path("brimd");
    g_auto(GStrv) environment = home_daemon_environment(client->home);
    auto_fd int errors = -1;
    g_autoptr(GError) cause = NULL;
    if (!g_spawn_async_with_pipes(NULL, (char *[]){program, NULL}, environment,
                                  G_SPAWN_STDOUT_TO_DEV_NULL | G_SPAWN_CLOEXEC_PIPES, NULL, NULL,
                                  NULL, NULL, NULL, &errors, &cause))
        return error_set(error, ERROR_FAILED, "cannot start the daemon: %s", cause->message);
    char text[8192] = "";
    double seconds = CLAMP(deadline - clock_steady(), START_SECONDS, PATIENCE_SECONDS);
    if (isfinite(deadline) && !poll(&(struct pollfd){errors, POLLIN, 0}, 1, (int)(seconds * 1e3)))
        return true;
    return TEMP_FAILURE_RETRY(read(errors, text, sizeof text - 1)) <= 0 ||
           error_set(error, ERROR_FAILED, "%s", g_strchomp(text));
}

static bool check_home(const Client *client, GError **error)
{
    return !home_is_gone(client->home) ||
           error_set(error, ERROR_FAILED, "%s has been removed", home_path(client->home));
}

/* Connects to a daemon. It also returns true, but with no link, at the deadline, or if there is no
 * daemon and may_start is false. */
static bool reach_daemon(Client *client, bool may_start, double deadline, GError **error)
{
    g_autofree char *socket = home_short_path(client->home, HOME_SOCKET);
    const char *home = home_path(client->home);
    bool waits = !isnan(client->lost_at) && !client->goes_first;
    client->lost_at = isnan(client->lost_at) ? clock_steady() : client->lost_at;
    for (gulong pause = 0; !(client->link = link_connect(socket));
         pause = MIN(2 * pause + 500, client->goes_first ? 1000 : 50000)) {
        double now = clock_steady();
        if (errno != ENOENT && errno != ECONNREFUSED && errno != EAGAIN)
            return error_system(error, "cannot reach the daemon in %s", home);
        if (!check_home(client, error))
            return false;
        if (now > client->lost_at + PATIENCE_SECONDS)
            return error_set(error, ERROR_FAILED,
                             "the daemon in %s does not answer; see " HOME_LOG " there, and give "
                             "each machine a home of its own",
                             home);
        if (!home_is_locked(client->home) &&
            !(waits && now < client->lost_at + HEAD_START_SECONDS)) {
            if (!may_start)
                return true;
            if (!start_daemon(client, deadline, error))
                return false;
        }
        g_usleep(pause);
        if (now > deadline)
            return true;
    }
    /* Another client may have started a daemon that knows none of this one's jobs. */
    if (waits && !check_home(client, error))
        g_clear_pointer(&client->link, link_destroy);
    home_note_daemon(client->home);
    return client->link != NULL;
}

Message *client_request(const char *verb, const Request *request)
{
    Message *message = message_new(verb);
    message_add(message, request_fields, request);
    return message;
}

void client_stand(Client *client, Message *message, bool is_new)
{
    message_destroy(client->standing);
    client->standing = message;
    client->is_said &= !is_new;
}

void client_tell(Client *client, const Message *message)
{
    if (client->link)
        link_send(client->link, message);
}

void client_wake_for(Client *client, int fd)
{
    client->wake_fd = fd;
}

void client_on_loss(Client *client, void (*on_loss)(void))
{
    client->on_loss = on_loss;
}

bool client_is_connected(const Client *client)
{
    return client->link != NULL;
}

void client_hang_up(Client *client)
{
    g_clear_pointer(&client->link, link_destroy);
    client->is_said = false;
    client->lost_at = NAN;
}

bool client_find_daemon(Client *client)
{
    return reach_daemon(client, false, 0, NULL) && client->link;
}

static bool count_silence(Client *client, GError **error)
{
    client->is_said = false;
    return ++client->silent_daemons < MOST_SILENT_DAEMONS ||
           error_set(error, ERROR_FAILED, "the daemon keeps failing to answer; see %s/" HOME_LOG,
                     home_path(client->home));
}

static bool lose_daemon(Client *client, GError **error)
{
    g_clear_pointer(&client->link, link_destroy);
    if (client->on_loss)
        client->on_loss();
    /* `brim wait` can outlast many daemons without an answer, so one that ran for a while does not
     * count as silent. */
    if (clock_steady() > client->lost_at + STEADY_SECONDS)
        client->silent_daemons = 0;
    client->lost_at = clock_steady();
    return count_silence(client, error);
}

static Surroundings own_surroundings(const Client *client)
{
    Surroundings own = surroundings_of_self();
    if (client->lends_session)
        own.key = hash_key(hash_number((uint64_t)own.key, (uint64_t)getsid(0))) | 1;
    return own;
}

static void greet(Client *client)
{
    g_auto(Surroundings) own = own_surroundings(client);
    g_autoptr(Message) hello = client_request("hello", &(Request){0});
    message_add(hello, surroundings_fields, &own);
    link_send(client->link, hello);
}

static bool start_spawner(Client *client, GError **error)
{
    g_auto(Surroundings) own = own_surroundings(client);
    auto_fd int program = spawner_open_program(error);
    return program >= 0 && spawner_start(client->home, own.key, program, error);
}

/* Handles a message that concerns the connection and is not a reply. Returns false for any
 * other. */
static bool serve_daemon(Client *client, const Message *message, GError **error)
{
    const char *verb = message_verb(message);
    if (g_str_equal(verb, "replace")) {
        client->goes_first = true;
        lose_daemon(client, error);
    } else if (g_str_equal(verb, "spawn-first")) {
        if (start_spawner(client, error))
            count_silence(client, error);
    } else if (g_str_equal(verb, "spawn")) {
        /* The spawner is for other jobs, so this command goes on if it cannot be started. */
        if (start_spawner(client, NULL))
            greet(client);
    } else if (g_str_equal(verb, "stranded")) {
        terminal_say("some jobs wait for a brim command from the groups or limits that they were "
                     "submitted with; `brim resume --here` runs them with yours");
    } else {
        return false;
    }
    return true;
}

static bool wait_for_link(const Client *client, int milliseconds)
{
    short events = link_flush(client->link) ? POLLIN | POLLOUT : POLLIN;
    struct pollfd watched[] = {{link_fd(client->link), events, 0}, {client->wake_fd, POLLIN, 0}};
    return poll(watched, G_N_ELEMENTS(watched), milliseconds) > 0 && watched[0].revents;
}

static bool have_link(Client *client, int milliseconds, GError **error)
{
    if (client->link)
        return true;
    double deadline = milliseconds < 0 ? INFINITY : clock_steady() + milliseconds / 1e3;
    if (reach_daemon(client, true, deadline, error) && client->link)
        greet(client);
    return client->link != NULL;
}

Message *client_receive(Client *client, int milliseconds, GError **error)
{
    while (!*error && have_link(client, milliseconds, error)) {
        if (!client->is_said)
            link_send(client->link, client->standing);
        client->is_said = true;
        g_autoptr(Message) message = link_receive(client->link);
        if (message && message_protocol(message) == PROTOCOL) {
            if (serve_daemon(client, message, error))
                continue;
            client->silent_daemons = 0;
            client->goes_first = false;
            return message_check(message, error) ? g_steal_pointer(&message) : NULL;
        }
        if (message && message_protocol(message) > PROTOCOL) {
            error_set(error, ERROR_FAILED, "the daemon belongs to a newer brim; use that one");
            break;
        }
        /* An older daemon leaves when it hears from a newer client. */
        if (message || link_is_broken(client->link) ? !lose_daemon(client, error)
                                                    : !wait_for_link(client, milliseconds))
            break;
    }
    return NULL;
}

Message *client_ask(Client *client, Message *message, GError **error)
{
    client_stand(client, message, true);
    Message *reply = NULL;
    while (!reply && !*error)
        reply = client_receive(client, -1, error);
    return reply;
}

Message *client_ask_once(const char *verb, const Request *request, GError **error)
{
    g_autoptr(Client) client = client_new(error);
    return client ? client_ask(client, client_request(verb, request), error) : NULL;
}

bool client_stop_daemon(Client *client, GError **error)
{
    /* This comes first, so that no spawner restarts a daemon that has just been killed. */
    home_want_daemon(client->home, false);
    if (!reach_daemon(client, false, INFINITY, error))
        return false;
    if (!client->link)
        return true;
    /* Wait for the process and not for the lock, since a waiting client may start the next daemon
     * at once. */
    auto_fd int process = link_open_peer(client->link);
    g_autoptr(Message) stop = client_request("stop", &(Request){0});
    link_send(client->link, stop);
    return process < 0 ||
           poll(&(struct pollfd){process, POLLIN, 0}, 1, PATIENCE_SECONDS * 1000) > 0 ||
           error_set(error, ERROR_FAILED, "the daemon has not stopped after %d seconds",
                     PATIENCE_SECONDS);
}
