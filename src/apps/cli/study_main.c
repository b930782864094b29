/* brim-study: the commands that work through logs and traces. */

#include <gsl/gsl_errno.h>

#include "apps/cli/front.h"

static const Verb verbs[] = {
    {"eval runtime", command_eval_runtime, NULL, ""},
    {"eval memory", command_eval_memory, NULL, ""},
    {"eval limits", command_eval_limits, NULL, ""},
    {"replay backfill", command_replay_backfill, NULL, ""},
    {"eval usage", command_eval_usage, NULL, ""},
    {"replay admit", command_replay_admit, NULL, ""},
    {"replay place", command_replay_place, NULL, ""},
    {"replay reclaim", command_replay_reclaim, NULL, ""},
    {"attest", command_attest, NULL, ""},
    {"waste", command_waste, NULL, ""},
    {"train", command_train, NULL, ""},
    {"eval peak", command_eval_peak, NULL, ""},
    {0},
};

int main(int argc G_GNUC_UNUSED, char **argv)
{
    gsl_set_error_handler_off();
    return front_main(verbs, argv + 1);
}
