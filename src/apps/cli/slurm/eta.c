#include <math.h>
#include <stdio.h>
#include <unistd.h>

#include "apps/cli/commands.h"
#include "apps/cli/slurm/options.h"
#include "base/units.h"
#include "drivers/slurm/agent_endpoint.h"
#include "drivers/slurm/eta.h"
#include "io/formats/settings.h"
#include "io/host/clock.h"
#include "io/report/json.h"
#include "io/report/table.h"
#include "io/report/terminal.h"

static double number_in(const json_t *eta, const char *key)
{
    const json_t *value = json_object_get(eta, key);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

static const char *text_in(const json_t *eta, const char *key)
{
    const char *text = json_string_value(json_object_get(eta, key));
    return text ? text : "";
}

/* How far off the start is, with its range or else its source. */
static char *describe_wait(const json_t *eta, double now)
{
    double start = number_in(eta, "start");
    if (!g_str_equal(text_in(eta, "state"), "PENDING"))
        return g_strdup("");
    if (isnan(start))
        return g_strdup_printf("not known (%s)", text_in(eta, "reason"));
    Shown wait = units_duration(fmax(round(start - now), 0));
    if (isnan(number_in(eta, "start_low")))
        return g_strdup_printf("in %s, by Slurm's own estimate", wait.text);
    if (number_in(eta, "start_high") < now + 1)
        return g_strdup("any moment");
    return g_strdup_printf("in %s (%s to %s)", wait.text,
                           units_duration(fmax(round(number_in(eta, "start_low") - now), 0)).text,
                           units_duration(round(number_in(eta, "start_high") - now)).text);
}

static void print_one(const json_t *eta, double now)
{
    bool waits = g_str_equal(text_in(eta, "state"), "PENDING"),
         has_start = !isnan(number_in(eta, "start"));
    g_autofree char *start = terminal_time(number_in(eta, "start"), now),
                    *end = terminal_time(number_in(eta, "end"), now),
                    *wait = describe_wait(eta, now);
    table_fact("Job", "%s (%s)", text_in(eta, "name"), text_in(eta, "state"));
    table_fact(waits ? "Starts" : "Started", "%s%s%s", has_start ? start : "",
               waits && has_start ? ", " : "", wait);
    table_fact(waits ? "Run time" : "Time left", "%s (%s to %s), of a limit of %s",
               units_duration(number_in(eta, "remaining")).text,
               units_duration(number_in(eta, "low")).text,
               units_duration(number_in(eta, "high")).text,
               units_duration(number_in(eta, "limit")).text);
    table_fact("Ends", "%s", end);
    table_fact("Basis", "its limit and its user's earlier jobs; %.0f of them are like it",
               number_in(eta, "like_jobs"));
}

static void print_table(const json_t *etas, double now)
{
    g_autoptr(Table) table =
        table_new((const char *const[]){"JOB", "STATE", "START", "WAIT", "END", "NAME", NULL});
    for (size_t i = 0; i < json_array_size(etas); i++) {
        const json_t *eta = json_array_get(etas, i);
        g_autofree char *start = terminal_time(number_in(eta, "start"), now),
                        *end = terminal_time(number_in(eta, "end"), now),
                        *wait = describe_wait(eta, now);
        table_add(table, (const char *const[]){text_in(eta, "job"), text_in(eta, "state"), start,
                                               wait, end, text_in(eta, "name")});
    }
    table_print(table);
}

/* Takes over the answers. The exit status is 1 if an id is unknown. */
static int print(json_t *etas, bool is_one, bool as_json)
{
    int status = 0;
    for (size_t i = 0; i < json_array_size(etas);) {
        if (*text_in(json_array_get(etas, i), "state")) {
            i++;
            continue;
        }
        terminal_say("%s: no such job is waiting or running",
                     text_in(json_array_get(etas, i), "job"));
        json_array_remove(etas, i);
        status = 1;
    }
    json_t *first = json_array_get(etas, 0);
    if (as_json && (first || !is_one))
        json_print(json_incref(is_one ? first : etas));
    else if (first)
        (is_one ? print_one : print_table)(is_one ? first : etas, clock_unix());
    else if (!status)
        puts("You have no job that waits or runs.");
    json_decref(etas);
    return status;
}

static json_t *ask_server(ServerOptions *to, const char *flag, char **ids, GError **error)
{
    if (!server_options_complete(to, flag, error))
        return NULL;
    g_autofree char *list = g_strjoinv(" ", ids),
                    *text = g_strconcat(ENDPOINT_ETA_PREFIX, list, NULL);
    g_autofree char *answer = signed_post(&(SignedRoute){*to->servers, NULL, to->munge_socket},
                                          ENDPOINT_ETA_PATH, text, error);
    json_t *etas = answer ? json_loads(answer, 0, NULL) : NULL;
    if (answer && !etas)
        error_set(error, ERROR_FAILED, "what answers at %s is not brim", *to->servers);
    return json_is_object(etas) ? json_pack("[o]", etas) : etas;
}

int command_slurm_eta(char **argv, GError **error)
{
    gboolean as_json = false;
    g_autofree char *server = NULL, *history_text = NULL;
    g_auto(ServerOptions) to = {0};
    const GOptionEntry entries[] = {
        OPTION_VALUE("history", &history_text, "TIME", "the past to learn from (7d)"),
        OPTION_VALUE("server", &server, "ADDRESS", "ask `brim slurm serve`, which sees all jobs"),
        OPTION_MUNGE(&to.munge_socket),
        OPTION_JSON(&as_json),
        {0}};
    const Usage usage = {
        "slurm eta [OPTION...] [JOB...]",
        "Say when jobs of the cluster will start and end, or all of your own. A JOB is like\n"
        "1234, 1234_7 or 1234+1. It plays the queue forward, from what Slurm shows you.",
        {entries},
        false};
    g_auto(GStrv) words = options_parse(&usage, argv, error);
    g_autoptr(Settings) settings = words ? settings_load(error) : NULL;
    double history = 7 * 86400;
    if (!settings || !options_value("history", history_text, units_parse_duration, &history, error))
        return 0;
    g_autofree char *list = g_strjoinv(",", words);
    g_auto(GStrv) ids = g_strsplit(list, ",", -1);
    for (char **id = ids; *id; id++)
        if (!g_regex_match_simple(ETA_ID_PATTERN, *id, G_REGEX_RAW | G_REGEX_DOLLAR_ENDONLY, 0))
            return error_set(error, ERROR_USAGE,
                             "'%s' is no job id, such as 1234, 1234_7 or 1234+1", *id);
    if (*words && !*ids)
        return error_set(error, ERROR_USAGE, "the job id is empty");
    g_autoptr(GError) unlearned = NULL;
    json_t *etas = server || settings->slurm_server
                       ? ask_server(&to, server, ids, error)
                       : eta_read(&(Control){0}, &(EtaRequest){ids, getuid(), false, clock_unix()},
                                  history, &unlearned, error);
    if (unlearned)
        terminal_say("going by the limits alone: %s", unlearned->message);
    return etas ? print(etas, g_strv_length(ids) == 1, as_json) : 1;
}
