#include "apps/cli/kube/look.h"

#include <math.h>
#include <unistd.h>

#include "apps/cli/kube/usage_options.h"
#include "base/collector.h"
#include "base/command.h"
#include "base/units.h"
#include "io/formats/draft.h"
#include "io/formats/settings.h"
#include "io/host/clock.h"
#include "io/report/terminal.h"

#define DAY 86400.0
#define USUAL_DAYS 7
#define MOST_DAYS 90

static bool read_values(Look *look, GError **error)
{
    g_autoptr(Settings) settings = settings_load(error);
    if (!settings)
        return false;
    if (look->risk_text && !settings_set(settings, "risk", look->risk_text, error)) {
        g_prefix_error(error, "--risk: ");
        return false;
    }
    look->risk = settings->risk;
    double since = USUAL_DAYS * DAY, step = COLLECTOR_USUAL_STEP;
    if (!options_value("since", look->since_text, units_parse_duration, &since, error) ||
        !options_value("step", look->step_text, units_parse_duration, &step, error))
        return false;
    if (step < 1 || step > 3600 || step != floor(step))
        return error_set(error, ERROR_USAGE, "--step must be whole seconds, from 1s to 1h");
    if (since < step || since > MOST_DAYS * DAY)
        return error_set(error, ERROR_USAGE, "--since must be from one step to %d days", MOST_DAYS);
    /* The first round only reads the counters. */
    double end = floor(clock_unix() / step) * step;
    look->range = (PrometheusRange){end - floor(since / step) * step, end, step};
    return true;
}

/* A page may be passed on, so it does not show a password in the URL. */
static char *command_typed(char **argv, const char *url)
{
    g_autofree char *shown = fetch_shown_url(url), *words = NULL;
    g_auto(GStrv) safe = g_strdupv(argv + 1);
    for (char **word = safe; *word; word++) {
        GString *text = g_string_new(*word);
        g_string_replace(text, url, shown, 0);
        g_free(*word);
        *word = g_string_free(text, false);
    }
    words = command_line((const char *const *)safe);
    return g_strjoin(" ", "brim", argv[0], words, NULL);
}

bool look_begin(Look *look, const Usage *own, const char *risk_help, char **argv, GError **error)
{
    const GOptionEntry entries[] = {
        OPTIONS_PROMETHEUS(&look->usage),
        OPTION_VALUE("risk", &look->risk_text, "R", risk_help),
        OPTION_VALUE("since", &look->since_text, "T", "how much history to read (7d)"),
        OPTION_VALUE("step", &look->step_text, "T", "CPU use is the mean of each step (5m)"),
        OPTIONS_KUBE(&look->kube),
        OPTION_VALUE("html", &look->html, "FILE", "write the report as one page"),
        OPTION_JSON(&look->as_json),
        {0},
    };
    Usage usage = *own;
    usage.entries[1] = entries;
    look->operands = options_parse(&usage, argv, error);
    if (!look->operands || !read_values(look, error))
        return false;
    if (!look->usage.prometheus)
        return error_set(error, ERROR_USAGE,
                         "%s needs --prometheus URL, since kubelets keep no history", argv[0]);
    char *inputs[] = {look->usage.token_file, look->usage.ca_file, look->kube.kubeconfig};
    for (size_t i = 0; look->html && i < G_N_ELEMENTS(inputs); i++)
        if (!draft_check(look->html, (char *[]){inputs[i], NULL}, error))
            return false;
    look->prometheus = prometheus_open(&look->usage, error);
    look->client = look->prometheus ? kube_client_open(&look->kube, error) : NULL;
    if (!look->client)
        return false;
    look->command = command_typed(argv, look->usage.prometheus);
    look->title = g_strdup_printf("brim %s, on %s", argv[0], kube_client_server(look->client));
    look->method = g_strdelimit(g_strdup(own->about), "\n", ' ');
    look->report = report_new();
    return true;
}

typedef struct {
    const Look *look;
    UsageTaker *take;
    void *data;
    double shown; /* the share that was last shown; NAN without a terminal */
} Progress;

static bool take_step(void *data, double now, const KubeUsage *usage, GError **error)
{
    Progress *progress = data;
    double share = (now - progress->look->range.start) / look_seconds(progress->look);
    if (share >= progress->shown + 0.01) {
        g_autofree char *bar = terminal_bar(share, 30);
        g_autofree char *line = g_strconcat("Reading history ", bar, NULL);
        terminal_status(line);
        progress->shown = share;
    }
    return progress->take(progress->data, now, usage, error);
}

bool look_read(Look *look, const UsageScope *scope, UsageTaker *take, void *data, GError **error)
{
    Progress progress = {look, take, data, isatty(STDERR_FILENO) ? 0 : NAN};
    bool is_read =
        prometheus_usage_history(look->prometheus, scope, look->range, take_step, &progress, error);
    if (progress.shown > 0)
        terminal_status(NULL);
    return is_read;
}

double look_seconds(const Look *look)
{
    return look->range.end - look->range.start;
}

bool look_refuse_empty(const Look *look, const char *what, GError **error)
{
    return error_set(error, ERROR_FAILED,
                     "too little history: %s has no container_cpu_usage_seconds_total of %s over a "
                     "whole step of %s in the last %s",
                     prometheus_name(look->prometheus), what, units_duration(look->range.step).text,
                     units_duration(look_seconds(look)).text);
}

bool look_finish(Look *look, GError **error)
{
    Report *report = look->report;
    g_autoptr(GPtrArray) warnings = prometheus_take_warnings(look->prometheus);
    for (guint i = 0; i < warnings->len; i++)
        report_warning(report, warnings->pdata[i]);
    report_number(report, "risk", NULL, AS_SHARE, look->risk);
    report_number(report, "step", NULL, AS_SECONDS, look->range.step);
    report_number(report, "until", NULL, AS_DATE, look->range.end);
    report_note(report, NOTE_INPUT, "Cluster", "%s", kube_client_server(look->client));
    report_note(report, NOTE_INPUT, "Usage", "%s", prometheus_name(look->prometheus));
    report_note(report, NOTE_SETTING, "Stated risk", "%s", units_share(look->risk).text);
    report_note(report, NOTE_SETTING, "Step", "%s", units_duration(look->range.step).text);
    g_autoptr(Draft) page = look->html ? draft_open(look->html, error) : NULL;
    if (page)
        report_write_page(report, &(Origin){look->title, look->method, look->command, clock_unix()},
                          draft_file(page));
    if (*error || (page && (!draft_finish(page, error) || draft_is_stdout(page))))
        return false;
    report_print(report, look->as_json);
    return !look->as_json;
}

void look_clear(Look *look)
{
    char *const texts[] = {look->risk_text, look->since_text, look->step_text, look->html,
                           look->command,   look->title,      look->method};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        g_free(texts[i]);
    g_strfreev(look->operands);
    report_destroy(look->report);
    prometheus_destroy(look->prometheus);
    kube_client_destroy(look->client);
    usage_setup_clear(&look->usage);
    kube_setup_clear(&look->kube);
}
