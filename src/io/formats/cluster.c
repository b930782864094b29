#include "io/formats/cluster.h"

#include <math.h>

#include "base/order.h"
#include "core/energy/power.h"
#include "io/formats/hostlist.h"
#include "io/formats/watts.h"

/* Values outside these limits are taken for errors in the file, since no real node is near them. */
#define MOST_CORES 1e7
#define LEAST_SPEED 1e-3
#define MOST_SPEED 1e3

static const Heading headings[CLUSTER_FIELDS + 1] = {
    [CLUSTER_NODE] = {"node", SHAPE_WORD},     [CLUSTER_MODEL] = {"model", SHAPE_FREE},
    [CLUSTER_CORES] = {"cores", SHAPE_NUMBER}, [CLUSTER_MEMORY] = {"memory_gb", SHAPE_NUMBER},
    [CLUSTER_SPEED] = {"speed", SHAPE_NUMBER}, [CLUSTER_GFLOPS] = {"gflops", SHAPE_NUMBER},
    [CLUSTER_SOURCE] = {"source", SHAPE_WORD},
};

const Dialect cluster_dialect = {.headings = headings};

double cluster_load_of(const char *heading)
{
    if (g_ascii_tolower(*heading) != 'w')
        return NAN;
    g_autofree char *number =
        g_strdelimit(g_strdup(heading + 1 + strspn(heading + 1, " _-")), ",", '.');
    char *end;
    double percent = g_ascii_strtod(number, &end);
    return g_ascii_isdigit(*number) && strchr(" %([", *end) ? percent / 100 : NAN;
}

static bool check_columns(const Rows *rows, GError **error)
{
    const ClusterField needed[] = {CLUSTER_NODE, CLUSTER_CORES, CLUSTER_MEMORY};
    for (size_t i = 0; i < G_N_ELEMENTS(needed); i++)
        if (!rows_has(rows, (int)needed[i]))
            return error_set(error, ERROR_USAGE, "has no column '%s'", headings[needed[i]].name);
    if (!rows_has(rows, CLUSTER_SPEED) && !rows_has(rows, CLUSTER_GFLOPS))
        return error_set(error, ERROR_USAGE, "has no column 'speed', nor 'gflops'");
    const Header *header = rows_header(rows);
    for (size_t i = 0; i < header->count; i++) {
        double load = cluster_load_of(header->names[i]);
        if (load > 1)
            return error_set(error, ERROR_USAGE, "has '%.20s', but loads go from w0 to w100",
                             header->names[i]);
        for (size_t j = 0; j < i && !isnan(load); j++)
            if (fabs(cluster_load_of(header->names[j]) - load) < 1e-9)
                return error_set(error, ERROR_USAGE, "has two columns for '%.20s'",
                                 header->names[i]);
    }
    return true;
}

Rows *cluster_open(Source *source, Reading *reading, GError **error)
{
    g_autoptr(Rows) rows =
        rows_open(source, (const Dialect *const[]){&cluster_dialect, NULL}, reading, error);
    if (!rows && !*error)
        error_set(error, ERROR_USAGE,
                  "%s:1: has no header such as node,cores,memory_gb,speed,w0,w50,w100",
                  source_name(source));
    if (!rows ||
        (!check_columns(rows, error) && !source_blame(source, rows_header(rows)->line, error)))
        return NULL;
    return g_steal_pointer(&rows);
}

static Node read_node(Rows *rows, const double *loads)
{
    const Header *header = rows_header(rows);
    Node node = {g_strdup(rows_text(rows, CLUSTER_NODE)), g_strdup(rows_text(rows, CLUSTER_MODEL)),
                 g_ascii_strdown(rows_text(rows, CLUSTER_SOURCE), -1),
                 .curve = {.points = g_new(PowerPoint, header->count)}};
    node.cores = rows_value(rows, CLUSTER_CORES, cell_number);
    node.memory = rows_value(rows, CLUSTER_MEMORY, cell_number) * GIGABYTE;
    node.speed = rows_value(rows, CLUSTER_SPEED, cell_number);
    node.gflops = rows_value(rows, CLUSTER_GFLOPS, cell_number);
    for (size_t i = 0; i < header->count; i++) {
        double watts = isnan(loads[i]) ? NAN : rows_value_at(rows, i, watts_cell);
        if (!isnan(watts))
            node.curve.points[node.curve.count++] = (PowerPoint){loads[i], watts};
    }
    node.curve.points = g_renew(PowerPoint, node.curve.points, node.curve.count);
    power_sort(&node.curve);
    if (!*node.name)
        rows_refuse(rows, "has no name for its node");
    if (!(node.cores >= 0.01 && node.cores <= MOST_CORES))
        rows_refuse(rows, "needs a number of cores above 0");
    if (node.memory <= 0)
        rows_refuse(rows, "needs memory above 0, or a blank");
    if (node.speed < LEAST_SPEED || node.speed > MOST_SPEED)
        rows_refuse(rows, "needs a speed from %g to %g, where the usual node has 1", LEAST_SPEED,
                    MOST_SPEED);
    if (node.gflops <= 0 || isnan(fmax(node.speed, node.gflops)))
        rows_refuse(rows, "needs a speed or gflops above 0");
    return node;
}

static void warn(GPtrArray *warnings, const char *place, Node *node)
{
    const PowerPoint *fall = power_fall(&node->curve);
    bool is_zero = power_is_known(&node->curve) && !(power_at(&node->curve, 1) > 0);
    /* Spreadsheets turn blanks into zeros, and no node draws 0 watts, so such a curve is
     * unknown. */
    node->curve.count = is_zero ? 0 : node->curve.count;
    if (warnings && !power_is_known(&node->curve))
        g_ptr_array_add(
            warnings,
            g_strdup_printf("%s: %.60s has no power curve, so it counts as the most costly", place,
                            node->name));
    else if (warnings && fall)
        g_ptr_array_add(warnings,
                        g_strdup_printf("%s: the curve of %.60s falls, from %g W to %g W at %g%%",
                                        place, node->name, fall[-1].watts, fall->watts,
                                        100 * fall->load));
}

/* Derives speeds from gflops. The nodes that state both set the scale; without any, the median
 * gflops is speed 1. */
static void derive_speeds(GArray *nodes)
{
    Node *all = (Node *)nodes->data;
    g_autoptr(GArray) units = g_array_new(false, false, sizeof(double));
    for (int pass = 0; pass < 2 && !units->len; pass++) {
        for (guint i = 0; i < nodes->len; i++) {
            double unit = pass ? all[i].gflops : all[i].gflops / all[i].speed;
            if (!isnan(unit))
                g_array_append_val(units, unit);
        }
    }
    g_array_sort(units, compare_doubles);
    for (guint i = 0; i < nodes->len; i++) {
        if (!isnan(all[i].speed))
            continue;
        double median = (g_array_index(units, double, (units->len - 1) / 2) +
                         g_array_index(units, double, units->len / 2)) /
                        2;
        all[i].speed = fmin(fmax(all[i].gflops / median, LEAST_SPEED), MOST_SPEED);
    }
}

/* Where a node has been named. */
typedef struct {
    size_t line;
    guint index;
    bool is_in_range;
} Mention;

/* A node's own row, such as `brim attest` adds, goes before a range that includes it. */
static void add_node(Rows *rows, GArray *nodes, GHashTable *mentions, Node node, bool is_in_range)
{
    g_autofree char *key = g_ascii_strdown(node.name, -1);
    Mention mention = {rows_line(rows), nodes->len, is_in_range},
            *earlier = g_hash_table_lookup(mentions, key);
    g_array_append_val(nodes, node);
    if (!earlier) {
        g_hash_table_insert(mentions, g_steal_pointer(&key), g_memdup2(&mention, sizeof mention));
    } else if (earlier->is_in_range == is_in_range) {
        rows_refuse(rows, "repeats the node %.60s of line %zu", node.name, earlier->line);
    } else {
        Node *all = (Node *)nodes->data;
        if (!is_in_range) {
            all[mention.index] = all[earlier->index];
            all[earlier->index] = node;
            *earlier = (Mention){mention.line, earlier->index, false};
        }
        g_array_remove_index(nodes, mention.index);
    }
}

/* Takes over the row's node, whose name may be a range such as n[1-8]. */
static void add_row(Rows *rows, GArray *nodes, GHashTable *mentions, Node row)
{
    if (!strchr(row.name, '[')) {
        add_node(rows, nodes, mentions, row, false);
        return;
    }
    g_autoptr(GArray) owner = nodes_new();
    g_array_append_val(owner, row);
    g_auto(GStrv) names = hostlist_expand(row.name, CLUSTER_MOST_NODES);
    if (!names)
        rows_refuse(rows, "has '%.60s', which is no range of up to %d nodes such as n[01-16]",
                    row.name, CLUSTER_MOST_NODES);
    for (char **name = names; name && *name; name++) {
        Node node = row;
        node.name = g_strdup(*name);
        node.model = g_strdup(row.model);
        node.source = g_strdup(row.source);
        node.curve.points = g_memdup2(row.curve.points, row.curve.count * sizeof(PowerPoint));
        add_node(rows, nodes, mentions, node, true);
    }
}

GArray *cluster_read(const char *path, GPtrArray *warnings, GError **error)
{
    g_auto(Reading) reading = {0};
    g_autoptr(Source) source = source_open(path, error);
    g_autoptr(Rows) rows = source ? cluster_open(source, &reading, error) : NULL;
    if (!rows)
        return NULL;
    const Header *header = rows_header(rows);
    double loads[HEADER_MOST_COLUMNS] = {0};
    for (size_t i = 0; i < header->count; i++)
        loads[i] = cluster_load_of(header->names[i]);
    g_autoptr(GArray) nodes = nodes_new();
    g_autoptr(GHashTable) mentions = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    while (rows_next(rows, error)) {
        if (g_regex_match_simple("^(grand |sub)?(totals?|sum|average|mean):?$",
                                 rows_text(rows, CLUSTER_NODE), G_REGEX_CASELESS | G_REGEX_RAW, 0))
            continue;
        Node node = read_node(rows, loads);
        g_autofree char *place = g_strdup_printf("%s:%zu", source_name(source), rows_line(rows));
        warn(warnings, place, &node);
        add_row(rows, nodes, mentions, node);
        if (nodes->len > CLUSTER_MOST_NODES)
            rows_refuse(rows, "is past the limit of %d nodes", CLUSTER_MOST_NODES);
    }
    if (*error || (!nodes->len && !error_set(error, ERROR_USAGE, "%s:%zu: has a header and no node",
                                             source_name(source), header->line)))
        return NULL;
    derive_speeds(nodes);
    return g_steal_pointer(&nodes);
}
