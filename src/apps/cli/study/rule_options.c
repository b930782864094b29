#include "apps/cli/study/rule_options.h"

#include <math.h>

#include "base/units.h"
#include "io/formats/cell.h"
#include "io/formats/settings.h"

enum {
    RISK = RULE_RISK_TEXT,
    PHI,
    PERCENTILE,
    SIGMAS
};

void rule_options_init(RuleOptions *options)
{
    char **texts = options->texts;
    *options = (RuleOptions){
        .entries = {
            OPTION_VALUE("risk", &texts[RISK], "R,...", "the chance of overload to accept (1%)"),
            OPTION_VALUE("phi", &texts[PHI], "SHARE",
                         "the share of requests that borg counts (0.9)"),
            OPTION_VALUE("percentile", &texts[PERCENTILE], "P", "for percentile and max (99)"),
            OPTION_VALUE("sigmas", &texts[SIGMAS], "N", "standard deviations above the mean (5)"),
        }};
}

void rule_options_clear(RuleOptions *options)
{
    for (size_t i = 0; i < G_N_ELEMENTS(options->texts); i++)
        g_free(options->texts[i]);
}

static bool parse_up_to_100(const char *text, double *value, GError **error)
{
    g_autofree char *bare = g_strndup(text, strlen(text) - (g_str_has_suffix(text, "%") ? 1 : 0));
    return (cell_number(bare, &(Spelling){0}, value, NULL) && *value >= 0 && *value <= 100) ||
           error_set(error, ERROR_USAGE, "'%.60s' is not a number from 0 to 100", text);
}

static bool parse_risks(RuleOptions *options, GError **error)
{
    const char *text = options->texts[RISK];
    options->risk_count = 1;
    options->has_risk_flag = text != NULL;
    g_autoptr(Settings) settings = settings_load(error);
    if (!settings)
        return false;
    options->risks[0] = settings->risk;
    g_auto(GStrv) words = g_strsplit(!text ? "" : *text ? text : " ", ",", RULE_MOST_RISKS);
    for (size_t i = 0; words[i]; i++) {
        if (!settings_set(settings, "risk", g_strstrip(words[i]), error)) {
            g_prefix_error(error, "--risk: ");
            return false;
        }
        options->risks[i] = settings->risk;
        options->risk_count = i + 1;
    }
    return true;
}

bool rule_options_parse(RuleOptions *options, const char *out, GError **error)
{
    char **texts = options->texts;
    options->phi = options->percentile = options->sigmas = NAN;
    return parse_risks(options, error) &&
           options_value("phi", texts[PHI], units_parse_share, &options->phi, error) &&
           options_value("percentile", texts[PERCENTILE], parse_up_to_100, &options->percentile,
                         error) &&
           options_value("sigmas", texts[SIGMAS], parse_up_to_100, &options->sigmas, error) &&
           (!out || options->risk_count == 1 ||
            error_set(error, ERROR_USAGE, "--out needs a single --risk"));
}

PeakRules rule_options_rules(const RuleOptions *options, double step)
{
    PeakRules rules = peak_default_rules(step);
    rules.phi = isnan(options->phi) ? rules.phi : options->phi;
    rules.percentile = isnan(options->percentile) ? rules.percentile : options->percentile;
    rules.sigmas = isnan(options->sigmas) ? rules.sigmas : options->sigmas;
    return rules;
}

void rule_options_note(const RuleOptions *options, const PeakRules *rules, Report *report)
{
    g_autoptr(GString) risks = g_string_new("");
    for (size_t i = 0; i < options->risk_count; i++)
        g_string_append_printf(risks, "%s%s", i ? ", " : "", units_share(options->risks[i]).text);
    report_note(report, NOTE_SETTING, "Stated risk", "%s", risks->str);
    if (rules)
        report_note(report, NOTE_SETTING, "Rules of thumb",
                    "borg counts %s of requests, percentile takes percentile %g, and nsigma "
                    "adds %g standard deviations",
                    units_share(rules->phi).text, rules->percentile, rules->sigmas);
}
