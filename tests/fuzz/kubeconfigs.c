#include "io/formats/kubeconfig.h"

#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(GError) error = NULL;
    g_auto(Kubeconfig) config = {0};
    bool is_read =
        kubeconfig_read((const char *[]){fuzz_file(data, size), NULL}, NULL, &config, &error);
    g_assert_true(is_read ? config.server && !error : error != NULL);
    return 0;
}
