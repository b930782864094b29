#include <math.h>

#include "fuzz.h"
#include "io/formats/batch_request.h"

/* An edited script can be read again, and has the new time limit. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(BatchScript) script = batch_script_parse("script", (const char *)data, size, &error);
    g_assert_true(script ? !error : error_is(error, ERROR_USAGE));
    if (!script)
        return 0;
    LoggedJob job = logged_blank();
    batch_request_read(script, &job);
    BatchRequest request = batch_request_change(script, &job, (JobTotals){1e9, 600, 2});
    g_autoptr(GArray) changes = NULL;
    g_autoptr(GString) text = batch_script_edit(script, request.numbers, &changes);
    g_autoptr(BatchScript) edited = batch_script_parse("edited", text->str, text->len, NULL);
    g_assert_true(edited && batch_script_number(edited, SBATCH_TIME) >= 600);
    return 0;
}
