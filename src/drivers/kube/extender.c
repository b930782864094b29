#include "drivers/kube/extender.h"

#include <stdatomic.h>

#include "io/host/clock.h"
#include "io/net/address.h"
#include "io/net/http.h"
#include "io/net/token.h"
#include "io/report/json.h"
#include "io/report/terminal.h"

struct Extender {
    ExtenderSetup setup;
    HttpServer *server;
    atomic_int_least64_t unknown_callers;
};

/* The scheduler sends names where it takes the extender to know the nodes, and else whole nodes. */
typedef struct {
    json_t *body;
    KubePod *pod;
    const json_t *nodes; /* as they came */
    const char **names;
    size_t count;
    bool has_whole_nodes;
} Question;

static void question_clear(Question *question)
{
    json_decref(question->body);
    g_clear_pointer(&question->pod, kube_pod_unref);
    g_free(question->names);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Question, question_clear)

static bool read_question(const HttpRequest *request, Question *question, GError **error)
{
    json_error_t fault;
    question->body = json_loadb(request->body, request->length, JSON_ALLOW_NUL, &fault);
    if (!question->body)
        return error_set(error, ERROR_USAGE, "line %d: %s", fault.line, fault.text);
    const json_t *pod = kube_member(question->body, "Pod");
    question->has_whole_nodes = json_is_object(kube_member(question->body, "Nodes"));
    question->nodes =
        kube_member(question->body, question->has_whole_nodes ? "Nodes.items" : "NodeNames");
    if (!json_is_object(pod) || !json_is_array(question->nodes))
        return error_set(error, ERROR_USAGE, "it needs a Pod, and NodeNames or Nodes");
    question->count = json_array_size(question->nodes);
    question->names = g_new0(const char *, question->count);
    for (size_t i = 0; i < question->count; i++) {
        const json_t *node = json_array_get(question->nodes, i);
        question->names[i] =
            question->has_whole_nodes ? kube_text(node, "metadata.name") : json_string_value(node);
        if (!question->names[i] || !*question->names[i])
            return error_set(error, ERROR_USAGE, "node %zu has no name", i + 1);
    }
    question->pod = kube_pod_parse(pod, error);
    return question->pod != NULL;
}

/* A refusal is unresolvable, so that the scheduler evicts nobody to make room. */
static json_t *filter(const Extender *extender, const Question *question)
{
    g_autofree const char **reasons = g_new0(const char *, question->count);
    if (extender->setup.lease) {
        reclaim_filter(mirror_lock(extender->setup.mirror), clock_unix(), question->pod,
                       question->names, question->count, reasons);
        mirror_unlock(extender->setup.mirror);
    }
    json_t *passed = json_array(), *refused = json_object();
    for (size_t i = 0; i < question->count; i++) {
        if (reasons[i])
            json_object_set_new(refused, question->names[i], json_string(reasons[i]));
        else
            json_array_append(passed, json_array_get(question->nodes, i));
    }
    bool is_whole = question->has_whole_nodes;
    return json_pack("{so so}", is_whole ? "Nodes" : "NodeNames",
                     is_whole ? json_pack("{so}", "items", passed) : passed,
                     "FailedAndUnresolvableNodes", refused);
}

static json_t *prioritize(const Extender *extender, const Question *question)
{
    g_autofree int *scores = g_new0(int, question->count);
    if (extender->setup.lease) {
        reclaim_prioritize(mirror_lock(extender->setup.mirror), clock_unix(), question->pod,
                           question->names, question->count, scores);
        mirror_unlock(extender->setup.mirror);
    }
    json_t *answer = json_array();
    for (size_t i = 0; i < question->count; i++)
        json_array_append_new(answer,
                              json_pack("{ss si}", "Host", question->names[i], "Score", scores[i]));
    return answer;
}

static bool check_ready(const Extender *extender, HttpResponse *response)
{
    mirror_lock(extender->setup.mirror);
    double age = mirror_age(extender->setup.mirror);
    mirror_unlock(extender->setup.mirror);
    if (age > MIRROR_BEHIND_SECONDS)
        http_refuse(response, 503, "brim is not up to date with the cluster");
    else if (extender->setup.lease && !lease_is_held(extender->setup.lease))
        http_refuse(response, 503, "this instance does not hold the Lease");
    return response->status == 200;
}

static bool is_probe(const HttpRequest *request)
{
    return g_str_equal(request->path, "/healthz") || g_str_equal(request->path, "/readyz");
}

/* It refuses a body, since anybody may ask. */
static void screen_probe(const Extender *extender, const HttpRequest *request,
                         HttpResponse *response)
{
    if (http_header(request, "Transfer-Encoding") ||
        (http_header(request, "Content-Length") &&
         !g_str_equal(http_header(request, "Content-Length"), "0")))
        http_refuse(response, 400, "a probe has no body");
    else if (!extender->setup.is_healthy(extender->setup.data))
        http_refuse(response, 503, "brim's loop is stuck");
    else if (g_str_equal(request->path, "/readyz"))
        check_ready(extender, response);
}

static void screen(const HttpRequest *request, HttpResponse *response, void *data)
{
    Extender *extender = data;
    if (is_probe(request)) {
        screen_probe(extender, request, response);
    } else if (!token_is_password(extender->setup.token, http_header(request, "Authorization"))) {
        http_refuse(response, 401,
                    "give the token as the password: http://scheduler:TOKEN@HOST:PORT");
        if (!extender->unknown_callers++) {
            g_autofree char *peer = address_of_peer(request->peer);
            terminal_say(
                "%s called the extender without its token; further such calls are only counted",
                peer);
        }
    } else if (!g_str_equal(request->path, "/filter") &&
               !g_str_equal(request->path, "/prioritize")) {
        http_refuse(response, 404, "the verbs are filter and prioritize");
    } else if (!g_str_equal(request->method, "POST")) {
        http_refuse(response, 405, "this route takes POST");
        response->allow = "POST";
    } else {
        check_ready(extender, response);
    }
}

static void handle(const HttpRequest *request, HttpResponse *response, void *data)
{
    g_auto(Question) question = {0};
    g_autoptr(GError) error = NULL;
    if (is_probe(request)) {
        g_string_assign(response->body, "ok\n");
    } else if (read_question(request, &question, &error)) {
        response->type = "application/json";
        json_append(response->body,
                    (g_str_equal(request->path, "/filter") ? filter : prioritize)(data, &question));
    } else {
        http_refuse(response, 400, "%s", error->message);
    }
}

Extender *extender_listen(const ExtenderSetup *setup, GError **error)
{
    Extender *extender = g_new0(Extender, 1);
    extender->setup = *setup;
    extender->server =
        http_listen(&(HttpSetup){setup->address, handle, extender, screen,
                                 .most_body_bytes = EXTENDER_MOST_BYTES,
                                 .certificate = setup->certificate, .key = setup->key},
                    error);
    if (!extender->server)
        g_clear_pointer(&extender, extender_destroy);
    return extender;
}

void extender_destroy(Extender *extender)
{
    if (!extender)
        return;
    http_destroy(extender->server);
    g_free(extender);
}

const char *extender_address(const Extender *extender)
{
    return http_address(extender->server);
}

int64_t extender_unknown_callers(const Extender *extender)
{
    return extender->unknown_callers;
}
