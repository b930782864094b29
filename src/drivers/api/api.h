#pragma once

/* The dashboard, the JSON API and the metrics. They have a thread of their own, so that no flood of
 * questions holds up the queue. No route changes a job or starts a command. */

#include "drivers/queue/queue.h"
#include "io/formats/settings.h"

typedef struct Api Api;

typedef struct {
    const Home *home;
    const Settings *settings;
    const char *address;
    const char *token_file; /* NULL for the home's, which is made if it is missing */
    char *const *hosts;     /* more names to answer to; may be NULL */
} ApiSetup;

/* Questions about the queue wait until the main loop runs, which must not be before api_attach. */
Api *api_listen(const ApiSetup *setup, GError **error);
void api_attach(Api *api, Queue *queue);
/* Tells where it listens. Only a terminal is shown the token. */
void api_announce(const Api *api);
/* Tells it, from the main loop, that the user has erased what was learned. data is the Api. */
void api_forget(void *data);
void api_destroy(Api *api);
