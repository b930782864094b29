/* brim-kube: the commands for Kubernetes. */

#include <gsl/gsl_errno.h>

#include "apps/cli/front.h"

static const Verb verbs[] = {
    {"kube check", command_kube_check, NULL, ""},   {"kube report", command_kube_report, NULL, ""},
    {"kube advise", command_kube_advise, NULL, ""}, {"kube waste", command_kube_waste, NULL, ""},
    {"kube serve", command_kube_serve, NULL, ""},   {"kube status", command_kube_status, NULL, ""},
    {"kube undo", command_kube_undo, NULL, ""},     {0},
};

int main(int argc G_GNUC_UNUSED, char **argv)
{
    gsl_set_error_handler_off();
    return front_main(verbs, argv + 1);
}
