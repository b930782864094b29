#include "drivers/kube/extender.h"

#include <stdatomic.h>

#include "drivers/kube/extender_question.h"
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

static json_t *filter(const Extender *extender, const ExtenderQuestion *question)
{
    g_autofree const char **reasons = g_new0(const char *, question->count);
    if (extender->setup.lease) {
        reclaim_filter(mirror_lock(extender->setup.mirror), clock_unix(), question->pod,
                       question->names, question->count, reasons);
        mirror_unlock(extender->setup.mirror);
    }
    return extender_answer_filter(question, reasons);
}

static json_t *prioritize(const Extender *extender, const ExtenderQuestion *question)
{
    g_autofree int *scores = g_new0(int, question->count);
    if (extender->setup.lease) {
        reclaim_prioritize(mirror_lock(extender->setup.mirror), clock_unix(), question->pod,
                           question->names, question->count, scores);
        mirror_unlock(extender->setup.mirror);
    }
    return extender_answer_scores(question, scores);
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
    g_auto(ExtenderQuestion) question = {0};
    g_autoptr(GError) error = NULL;
    if (is_probe(request)) {
        g_string_assign(response->body, "ok\n");
    } else if (extender_question_read(&question, request->body, request->length, &error)) {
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
