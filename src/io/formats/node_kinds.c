#include "io/formats/node_kinds.h"

#include <math.h>

#include "io/formats/cluster.h"
#include "io/formats/hostlist.h"
#include "io/formats/slurm_state.h"

enum {
    PARTITION,
    NODES,
    CPUS,
    MEMORY,
    TIME,
    RESOURCES,
    CELLS
};

typedef struct {
    AllocationSize size;
    double nodes;
} NodeKind;

/* As in "gpu:4", "gpu:a100:2(S:0,1),gpu:v100:2" or "gpu". */
static double count_gpus(const char *resources)
{
    g_auto(GStrv) parts =
        g_regex_split_simple("(?:\\([^)]*\\))?(?:,|$)", resources, G_REGEX_RAW, 0);
    double count = 0;
    for (char **part = parts; *part; part++) {
        const char *last = strrchr(*part, ':');
        bool has_count = last && last[1] && !last[1 + strspn(last + 1, G_CSET_DIGITS)];
        if (g_str_has_prefix(*part, RESOURCE_GPU ":") || g_str_equal(*part, RESOURCE_GPU))
            count += has_count ? g_ascii_strtod(last + 1, NULL) : 1;
    }
    return count;
}

static bool is_named(char *partition, const char *names)
{
    bool is_default = g_str_has_suffix(partition, "*");
    partition[strlen(partition) - is_default] = '\0';
    return names ? slurm_list_has(names, partition) : is_default;
}

static GArray *read_kinds(const char *text, const char *partitions)
{
    GArray *kinds = g_array_new(false, false, sizeof(NodeKind));
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line; line++) {
        g_auto(GStrv) cells = g_strsplit(*line, "|", CELLS);
        if (g_strv_length(cells) < CELLS || !is_named(cells[PARTITION], partitions))
            continue;
        NodeKind kind = {{g_ascii_strtod(cells[CPUS], NULL),
                          g_ascii_strtod(cells[MEMORY], NULL) * 0x1p20,
                          fmin(slurm_seconds(cells[TIME]), INFINITY), count_gpus(cells[RESOURCES])},
                         g_ascii_strtod(cells[NODES], NULL)};
        if (kind.nodes >= 1 && kind.nodes <= CLUSTER_MOST_NODES && kind.size.cores >= 1 &&
            isfinite(kind.size.cores + kind.size.memory))
            g_array_append_val(kinds, kind);
    }
    return kinds;
}

static bool is_within(const AllocationSize *size, const AllocationSize *other)
{
    return size->cores <= other->cores && size->memory <= other->memory &&
           size->gpus <= other->gpus;
}

bool node_kinds_choose(const char *text, const char *partitions, bool needs_gpus,
                       AllocationSize *most, GError **error)
{
    g_autoptr(GArray) kinds = read_kinds(text, partitions);
    const NodeKind *all = (const NodeKind *)kinds->data;
    double commonest = 0;
    for (guint i = 0; i < kinds->len; i++) {
        AllocationSize size = all[i].size;
        size.gpus = needs_gpus ? size.gpus : 0;
        double same = 0;
        for (guint other = 0; other < kinds->len; other++)
            if (is_within(&all[i].size, &all[other].size) &&
                is_within(&all[other].size, &all[i].size))
                same += all[other].nodes;
        if (same > commonest && (size.gpus > 0 || !needs_gpus)) {
            commonest = same;
            *most = size;
        }
    }
    if (commonest > 0)
        return true;
    if (!kinds->len && !partitions)
        return error_set(error, ERROR_USAGE,
                         "Slurm has no default partition; name one with --partition");
    return error_set(error, ERROR_USAGE, "Slurm has no node%s in the partition %s; see `sinfo`",
                     kinds->len ? " with a GPU" : "",
                     partitions ? partitions : "that is its default");
}

char **node_kinds_of_allocation(const char *list, const char *cpus)
{
    g_auto(GStrv) names = hostlist_expand(list, CLUSTER_MOST_NODES);
    g_auto(GStrv) groups = g_strsplit(cpus, ",", -1);
    char **name = names;
    for (char **group = groups; name && *group; group++) {
        char *rest;
        guint64 cores = g_ascii_strtoull(*group, &rest, 10);
        guint64 repeats = g_str_has_prefix(rest, "(x") ? g_ascii_strtoull(rest + 2, NULL, 10) : 1;
        for (; repeats && cores && *name; repeats--, name++) {
            g_autofree char *plain = *name;
            *name = g_strdup_printf("%s=%" G_GUINT64_FORMAT, plain, cores);
        }
        if (repeats)
            return NULL;
    }
    return name && name > names && !*name ? g_steal_pointer(&names) : NULL;
}
