#pragma once

/* What the routes share. */

#include "drivers/api/access.h"
#include "drivers/api/load.h"
#include "drivers/api/loop_caller.h"
#include "drivers/api/memory_log.h"
#include "drivers/api/site.h"
#include "drivers/learn/job_store.h"
#include "drivers/queue/queue.h"
#include "io/formats/settings.h"
#include "io/net/http.h"

typedef struct Api {
    const Home *home;
    const Settings *settings;
    char *token;
    char *token_file;
    Hosts hosts;
    char *page;
    char *page_policy;
    LoopCaller caller;
    HttpServer *server;
    int must_forget; /* atomic */

    /* Only the HTTP thread touches these, or the main loop while that thread waits for it. */
    JobStore *job_store;
    Site *site;
    GTree *answers; /* how many, by their labels in /metrics */

    /* Only the main loop touches these. */
    Queue *queue;
    LoadLog *load;
    MemoryLog *memory;
} Api;

/* Erases what the site has learned, if must_forget is set. */
void api_forget_if_due(Api *api);

/* One request. A route answers with json, or writes the response itself, or sets error. */
typedef struct {
    Api *api;
    const HttpRequest *request;
    HttpResponse *response;
    const char *operand; /* what stands for {id} in the path */
    json_t *body;
    json_t *json;
    GError *error;
} ApiCall;

typedef void RouteHandler(ApiCall *call);
