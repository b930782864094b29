#include "io/formats/settings.h"

#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_setenv("BRIM_CONFIG", fuzz_file(data, size), true);
    g_autoptr(GError) error = NULL;
    g_autoptr(Settings) settings = settings_load(&error);
    g_assert_true(settings ? settings->risk > 0 && settings->risk < 1 : error != NULL);
    return 0;
}
