/* Cluster files, tables of watts, and what a meter prints. */

#include <math.h>

#include "core/energy/power.h"
#include "fuzz.h"
#include "io/formats/cluster.h"
#include "io/formats/watts.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *path = g_strdup(fuzz_file(data, size)),
                    *text = g_strndup((const char *)data, size);
    g_autoptr(GError) error = NULL;
    g_autoptr(GArray) nodes = cluster_read(path, NULL, &error);
    g_assert_true(!nodes != !error);
    for (guint i = 0; nodes && i < nodes->len; i++) {
        const Node *node = &g_array_index(nodes, Node, i);
        g_assert_true(node->speed > 0 && node->cores > 0 && !(power_at(&node->curve, 0.3) < 0));
    }
    g_clear_error(&error);
    g_auto(Node) own = {0};
    if (watts_read_table(path, &own.curve, &error))
        g_assert_true(power_is_known(&own.curve));
    double watts;
    watts_in_text(text ? text : "", &watts, NULL);
    return 0;
}
