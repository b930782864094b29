#include <gsl/gsl_errno.h>

#include "drivers/api/decisions.h"
#include "fuzz.h"

/* The site lasts, so that questions meet what earlier reports have left. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static Decision *const decisions[] = {decision_usage, decision_forecast, decision_admission,
                                          decision_placement};
    static const Settings settings = {.risk = 0.01, .energy_weight = 0.5};
    static Home *home;
    static Site *site;
    static size_t reports;
    if (!home) {
        gsl_set_error_handler_off();
        g_setenv("BRIM_HOME", "home", true);
        home = home_open(NULL);
    }
    /* It is replaced before it has enough examples to train, which is slow. */
    if (!site || reports == 50) {
        site_destroy(site);
        site = site_new(home);
        reports = 0;
    }
    g_autoptr(GError) error = NULL;
    g_autoptr(json_t) body = body_parse((const char *)data, size, &error);
    for (size_t i = 0; body && i < G_N_ELEMENTS(decisions); i++) {
        g_clear_error(&error);
        g_autoptr(json_t) answer = decisions[i](site, &settings, body, &error);
        g_assert_true(answer ? !error : error_is(error, ERROR_USAGE) && *error->message != ' ');
        reports += answer && decisions[i] == decision_usage;
    }
    return 0;
}
