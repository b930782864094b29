#include "drivers/api/api.h"

#include <unistd.h>

#include "drivers/api/routes.h"
#include "drivers/api/state.h"
#include "io/net/token.h"
#include "io/report/terminal.h"
#include "io/report/web.h"

static int by_text(const void *a, const void *b, void *data G_GNUC_UNUSED)
{
    return strcmp(a, b);
}

Api *api_listen(const ApiSetup *setup, GError **error)
{
    Api *api = g_new0(Api, 1);
    api->home = setup->home;
    api->settings = setup->settings;
    g_autofree char *policy = web_policy(web_dashboard_script, "'self'");
    api->page = web_page("brim", policy, web_dashboard_body, web_dashboard_script);
    api->page_policy = g_strconcat(policy, "; frame-ancestors 'none'", NULL);
    api->job_store = job_store_new(setup->home);
    loop_caller_init(&api->caller);
    api->site = site_new(setup->home);
    api->answers = g_tree_new_full(by_text, NULL, g_free, NULL);
    api->token_file = setup->token_file
                          ? g_strdup(setup->token_file)
                          : g_build_filename(home_path(setup->home), HOME_TOKEN, NULL);
    if (hosts_init(&api->hosts, setup->address, setup->hosts, error))
        api->token = (setup->token_file ? token_read : token_read_or_make)(api->token_file, error);
    if (api->token)
        api->server = http_listen(&(HttpSetup){setup->address, routes_handle, api,
                                               .screen = routes_screen, .review = routes_review},
                                  error);
    if (!api->server)
        g_clear_pointer(&api, api_destroy);
    return api;
}

void api_attach(Api *api, Queue *queue)
{
    api->queue = queue;
    api->load = load_log_new(queue, api->settings->margin);
    api->memory = memory_log_new(queue);
}

void api_announce(const Api *api)
{
    const char *address = http_address(api->server);
    terminal_say("listening on http://%s/, for those with the token in %s", address,
                 api->token_file);
    g_autofree char *token = g_uri_escape_string(api->token, NULL, false);
    if (isatty(STDERR_FILENO))
        terminal_say("the dashboard is at http://%s/?token=%s", address, token);
    if (!api->hosts.is_loopback)
        terminal_say("HTTP is not encrypted, so the token can be read on the network");
}

void api_forget(void *data)
{
    g_atomic_int_set(&((Api *)data)->must_forget, true);
}

void api_destroy(Api *api)
{
    if (!api)
        return;
    loop_caller_close(&api->caller);
    http_destroy(api->server);
    loop_caller_clear(&api->caller);
    memory_log_destroy(api->memory);
    load_log_destroy(api->load);
    g_tree_unref(api->answers);
    api_forget_if_due(api);
    site_destroy(api->site);
    job_store_destroy(api->job_store);
    g_free(api->page_policy);
    g_free(api->page);
    hosts_clear(&api->hosts);
    g_free(api->token);
    g_free(api->token_file);
    g_free(api);
}
