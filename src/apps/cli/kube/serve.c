/* The commands that change a Kubernetes cluster. */

#include <math.h>
#include <stdio.h>
#include <sys/stat.h>

#include "apps/cli/cluster_options.h"
#include "apps/cli/commands.h"
#include "apps/cli/endings.h"
#include "apps/cli/kube/options.h"
#include "apps/cli/kube/reclaim_options.h"
#include "apps/cli/kube/usage_options.h"
#include "base/units.h"
#include "drivers/kube/server.h"
#include "drivers/learn/stores.h"
#include "io/net/token.h"
#include "io/report/json.h"
#include "io/report/terminal.h"

/* Writes in a second. It is the default of Kubernetes' own controller manager. */
#define WRITE_RATE 20
#define OPTION_WRITE_RATE(target)                                                                  \
    OPTION_VALUE("write-rate", target, "N",                                                        \
                 "the most writes to nodes in a second (" G_STRINGIFY(WRITE_RATE) ")")

typedef struct {
    char *stale;
    char *interval;
    char *history;
    char *write_rate;
    char *lease;
    char *address;
    char *token_file;
    char *certificate_file;
    char *key_file;
    /* What those files hold. */
    char *token;
    char *certificate;
    char *key;
    gboolean is_dry_run;
} ServeOptions;

static void serve_options_clear(ServeOptions *options)
{
    char *const texts[] = {
        options->stale,    options->interval, options->history,     options->write_rate,
        options->lease,    options->address,  options->token_file,  options->certificate_file,
        options->key_file, options->token,    options->certificate, options->key};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(texts[i]);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ServeOptions, serve_options_clear)

static bool parse_rate(const char *text, double *rate, GError **error)
{
    int64_t count;
    if (!units_parse_count(text, 1, 1000, &count, error))
        return false;
    *rate = (double)count;
    return true;
}

static bool read_times(const ServeOptions *options, KubeServerSetup *setup, GError **error)
{
    ReclaimRules *rules = &setup->rules;
    double lease = LEASE_SECONDS;
    setup->interval = fmin(30, rules->step);
    setup->history = 7 * 86400;
    setup->write_rate = WRITE_RATE;
    if (!options_value("stale", options->stale, units_parse_duration, &rules->stale, error) ||
        !options_value("interval", options->interval, units_parse_duration, &setup->interval,
                       error) ||
        !options_value("history", options->history, units_parse_duration, &setup->history, error) ||
        !options_value("lease", options->lease, units_parse_duration, &lease, error) ||
        !options_value("write-rate", options->write_rate, parse_rate, &setup->write_rate, error))
        return false;
    if (setup->interval < 0.1 || setup->interval > rules->step)
        return error_set(error, ERROR_USAGE, "--interval must be from 0.1s to the --step, of %s",
                         units_duration(rules->step).text);
    if (rules->stale < 2 * setup->interval)
        return error_set(error, ERROR_USAGE, "--stale must be at least twice the --interval, of %s",
                         units_duration(setup->interval).text);
    if (lease < 1 || lease > 3600)
        return error_set(error, ERROR_USAGE, "--lease must be from 1s to 1h");
    if (setup->history > 90 * 86400)
        return error_set(error, ERROR_USAGE, "--history must be at most 90d");
    setup->lease_seconds = (int)ceil(lease);
    return true;
}

static bool read_pem(const char *path, char **text, GError **error)
{
    return !path || g_file_get_contents(path, text, NULL, error);
}

static bool read_secrets(ServeOptions *options, const Home *home, KubeServerSetup *setup,
                         GError **error)
{
    if (!options->address)
        return !(options->token_file || options->certificate_file || options->key_file) ||
               error_set(error, ERROR_USAGE,
                         "--token-file, --tls-cert and --tls-key need --listen");
    if (!options->certificate_file != !options->key_file)
        return error_set(error, ERROR_USAGE, "--tls-cert and --tls-key need each other");
    g_autofree char *own = g_build_filename(home_path(home), HOME_EXTENDER_TOKEN, NULL);
    options->token = options->token_file ? token_read(options->token_file, error)
                                         : token_read_or_make(own, error);
    if (!options->token || !read_pem(options->certificate_file, &options->certificate, error) ||
        !read_pem(options->key_file, &options->key, error))
        return false;
    if (!options->token_file)
        terminal_say("the extender's token is in %s", own);
    setup->address = options->address;
    setup->token = options->token;
    setup->certificate = options->certificate;
    setup->key = options->key;
    return true;
}

static bool may_go_on(void)
{
    return endings_rest(0);
}

static void serve(Home *home, KubeServerSetup setup, const KubeSetup *kube, const UsageSetup *from,
                  GError **error)
{
    endings_hold();
    g_autoptr(KubeClient) client = setup.client = kube_client_open(kube, error);
    g_autoptr(UsageSource) source = setup.source =
        client ? usage_source_open(from, client, error) : NULL;
    g_autoptr(KubeServer) server = source ? kube_server_open(home, &setup, error) : NULL;
    if (!server)
        return;
    while (endings_rest(kube_server_cycle(server)))
        continue;
    kube_server_stop(server, error);
}

int command_kube_serve(char **argv, GError **error)
{
    g_auto(ServeOptions) own = {0};
    g_auto(KubeSetup) kube = {0};
    g_auto(UsageSetup) from = {0};
    g_auto(ReclaimOptions) rules = {0};
    g_auto(ClusterOptions) cluster;
    cluster_options_init(&cluster);
    /* The nodes stay on for their other pods, so --always-on would mean nothing. */
    cluster.entries[3] = (GOptionEntry){0};
    const GOptionEntry entries[] = {
        OPTION_FLAG("dry-run", 0, &own.is_dry_run, "learn, and change nothing in the cluster"),
        OPTIONS_RECLAIM(&rules),
        OPTION_VALUE("stale", &own.stale, "TIME",
                     "a node with no newer sample offers nothing (5m)"),
        OPTION_VALUE("interval", &own.interval, "TIME", "between samples (30s)"),
        OPTION_VALUE("history", &own.history, "TIME", "to read from Prometheus first (7d)"),
        OPTIONS_USAGE(&from),
        OPTION_VALUE("listen", &own.address, "ADDRESS",
                     "for the scheduler and for probes, such as 0.0.0.0:8752"),
        OPTION_VALUE("token-file", &own.token_file, "FILE",
                     "the scheduler's password (one in brim's home)"),
        OPTION_VALUE("tls-cert", &own.certificate_file, "FILE", "listen with TLS"),
        OPTION_VALUE("tls-key", &own.key_file, "FILE", "that certificate's key"),
        OPTION_WRITE_RATE(&own.write_rate),
        OPTION_VALUE("lease", &own.lease, "TIME",
                     "that another instance waits if this one dies (15s)"),
        OPTIONS_KUBE(&kube),
        {0}};
    const Usage usage = {
        "kube serve [OPTION...]",
        "Offer the CPU that each node's pods will not need to batch pods, as the "
        "resource\n" KUBE_BATCH_CPU
        ". With --listen, also be the scheduler's extender. Stopping it undoes all.",
        {entries, cluster.entries},
        false};
    if (!options_parse_none(&usage, argv, error))
        return 0;
    KubeServerSetup setup = {.may_go_on = may_go_on, .is_dry_run = own.is_dry_run};
    if (!reclaim_options_read(&rules, &setup.rules, error) || !read_times(&own, &setup, error))
        return 0;
    PlacementRules placement = {0};
    g_autoptr(GArray) specs = cluster.path || cluster.curve || cluster.energy_weight
                                  ? cluster_options_read(&cluster, &placement, error)
                                  : NULL;
    setup.rules.specs = specs;
    setup.rules.energy_weight = placement.energy_weight;
    umask(077);
    g_autoptr(Home) home = *error ? NULL : home_open(error);
    if (home && read_secrets(&own, home, &setup, error))
        serve(home, setup, &kube, &from, error);
    return 0;
}

/* NULL if this home has none, or if it cannot be opened. */
static Store *open_journal(const Home *home)
{
    g_autoptr(Store) present =
        home ? stores_open(home, STORE_KUBE, STORE_READER, STORES_PATIENCE, NULL) : NULL;
    return present ? stores_open(home, STORE_KUBE, STORE_WRITER, STORES_PATIENCE, NULL) : NULL;
}

int command_kube_undo(char **argv, GError **error)
{
    gboolean as_json = false;
    g_autofree char *rate_text = NULL;
    g_auto(KubeSetup) kube = {0};
    const GOptionEntry entries[] = {
        OPTION_WRITE_RATE(&rate_text), OPTIONS_KUBE(&kube), OPTION_JSON(&as_json), {0}};
    const Usage usage = {"kube undo [OPTION...]",
                         "Remove " KUBE_BATCH_CPU
                         " from all nodes, as after a crash. It works from any machine.\n"
                         "Batch pods that are bound run on.",
                         {entries},
                         false};
    double rate = WRITE_RATE;
    if (!options_parse_none(&usage, argv, error) ||
        !options_value("write-rate", rate_text, parse_rate, &rate, error))
        return 0;
    g_autoptr(KubeClient) client = kube_client_open(&kube, error);
    if (!client)
        return 0;
    /* The cluster shows what is to be undone, so a home that is lost or damaged is no obstacle. */
    g_autoptr(Home) home = home_open(NULL);
    g_autoptr(Store) journal = open_journal(home);
    g_autoptr(Lease) lease = lease_start(client, LEASE_SECONDS);
    KubeUndone undone = {0};
    if (!lease_await(lease, error) || !kube_undo(client, lease, journal, rate, &undone, error) ||
        !kube_undone_count_pods(client, &undone, error))
        return 0;
    g_autofree char *text = kube_undone_describe(&undone);
    if (as_json)
        json_print(json_pack("{sI sI sI}", "nodes", (json_int_t)undone.nodes, "bound",
                             (json_int_t)undone.bound, "waiting", (json_int_t)undone.waiting));
    else
        printf("brim %s.\n", text);
    return 0;
}
