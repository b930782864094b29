#include "apps/daemon/takeover.h"

#include <poll.h>

#include "base/request.h"
#include "io/host/clock.h"
#include "io/net/link.h"

/* How long to wait for the other daemon. A judgement: one that takes longer is stuck. */
#define PATIENCE_SECONDS 60
/* Short, since a waiting client starts another daemon as soon as this one has left. */
#define PAUSE_MICROSECONDS 200

/* False if the daemon refuses. */
static bool ask_to_yield(const Home *home, GError **error)
{
    g_autofree char *socket = home_short_path(home, HOME_SOCKET);
    Link *link = link_connect(socket);
    if (!link)
        return true;
    g_autoptr(Message) request = message_new("yield"), reply = NULL;
    message_add(request, request_fields, &(Request){0});
    link_send(link, request);
    while (!(reply = link_receive(link)) && !link_is_broken(link) &&
           poll(&(struct pollfd){link_fd(link), POLLIN, 0}, 1, PATIENCE_SECONDS * 1000) > 0)
        ;
    link_destroy(link);
    if (reply && message_protocol(reply) > PROTOCOL)
        return error_set(error, ERROR_FAILED, "the daemon belongs to a newer brim; use that one");
    return !reply || message_protocol(reply) < PROTOCOL || message_check(reply, error);
}

bool takeover_lock(Home *home, GError **error)
{
    double deadline = clock_steady() + PATIENCE_SECONDS;
    while (!home_lock(home, error)) {
        if (*error || !ask_to_yield(home, error))
            return false;
        if (clock_steady() > deadline)
            return error_set(error, ERROR_FAILED,
                             "the daemon in %s does not let this one take over", home_path(home));
        g_usleep(PAUSE_MICROSECONDS);
    }
    return true;
}
