#pragma once

/* What report, advise and waste share: a cluster and its history in, and a report out. */

#include "apps/cli/kube/options.h"
#include "drivers/kube/prometheus_usage.h"
#include "io/report/report.h"

typedef struct {
    KubeSetup kube;
    UsageSetup usage;
    char *risk_text;
    char *since_text;
    char *step_text;
    char *html;
    char *command;
    char *title;
    char *method;
    char **operands;
    KubeClient *client;
    Prometheus *prometheus;
    Report *report;
    PrometheusRange range;
    double risk;
    gboolean as_json;
} Look;

/* own has one list of options, and risk_help says what --risk means. It sends nothing yet. False
 * after --help, or with error. */
bool look_begin(Look *look, const Usage *own, const char *risk_help, char **argv, GError **error);
/* Reads the history, and shows how far it is on a terminal. */
bool look_read(Look *look, const UsageScope *scope, UsageTaker *take, void *data, GError **error);
/* The seconds of history that were asked for. */
double look_seconds(const Look *look);
/* Sets the error for a history with no sample of what, and returns false. */
bool look_refuse_empty(const Look *look, const char *what, GError **error);
/* Writes the page, and prints the report. Returns whether it printed text for people. */
bool look_finish(Look *look, GError **error);
void look_clear(Look *look);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Look, look_clear)
