#include "apps/cli/cluster_options.h"

#include "apps/cli/options.h"
#include "base/units.h"
#include "core/energy/cubic.h"
#include "core/energy/power.h"
#include "io/formats/cluster.h"
#include "io/formats/settings.h"
#include "io/report/terminal.h"

/* Further warnings are only counted, since they would not be read. */
#define MOST_WARNINGS 10

void cluster_options_init(ClusterOptions *options)
{
    *options =
        (ClusterOptions){.entries = {
                             OPTION_VALUE("cluster", &options->path, "FILE",
                                          "the nodes, with their speeds and watts"),
                             OPTION_VALUE("curve", &options->curve, "SHAPE",
                                          "linear between the points, or cubic (linear)"),
                             OPTION_VALUE("energy-weight", &options->energy_weight, "W",
                                          "0 for the least time, 1 for the least energy (0.5)"),
                             OPTION_FLAG("always-on", 0, &options->stays_on,
                                         "place for a site that leaves empty nodes on"),
                         }};
}

void cluster_options_clear(ClusterOptions *options)
{
    g_free(options->path);
    g_free(options->curve);
    g_free(options->energy_weight);
}

static void tell(const GPtrArray *warnings, const GArray *nodes)
{
    for (guint i = 0; i < MIN(warnings->len, MOST_WARNINGS); i++)
        terminal_say("%s", (const char *)warnings->pdata[i]);
    if (warnings->len > MOST_WARNINGS)
        terminal_say("and %u more such warnings", warnings->len - MOST_WARNINGS);
    guint partial = 0;
    for (guint i = 0; i < nodes->len; i++)
        partial += source_is_partial(g_array_index(nodes, Node, i).source);
    if (partial)
        terminal_say("the watts of %u of %u nodes are those of their processors alone, so they "
                     "seem cheaper than they are",
                     partial, nodes->len);
}

GArray *cluster_options_read(const ClusterOptions *options, PlacementRules *rules, GError **error)
{
    if (!options->path) {
        error_set(error, ERROR_USAGE,
                  "name the nodes with --cluster FILE; `brim attest` writes one");
        return NULL;
    }
    int shape = options->curve ? options_choice("curve", options->curve,
                                                (const char *const[]){"linear", "cubic"}, 2, error)
                               : 0;
    g_autoptr(Settings) settings = shape >= 0 ? settings_load(error) : NULL;
    if (!settings || !options_value("energy-weight", options->energy_weight, units_parse_share,
                                    &settings->energy_weight, error))
        return NULL;
    rules->energy_weight = settings->energy_weight;
    rules->stays_on = options->stays_on;
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    GArray *nodes = cluster_read(options->path, warnings, error);
    for (guint i = 0; nodes && shape && i < nodes->len; i++) {
        PowerCurve *curve = &g_array_index(nodes, Node, i).curve;
        curve->is_cubic = power_is_known(curve);
        if (curve->is_cubic)
            cubic_fit(curve);
    }
    if (nodes)
        tell(warnings, nodes);
    return nodes;
}
