#include <stdio.h>
#include <sys/stat.h>

#include "apps/cli/commands.h"
#include "apps/cli/input_options.h"
#include "base/units.h"
#include "drivers/learn/import.h"
#include "drivers/learn/stores.h"
#include "io/report/json.h"

/* Another import may be at work. */
#define PATIENCE (10 * 60 * 1000)

int command_import(char **argv, GError **error)
{
    g_auto(InputOptions) input;
    input_options_init(&input);
    gboolean as_json = false;
    const GOptionEntry entries[] = {OPTION_JSON(&as_json), {0}};
    const Usage usage = {
        "import [OPTION...] FILE...",
        "Learn run times from sacct's output, Slurm's jobcomp, PBS or Torque accounting,\n"
        "SWF, job CSV or GNU parallel's joblog, plain or gzip. It adds all of the files\n"
        "or nothing, and no job twice.",
        {input.entries, entries},
        false};
    g_auto(GStrv) paths = input_options_parse(&input, &usage, argv, error);
    umask(077);
    g_autoptr(Home) home = paths ? home_open(error) : NULL;
    g_autoptr(Store) store =
        home ? stores_open(home, STORE_ACCOUNTING, STORE_WRITER, PATIENCE, error) : NULL;
    g_autofree char *directory = g_get_current_dir();
    Imported imported;
    if (!store || !import_logs(store, paths, directory, &input.reading, &imported, error))
        return 0;
    input_tell_skips(&input.reading, NULL);
    int64_t skipped = reading_skipped(&input.reading);
    if (as_json)
        json_print(json_pack("{sIsIsI}", "jobs", (json_int_t)imported.jobs, "duplicates",
                             (json_int_t)imported.duplicates, "skipped", (json_int_t)skipped));
    else
        printf("Imported %s job%s; %s already known, %s skipped.\n",
               units_count((double)imported.jobs).text, imported.jobs == 1 ? "" : "s",
               units_count((double)imported.duplicates).text, units_count((double)skipped).text);
    return 0;
}
