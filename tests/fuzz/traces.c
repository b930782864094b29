/* Usage CSV, Prometheus, Bitbrains and Google, and the model file. */

#include <math.h>

#include "fuzz.h"
#include "io/formats/model_file.h"
#include "io/formats/traces.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_auto(Reading) reading = {.skips_bad_rows = size % 2};
    g_autofree char *path = g_strdup(fuzz_file(data, size));
    TraceFiles files = {{(char *[]){path, NULL}}, size % 3 ? 0 : 300, size % 5 ? 1 : NAN};
    g_autoptr(GError) error = NULL;
    g_autoptr(Trace) trace = traces_read(&files, &reading, &error);
    g_assert_true(!trace != !error);
    for (size_t row = 0; trace && row < trace->row_count; row++)
        g_assert_true(trace->step > 0 && trace->cpu[row] >= 0 && trace->request[row] > 0 &&
                      isfinite(trace->time[row] + trace->cpu[row] + trace->request[row]));
    g_free(model_file_parse((const char *)data, size, NULL));
    return 0;
}
