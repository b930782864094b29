#include "apps/cli/pages.h"

#include <stdlib.h>

/* The pause before asking again when the daemon's cursor has not moved, since it may be waiting for
 * something. */
#define PAUSE_MICROSECONDS 2000

static int by_rising_id(const void *a, const void *b)
{
    int64_t left = request_id(*(char *const *)a), right = request_id(*(char *const *)b);
    return (left > right) - (left < right);
}

static int by_falling_id(const void *a, const void *b)
{
    return by_rising_id(b, a);
}

static bool ask_until_done(Client *client, const Pages *pages, Request request, GError **error)
{
    for (Page page = {.more = true}; page.more; request.cursor = page.cursor) {
        Message *message = client_request(pages->verb, &request);
        if (pages->extra)
            message_append(message, pages->extra);
        g_autoptr(Message) reply = client_ask(client, message, error);
        if (!reply)
            return false;
        if (!message_take(reply, page_fields, &page))
            return error_set(error, ERROR_FAILED, "cannot read the daemon's answer");
        if (pages->take)
            pages->take(reply, request.ids, pages->data);
        if (page.more && page.cursor == request.cursor)
            g_usleep(PAUSE_MICROSECONDS);
    }
    return true;
}

/* A range that reaches too far is the usual mistake, and is refused before any page is done. */
static bool check_highest(Client *client, char **ids, GError **error)
{
    char *highest[] = {*ids, NULL};
    for (; *ids; ids++)
        *highest = by_rising_id(ids, highest) > 0 ? *ids : *highest;
    g_autoptr(Message) reply =
        client_ask(client, client_request("show", &(Request){.ids = highest}), error);
    return reply != NULL;
}

bool pages_ask(const Pages *pages, GError **error)
{
    g_autoptr(Client) client = client_new(error);
    char **ids = pages->request.ids;
    size_t count = ids ? g_strv_length(ids) : 0;
    if (count <= PAGE_JOBS)
        return client && ask_until_done(client, pages, pages->request, error);
    if (!client || !check_highest(client, ids, error))
        return false;
    if (pages->order != IDS_AS_GIVEN)
        qsort(ids, count, sizeof *ids, pages->order == IDS_RISING ? by_rising_id : by_falling_id);
    for (size_t done = 0; done < count; done += PAGE_JOBS) {
        char *some[PAGE_JOBS + 1] = {0};
        Request request = pages->request;
        request.ids = memcpy(some, ids + done, MIN(count - done, PAGE_JOBS) * sizeof *ids);
        request.more = done + PAGE_JOBS < count;
        if (!ask_until_done(client, pages, request, error))
            return false;
    }
    return true;
}
