/* What a kubelet answers. */

#include "fuzz.h"
#include "io/formats/exposition.h"

static void take(void *reader G_GNUC_UNUSED, GHashTable *labels, double value G_GNUC_UNUSED,
                 double time G_GNUC_UNUSED)
{
    g_assert_cmpstr(g_hash_table_lookup(labels, "__name__"), >, "");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(Source) source = source_of_text("input", size ? (const char *)data : "", size);
    g_autoptr(GError) error = NULL;
    g_assert_true(exposition_read(source, take, NULL, &error) == !error);
    return 0;
}
