/* brim-history: the commands that use the stores without the daemon. */

#include <gsl/gsl_errno.h>

#include "apps/cli/front.h"

static const Verb verbs[] = {
    {"import", command_import, NULL, ""},   {"predict", command_predict, NULL, ""},
    {"advise", command_advise, NULL, ""},   {"export", command_export, NULL, ""},
    {"salvage", command_salvage, NULL, ""}, {0},
};

int main(int argc G_GNUC_UNUSED, char **argv)
{
    gsl_set_error_handler_off();
    return front_main(verbs, argv + 1);
}
