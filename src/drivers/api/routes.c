#include "drivers/api/routes.h"

#include <malloc.h>

#include "drivers/api/decisions.h"
#include "drivers/api/job.h"
#include "drivers/api/metrics.h"
#include "drivers/api/run_times.h"
#include "drivers/api/state.h"
#include "drivers/api/views.h"
#include "io/net/token.h"
#include "io/report/json.h"
#include "io/report/web.h"

#define JSON "application/json"
/* After a body of this size, free memory is returned to the system. Parsed JSON can take 80 times
 * the size of its text, so that is 20 MiB. */
#define LARGE_BODY_BYTES (256 << 10)

static void route_page(ApiCall *call)
{
    call->response->type = "text/html; charset=utf-8";
    call->response->policy = call->api->page_policy;
    g_string_assign(call->response->body, call->api->page);
}

static void route_health(ApiCall *call)
{
    g_string_assign(call->response->body, "ok\n");
}

static void route_openapi(ApiCall *call)
{
    call->response->type = JSON;
    g_string_assign(call->response->body, web_openapi);
}

static void route_run_time(ApiCall *call)
{
    call->json = run_times_predict(call->api->job_store, call->body, &call->error);
}

static void route_advice(ApiCall *call)
{
    call->json =
        run_times_advise(call->api->job_store, call->api->settings->risk, call->body, &call->error);
}

static void route_ended(ApiCall *call)
{
    call->json = run_times_report(call->api->job_store, call->body, &call->error);
}

typedef struct {
    const char *method;
    const char *path;
    RouteHandler *handle;
    Decision *decide; /* for a route with no handler */
    bool needs_loop;
    RouteHandler *finish; /* adds to the answer, off the main loop; or NULL */
} Route;

static const Route routes[] = {
    {"POST", "/v1/run-time", .handle = route_run_time},
    {"POST", "/v1/advice", .handle = route_advice},
    {"POST", "/v1/forecast", .decide = decision_forecast},
    {"POST", "/v1/admission", .decide = decision_admission},
    {"POST", "/v1/placement", .decide = decision_placement},
    {"POST", "/v1/ended", .handle = route_ended},
    {"POST", "/v1/usage", .decide = decision_usage},
    {"GET", "/v1/status", route_status, .needs_loop = true},
    {"GET", "/v1/jobs", route_jobs, .needs_loop = true},
    {"GET", "/v1/jobs/{id}", route_job, .needs_loop = true},
    {"GET", "/v1/jobs/{id}/output", route_job_output, .needs_loop = true},
    {"GET", "/v1/jobs/{id}/usage", route_job_usage, .needs_loop = true},
    {"GET", "/v1/batches", route_batches, .needs_loop = true},
    {"GET", "/v1/load", route_load, .needs_loop = true},
    {"GET", "/v1/slurm", .handle = route_slurm},
    {"GET", "/v1/kube", .handle = route_kube},
    {"GET", "/v1/openapi.json", .handle = route_openapi},
    {"GET", "/metrics", route_metrics, .needs_loop = true, .finish = metrics_add_clusters},
    /* It runs on the main loop, so that it fails if that loop is stuck. */
    {"GET", "/healthz", route_health, .needs_loop = true},
    {"GET", "/", .handle = route_page},
};

static bool matches(const char *pattern, const char *path)
{
    size_t fixed = strcspn(pattern, "{");
    if (!pattern[fixed] || strncmp(pattern, path, fixed) != 0)
        return g_str_equal(pattern, path);
    size_t operand = strcspn(path + fixed, "/");
    return operand && g_str_equal(pattern + fixed + strlen("{id}"), path + fixed + operand);
}

static const Route *route_of(const char *path)
{
    for (const Route *route = routes; route < routes + G_N_ELEMENTS(routes); route++)
        if (matches(route->path, path))
            return route;
    return NULL;
}

/* A browser cannot send a header with a link, so the page alone takes the token from its query. */
static bool has_token(const Api *api, const HttpRequest *request, bool is_page)
{
    return token_is_bearer(api->token, http_header(request, "Authorization")) ||
           (is_page && token_is(api->token, http_query(request, "token")));
}

void routes_screen(const HttpRequest *request, HttpResponse *response, void *data)
{
    Api *api = data;
    const Route *route = route_of(request->path);
    RouteHandler *handle = route ? route->handle : NULL;
    const char *method = g_str_equal(request->method, "HEAD") ? "GET" : request->method;
    if (!hosts_allow(&api->hosts, http_header(request, "Host"))) {
        http_refuse(response, 403,
                    "the Host header is not a name of this server; `brim serve "
                    "--allow-host NAME` adds one");
    } else if (handle != route_health && !has_token(api, request, handle == route_page)) {
        http_refuse(response, 401,
                    "send `Authorization: Bearer TOKEN`, with the token from the "
                    "file `" HOME_TOKEN "` in brim's home, or from --token-file");
        /* The page has no data of its own, and asks for the token. */
        if (handle == route_page)
            route_page(&(ApiCall){api, request, .response = response});
    } else if (!route) {
        http_refuse(response, 404, "there is no such route; /v1/openapi.json lists them");
    } else if (!g_str_equal(method, route->method)) {
        http_refuse(response, 405, "this route takes %s", route->method);
        response->allow = g_str_equal(route->method, "GET") ? "GET, HEAD" : route->method;
    }
}

static void take_route(void *data)
{
    ApiCall *call = data;
    const Route *route = route_of(call->request->path);
    const char *rest = call->request->path + strcspn(route->path, "{");
    g_autofree char *operand = g_strndup(rest, strcspn(rest, "/"));
    call->operand = operand;
    if (route->decide)
        call->json = route->decide(call->api->site, call->api->settings, call->body, &call->error);
    else
        route->handle(call);
    g_autoptr(GError) unread = NULL;
    if (route->needs_loop && !queue_check(call->api->queue, &unread) && !call->error)
        call->error = g_steal_pointer(&unread);
}

void routes_handle(const HttpRequest *request, HttpResponse *response, void *data)
{
    ApiCall call = {data, request, .response = response};
    const Route *route = route_of(request->path);
    api_forget_if_due(call.api);
    if (g_str_equal(route->method, "POST"))
        call.body = body_parse(request->body, request->length, &call.error);
    if (route->needs_loop && !loop_caller_run(&call.api->caller, take_route, &call))
        error_set(&call.error, ERROR_FAILED, "the daemon is stopping");
    else if (!route->needs_loop && !call.error)
        take_route(&call);
    if (route->finish && !call.error)
        route->finish(&call);
    if (call.error) {
        http_refuse(response, error_is(call.error, ERROR_USAGE) ? 400 : 503, "%s",
                    call.error->message);
    } else if (call.json) {
        response->type = JSON;
        json_append(response->body, g_steal_pointer(&call.json));
        g_string_append_c(response->body, '\n');
    }
    json_decref(call.json);
    json_decref(call.body);
    g_clear_error(&call.error);
    if (request->length > LARGE_BODY_BYTES)
        malloc_trim(0);
}

void routes_review(const HttpRequest *request, HttpResponse *response, void *data)
{
    const Api *api = data;
    if (response->status != 200 && response->policy != api->page_policy) {
        json_t *refusal = json_pack("{so}", "error", json_of_text(g_strchomp(response->body->str)));
        response->type = JSON;
        json_append(g_string_truncate(response->body, 0), refusal);
        g_string_append_c(response->body, '\n');
    }
    const Route *route = route_of(request->path);
    char *labels =
        g_strdup_printf("route=\"%s\",code=\"%u\"", route ? route->path : "", response->status);
    size_t count = GPOINTER_TO_SIZE(g_tree_lookup(api->answers, labels));
    g_tree_insert(api->answers, labels, GSIZE_TO_POINTER(count + 1));
}
