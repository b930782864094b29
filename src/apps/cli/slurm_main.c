/* brim-slurm: the commands for a cluster. */

#include <gsl/gsl_errno.h>

#include "apps/cli/front.h"

static const Verb verbs[] = {
    {"slurm check", command_slurm_check, NULL, ""},
    {"slurm serve", command_slurm_serve, NULL, ""},
    {"slurm report", command_slurm_report, NULL, ""},
    {"slurm undo", command_slurm_undo, NULL, ""},
    {"slurm eta", command_slurm_eta, NULL, ""},
    {"agent", command_agent, NULL, ""},
    {0},
};

int main(int argc G_GNUC_UNUSED, char **argv)
{
    gsl_set_error_handler_off();
    return front_main(verbs, argv + 1);
}
