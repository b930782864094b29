#include "base/node.h"

bool source_is_partial(const char *source)
{
    return !g_strcmp0(source, SOURCE_RAPL) || !g_strcmp0(source, SOURCE_HWMON_CPU);
}

void node_clear(Node *node)
{
    g_free(node->name);
    g_free(node->model);
    g_free(node->source);
    g_free(node->curve.points);
    *node = (Node){0};
}

GArray *nodes_new(void)
{
    GArray *nodes = g_array_new(false, true, sizeof(Node));
    g_array_set_clear_func(nodes, (GDestroyNotify)node_clear);
    return nodes;
}
