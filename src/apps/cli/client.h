#pragma once

/* The connection to the daemon. It starts a daemon if there is none. If one exits, it sends its
 * standing request again to the next, so every request must be safe to repeat. It also starts a
 * spawner when the daemon asks for one. */

#include "base/request.h"
#include "io/host/home.h"
#include "io/net/message.h"

typedef struct Client Client;

Client *client_new(GError **error);
void client_destroy(Client *client);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Client, client_destroy)
/* Gets it a spawner of its own session, for jobs that are to run there. Call it first. */
void client_lend_session(Client *client);
const Home *client_home(const Client *client);

Message *client_request(const char *verb, const Request *request);
/* Makes the message the standing request, and takes ownership of it. If is_new is false, it is sent
 * only to later daemons. */
void client_stand(Client *client, Message *message, bool is_new);
/* Sends the message to the current daemon, if there is one. */
void client_tell(Client *client, const Message *message);
/* Has client_receive return when this descriptor is readable too; -1 for none. */
void client_wake_for(Client *client, int fd);
/* Has it call this whenever a daemon has gone, before it looks for the next. */
void client_on_loss(Client *client, void (*on_loss)(void));
bool client_is_connected(const Client *client);
void client_hang_up(Client *client);
/* Connects if a daemon listens now, and starts none. */
bool client_find_daemon(Client *client);
/* Returns the next message. It returns NULL with no error after a signal, or after that many
 * milliseconds unless they are -1. */
Message *client_receive(Client *client, int milliseconds, GError **error);

/* Sends one request, which it frees, and returns the reply. */
Message *client_ask(Client *client, Message *message, GError **error);
/* The same, for a command that needs the daemon only once. */
Message *client_ask_once(const char *verb, const Request *request, GError **error);
/* Asks the daemon to leave, and waits until it has. Starts none. */
bool client_stop_daemon(Client *client, GError **error);
