#pragma once

/* The risk, and the constants of the rules of thumb that brim is measured against. */

#include "apps/cli/options.h"
#include "core/published/bashir.h"
#include "io/report/report.h"

#define RULE_MOST_RISKS 16
/* The place of --risk among the texts, for a command that has no rules of thumb. */
#define RULE_RISK_TEXT 0

typedef struct {
    char *texts[4];
    GOptionEntry entries[5];
    double risks[RULE_MOST_RISKS];
    size_t risk_count;
    bool has_risk_flag; /* else the one risk is that of the settings */
    double phi;         /* NAN unless stated, as are the next two */
    double percentile;
    double sigmas;
} RuleOptions;

/* The option entries point into the struct, so it must not move afterwards. */
void rule_options_init(RuleOptions *options);
void rule_options_clear(RuleOptions *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RuleOptions, rule_options_clear)

/* With out, which is --out or NULL, there may be only one risk. */
bool rule_options_parse(RuleOptions *options, const char *out, GError **error);
PeakRules rule_options_rules(const RuleOptions *options, double step);

/* Tells a page the risks and, unless NULL, the rules. */
void rule_options_note(const RuleOptions *options, const PeakRules *rules, Report *report);
