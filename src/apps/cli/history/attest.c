#include <math.h>

#include "apps/cli/commands.h"
#include "apps/cli/options.h"
#include "base/units.h"
#include "core/energy/cubic.h"
#include "core/energy/power.h"
#include "drivers/learn/attest.h"
#include "io/formats/cluster_write.h"
#include "io/formats/draft.h"
#include "io/formats/watts.h"
#include "io/host/clock.h"
#include "io/host/home.h"
#include "io/report/report.h"
#include "io/report/terminal.h"

#define MOST_LEVELS 101
#define MOST_STRAY 0.15

typedef struct {
    double load;
    double watts;
    double fitted;
} Row;

static const Column columns[] = {COLUMN(Row, load, "LOAD", SHARE),
                                 COLUMN(Row, watts, "WATTS", NUMBER),
                                 COLUMN(Row, fitted, "CUBIC", NUMBER),
                                 {0}};

static void show_progress(double share, double load)
{
    g_autofree char *bar = terminal_bar(share, 30),
                    *line = g_strdup_printf("%s measuring at %.0f%% load", bar, 100 * load);
    if (terminal_width(STDERR_FILENO))
        terminal_status(line);
}

static void tell(Node *node, const char *path, bool as_json)
{
    FitError fit = cubic_fit(&node->curve);
    g_autoptr(Report) report = report_new();
    bool is_partial = source_is_partial(node->source);
    report_finding(report, "%s draws %.1f W idle and %.1f W at full load%s.", node->name,
                   power_at(&node->curve, 0), power_at(&node->curve, 1),
                   is_partial ? ", in its processors alone: that is not the whole machine" : "");
    report_text(report, "node", NULL, node->name);
    report_text(report, "source", "Watts from", node->source);
    report_number(report, "cores", "Cores", AS_COUNT, node->cores);
    report_number(report, "memory", "Memory", AS_BYTES, node->memory);
    report_number(report, "gflops", "GFLOPS/core", AS_NUMBER, node->gflops);
    const double *terms = node->curve.terms;
    g_autofree char *cubic =
        g_strdup_printf("%.4g %+.4gx %+.4gx^2 %+.4gx^3, for a load x from 0 to 1", terms[0],
                        terms[1], terms[2], terms[3]);
    g_autofree char *error =
        node->curve.count > CUBIC_TERMS
            ? g_strdup_printf("%.2g W, and %.2g W at the worst point", fit.rms, fit.worst)
            : g_strdup("none can show with under 5 points");
    report_text(report, "cubic", "Cubic", cubic);
    report_text(report, NULL, "Its error", error);
    report_number(report, "fit_error", NULL, AS_NUMBER, fit.rms);
    report_number(report, "worst_fit_error", NULL, AS_NUMBER, fit.worst);
    report_text(report, "file", "Written to", path);
    report_table(report, "points", columns, 0);
    PowerCurve fitted = node->curve;
    fitted.is_cubic = true;
    for (const PowerPoint *point = fitted.points; point < fitted.points + fitted.count; point++)
        report_row(report, &(Row){point->load, point->watts, power_at(&fitted, point->load)});
    report_print(report, as_json);
}

static bool measure(AttestSetup *setup, const char *table, Node *node, GError **error)
{
    if (table && setup->meter)
        return error_set(error, ERROR_USAGE, "give only one of --meter and --table");
    if (table && !watts_read_table(table, &node->curve, error))
        return false;
    g_autoptr(GError) lack = NULL;
    g_autoptr(Sensor) sensor = setup->sensor =
        table || setup->meter ? NULL : sensor_open(sensor_root(), clock_steady(), &lack);
    if (lack)
        return error_set(
            error, ERROR_FAILED,
            "%s. Give --meter with a command that prints watts, such as 'ipmitool dcmi power "
            "reading', or --table with a file of load,watts from a meter or a SPECpower result",
            lack->message);
    node->source = g_strdup(sensor ? sensor_source(sensor) : table ? "table" : "meter");
    double stray;
    bool is_measured = attest_run(setup, node, &stray, error);
    terminal_status(NULL);
    if (is_measured && stray > MOST_STRAY)
        terminal_say("the load was up to %s of the machine off its level; attest an idle machine, "
                     "with all of its CPUs",
                     units_share(stray).text);
    const PowerPoint *fall = is_measured ? power_fall(&node->curve) : NULL;
    if (fall)
        terminal_say("the curve falls at %s load", units_share(fall->load).text);
    return is_measured;
}

int command_attest(char **argv, GError **error)
{
    gboolean as_json = false;
    g_autofree char *cluster = NULL, *meter = NULL, *table = NULL, *levels = NULL, *seconds = NULL;
    g_auto(Node) node = {0};
    const GOptionEntry entries[] = {
        OPTION_VALUE("cluster", &cluster, "FILE", "also add or update its row there"),
        OPTION_VALUE("node", &node.name, "NAME", "of the row (the host's name)"),
        OPTION_VALUE("meter", &meter, "COMMAND", "prints the watts, as from IPMI or a smart plug"),
        OPTION_VALUE("table", &table, "FILE", "has load,watts from a meter or a SPECpower result"),
        OPTION_VALUE("levels", &levels, "N", "of load, from idle to full (5)"),
        OPTION_VALUE("seconds", &seconds, "TIME", "at each level (20)"),
        OPTION_JSON(&as_json),
        {0},
    };
    const Usage usage = {
        "attest [OPTION...]",
        "Step this machine from idle to full load, and measure its watts and its speed.\n"
        "Jobs then show their energy. The watts come from RAPL or hwmon unless you say.",
        {entries},
        false};
    bool is_parsed = options_parse_none(&usage, argv, error);
    int64_t count = 5;
    AttestSetup setup = {.seconds = 20, .meter = meter, .progress = show_progress};
    if (!is_parsed ||
        !options_value("seconds", seconds, units_parse_duration, &setup.seconds, error))
        return 0;
    if (levels && !units_parse_count(levels, 2, MOST_LEVELS, &count, error)) {
        g_prefix_error(error, "--levels: ");
        return 2;
    }
    setup.levels = (size_t)count;
    setup.seconds = CLAMP(setup.seconds, 0.05, 1800);
    node.name =
        node.name ? node.name : g_strndup(g_get_host_name(), strcspn(g_get_host_name(), "."));
    if (!g_regex_match_simple("^[[:alnum:]_][[:alnum:]_.-]*$", node.name, G_REGEX_RAW, 0))
        return error_set(
            error, ERROR_USAGE,
            "a node's name takes letters, digits, dots and dashes; give one with --node");
    g_autoptr(Home) home = home_open(error);
    g_autofree char *own = home ? g_build_filename(home_path(home), HOME_NODE, NULL) : NULL;
    if (!own || !draft_check(own, (char *[]){NULL}, error) ||
        (cluster && !cluster_check_writable(cluster, &node, error)) ||
        !measure(&setup, table, &node, error))
        return 1;
    if (cluster_write_alone(own, &node, error) &&
        (!cluster || cluster_write_node(cluster, &node, error)))
        tell(&node, cluster ? cluster : own, as_json);
    return 0;
}
