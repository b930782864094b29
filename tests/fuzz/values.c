/* Numbers, times, sizes and lists, as cells and as flags. */

#include <math.h>

#include "base/cpus.h"
#include "base/units.h"
#include "fuzz.h"
#include "io/formats/rows.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = fuzz_text(data, size);
    double value;
    CellParser *cells[] = {cell_number, cell_duration, cell_size, cell_time};
    for (size_t i = 0; i < G_N_ELEMENTS(cells); i++)
        if (cells[i](text, &(Spelling){.dates = size % 3}, &value, NULL))
            g_assert_false(isinf(value));
    bool (*flags[])(const char *, double *, GError **) = {units_parse_cores, units_parse_duration,
                                                          units_parse_size, units_parse_share};
    for (size_t i = 0; i < G_N_ELEMENTS(flags); i++)
        if (flags[i](text, &value, NULL))
            g_assert_true(value >= 0 && isfinite(value));
    cpu_set_t cpus;
    if (cpus_parse(text, &cpus))
        g_assert_cmpint(CPU_COUNT(&cpus), >, 0);
    return 0;
}
