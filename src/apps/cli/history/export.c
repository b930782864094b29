#include "apps/cli/commands.h"
#include "apps/cli/options.h"
#include "apps/cli/recorded_options.h"
#include "io/formats/draft.h"
#include "io/formats/usage_csv.h"

static void write_sample(void *file, const UsageSample *sample)
{
    usage_csv_write(file, sample);
}

int command_export(char **argv, GError **error)
{
    g_autofree char *step_text = NULL, *out = NULL;
    const GOptionEntry entries[] = {
        OPTION_VALUE("step", &step_text, "T", "between rows (a quarter of the usual job)"),
        OPTION_VALUE("out", &out, "FILE", "write there, not to standard output"),
        {0},
    };
    const Usage usage = {
        "export [OPTION...]",
        "Write the CPU demand that brim has recorded of your jobs as usage CSV, for\n"
        "`brim eval` and `brim replay`. It names programs, but not their arguments.",
        {entries},
        false};
    bool is_parsed = options_parse_none(&usage, argv, error);
    g_autoptr(Home) home = is_parsed ? home_open(error) : NULL;
    double step = 0;
    g_autoptr(GArray) runs = home ? recorded_choose(home, step_text, &step, error) : NULL;
    g_autoptr(Draft) draft = runs ? draft_open(out ? out : "-", error) : NULL;
    if (!draft)
        return 0;
    usage_csv_write_header(draft_file(draft));
    recorded_samples(runs, step, write_sample, draft_file(draft));
    draft_finish(draft, error);
    return 0;
}
