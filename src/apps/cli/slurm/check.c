#include <stdio.h>

#include "apps/cli/commands.h"
#include "apps/cli/slurm/options.h"
#include "drivers/slurm/control.h"
#include "drivers/slurm/setup.h"
#include "io/host/clock.h"
#include "io/report/json.h"
#include "io/report/terminal.h"

static void print_feature(const GArray *findings, Feature feature)
{
    const Finding *blocker = setup_blocker(findings, feature);
    printf("%-12s%s\n", feature_names[feature],
           !blocker                      ? "can work"
           : blocker->feature == feature ? "cannot work yet"
                                         : "needs advice to work");
    for (guint i = 0; i < findings->len; i++) {
        const Finding *finding = &g_array_index(findings, Finding, i);
        if (finding->feature != feature)
            continue;
        g_autofree char *text = terminal_safe(finding->text, 0),
                        *line = finding->line ? terminal_safe(finding->line, 0) : NULL;
        printf("  %s: %s\n", finding->blocks ? "needed" : "warning", text);
        if (line)
            printf("      %s\n", line);
    }
}

static json_t *json_of_feature(const GArray *findings, Feature feature)
{
    json_t *list = json_array();
    for (guint i = 0; i < findings->len; i++) {
        const Finding *finding = &g_array_index(findings, Finding, i);
        if (finding->feature == feature)
            json_array_append_new(list, json_pack("{sb so so}", "blocks", finding->blocks, "text",
                                                  json_of_text(finding->text), "line",
                                                  json_of_text(finding->line)));
    }
    return json_pack("{sb so}", "works", !setup_blocker(findings, feature), "findings", list);
}

int command_slurm_check(char **argv, GError **error)
{
    gboolean as_json = false;
    g_autofree char *partitions = NULL, *over = NULL;
    const GOptionEntry entries[] = {
        OPTION_VALUE("overcommit", &partitions, "LIST",
                     "the partitions to check for it (the default one)"),
        OPTION_OVER(&over),
        OPTION_JSON(&as_json),
        {0}};
    const Usage usage = {
        "slurm check [OPTION...]",
        "Read the cluster's live configuration, say which of brim's features can work, and\n"
        "print the lines that slurm.conf lacks. It changes nothing.",
        {entries},
        false};
    bool is_parsed = options_parse_none(&usage, argv, error);
    g_autoptr(SlurmState) state =
        is_parsed ? control_read_setup(&(Control){0}, clock_unix(), error) : NULL;
    if (!state)
        return 0;
    g_autoptr(GArray) findings = setup_review(
        state, partitions ? partitions : setup_default_partition(state), over ? over : SLURM_OVER);
    const char *version = slurm_value(state->config, "SLURM_VERSION");
    json_t *features = json_object();
    if (!as_json)
        printf(
            "Slurm %s. Indented lines go into slurm.conf, where ... stands for what is there.\n\n",
            version);
    for (Feature feature = 0; feature < FEATURES; feature++) {
        json_object_set_new(features, feature_names[feature], json_of_feature(findings, feature));
        if (!as_json)
            print_feature(findings, feature);
    }
    if (as_json)
        json_print(json_pack("{so sO}", "version", json_of_text(version), "features", features));
    json_decref(features);
    return 0;
}
