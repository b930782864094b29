#include "cli/client.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

#include "host/caller.h"
#include "host/clock.h"
#include "host/file.h"
#include "net/link.h"

#define PATIENCE_SECONDS 60
#define MOST_SILENT_DAEMONS 50

struct Client {
    Home *home;
    Link *link;
    Message *standing;
    bool is_said;
    int silent_daemons; /* in a row, that went without a word */
};

Client *client_new(GError **error)
{
    Home *home = home_open(error);
    return home ? g_memdup2(&(Client){.home = home}, sizeof(Client)) : NULL;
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

const Home *client_home(const Client *client)
{
    return client->home;
}

/* The rest may hold secrets, which would outlive their job in the daemon's own environment. */
static char **environment_for_daemon(const Home *home)
{
    g_autoptr(GStrvBuilder) kept = g_strv_builder_new();
    static const char *const prefixes[] = {
        "BRIM_", "XDG_", "HOME=", "PATH=", "LD_LIBRARY_PATH=", "ASAN_", "UBSAN_", "G_"};
    for (char **variable = environ; *variable; variable++)
        for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++)
            if (g_str_has_prefix(*variable, prefixes[i]))
                g_strv_builder_add(kept, *variable);
    return g_environ_setenv(g_strv_builder_end(kept), "BRIM_HOME", home_path(home), true);
}

static bool start_daemon(const Client *client, GError **error)
{
    g_autofree char *program = caller_helper_path("brimd");
    g_auto(GStrv) environment = environment_for_daemon(client->home);
    auto_fd int errors = -1;
    g_autoptr(GError) cause = NULL;
    if (!g_spawn_async_with_pipes(NULL, (char *[]){program, NULL}, environment,
                                  G_SPAWN_STDOUT_TO_DEV_NULL | G_SPAWN_CLOEXEC_PIPES, NULL, NULL,
                                  NULL, NULL, NULL, &errors, &cause))
        return error_set(error, ERROR_FAILED, "cannot start the daemon: %s", cause->message);
    char text[8192] = "";
    return TEMP_FAILURE_RETRY(read(errors, text, sizeof text - 1)) <= 0 ||
           error_set(error, ERROR_FAILED, "%s", g_strchomp(text));
}

/* With may_start false, finding no daemon is success, and leaves no link. */
static bool reach_daemon(Client *client, bool may_start, GError **error)
{
    g_autofree char *socket = home_short_path(client->home, HOME_SOCKET);
    const char *home = home_path(client->home);
    double deadline = clock_steady() + PATIENCE_SECONDS;
    for (gulong pause = 0; !(client->link = link_connect(socket));
         pause = MIN(2 * pause + 500, 50000)) {
        if (errno != ENOENT && errno != ECONNREFUSED && errno != EAGAIN)
            return error_system(error, "cannot reach the daemon in %s", home);
        if (clock_steady() > deadline)
            return error_set(error, ERROR_FAILED,
                             "the daemon in %s does not answer; see " HOME_LOG " there, and give "
                             "each machine a home of its own",
                             home);
        if (!home_is_locked(client->home)) {
            if (!may_start)
                return true;
            if (!start_daemon(client, error))
                return false;
        }
        g_usleep(pause);
    }
    return true;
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

static bool lose_daemon(Client *client, GError **error)
{
    g_clear_pointer(&client->link, link_destroy);
    client->is_said = false;
    return ++client->silent_daemons < MOST_SILENT_DAEMONS ||
           error_set(error, ERROR_FAILED,
                     "the daemon keeps closing the connection; see %s/" HOME_LOG,
                     home_path(client->home));
}

static bool wait_for_link(const Client *client, int milliseconds)
{
    short events = link_flush(client->link) ? POLLIN | POLLOUT : POLLIN;
    return poll(&(struct pollfd){link_fd(client->link), events, 0}, 1, milliseconds) > 0;
}

Message *client_receive(Client *client, int milliseconds, GError **error)
{
    while (client->link || reach_daemon(client, true, error)) {
        if (!client->is_said)
            link_send(client->link, client->standing);
        client->is_said = true;
        g_autoptr(Message) message = link_receive(client->link);
        if (message && message_protocol(message) == PROTOCOL) {
            client->silent_daemons = 0;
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
    if (!reach_daemon(client, false, error))
        return false;
    if (!client->link)
        return true;
    /* The lock would not do: a waiting client may start the next daemon at once. */
    auto_fd int process = link_open_peer(client->link);
    g_autoptr(Message) stop = client_request("stop", &(Request){0});
    link_send(client->link, stop);
    return process < 0 ||
           poll(&(struct pollfd){process, POLLIN, 0}, 1, PATIENCE_SECONDS * 1000) > 0 ||
           error_set(error, ERROR_FAILED, "the daemon has not stopped after %d seconds",
                     PATIENCE_SECONDS);
}
