#include <stdio.h>

#include "apps/cli/commands.h"
#include "apps/cli/slurm/options.h"
#include "drivers/slurm/probe.h"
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

static void probe_munge(const SlurmState *state, const char *flag, GArray *findings)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *socket = flag ? g_strdup(flag) : setup_munge_socket(state),
                    *credential = signed_seal(socket, "brim check", &error);
    if (!credential)
        g_array_append_vals(
            findings,
            &(Finding){
                FEATURE_OVERCOMMIT, true,
                .text = g_strdup_printf("agents' samples cannot be checked: %s", error->message)},
            1);
}

/* With no feature asked for, all count that this release of Slurm can have. */
static bool is_blocked(const SlurmState *state, const GArray *findings, const gboolean *is_asked)
{
    bool has_asked = false, is_any = false, is_one_asked = setup_blocker(findings, FEATURE_ADVICE);
    for (Feature feature = 0; feature < FEATURES; feature++) {
        bool blocks = setup_blocker(findings, feature);
        has_asked |= is_asked[feature];
        is_one_asked |= blocks && is_asked[feature];
        is_any |= blocks && setup_release_allows(state, feature);
    }
    return has_asked ? is_one_asked : is_any;
}

int command_slurm_check(char **argv, GError **error)
{
    gboolean as_json = false, is_asked[FEATURES] = {false};
    g_autofree char *partitions = NULL, *over = NULL, *munge = NULL;
    const GOptionEntry entries[] = {
        OPTION_FLAG("head-start", 0, &is_asked[FEATURE_HEAD_START],
                    "ask about that switch of serve"),
        OPTION_FLAG("run-times", 0, &is_asked[FEATURE_RUN_TIMES], "likewise"),
        OPTION_VALUE("overcommit", &partitions, "LIST",
                     "likewise, for these partitions (the default one)"),
        OPTION_FLAG("energy", 0, &is_asked[FEATURE_ENERGY], "likewise"),
        OPTION_OVER(&over),
        OPTION_MUNGE(&munge),
        OPTION_JSON(&as_json),
        {0}};
    const Usage usage = {
        "slurm check [OPTION...]",
        "Read the cluster's live configuration, say which of brim's features can work, and\n"
        "print the lines that slurm.conf lacks. It changes nothing. The exit status is 1 if a\n"
        "switch that you ask about cannot work; with none, if any that this Slurm offers cannot.",
        {entries},
        false};
    bool is_parsed = options_parse_none(&usage, argv, error);
    g_autoptr(SlurmState) state =
        is_parsed ? control_read_state(&(Control){0}, clock_unix(), error) : NULL;
    if (!state)
        return 0;
    is_asked[FEATURE_OVERCOMMIT] = partitions != NULL;
    const char *listed = partitions ? partitions : setup_default_partition(state);
    g_autoptr(GArray) findings = setup_review(state, listed, over ? over : SLURM_OVER);
    probe_overcommit(&(Control){0}, listed, over ? over : SLURM_OVER, findings);
    probe_munge(state, munge, findings);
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
    return is_blocked(state, findings, is_asked);
}
