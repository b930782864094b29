/* brim-snakemake: the three commands by which Snakemake uses the queue as its cluster. */

#include <jansson.h>
#include <math.h>
#include <stdio.h>

#include "apps/cli/front.h"
#include "apps/cli/job_options.h"
#include "base/view.h"
#include "io/host/caller.h"
#include "io/report/terminal.h"

#define PROPERTIES "\n# properties = "
#define MOST_NAME_CHARACTERS 60

static json_t *read_properties(const char *script, GError **error)
{
    g_autofree char *text = NULL;
    const char *line =
        g_file_get_contents(script, &text, NULL, NULL) ? strstr(text, PROPERTIES) : NULL;
    json_t *properties =
        line ? json_loads(line + strlen(PROPERTIES), JSON_DISABLE_EOF_CHECK, NULL) : NULL;
    if (!properties)
        error_set(error, ERROR_USAGE, "%s is no job script of Snakemake", script);
    return properties;
}

static const char *rule_of(const json_t *properties)
{
    const char *rule = json_string_value(json_object_get(properties, "rule"));
    return rule ? rule : "group";
}

/* Each job's script has a new name, so like jobs are found by the rule and its input files. */
static Signature signature_of(const json_t *properties, const char *directory)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_autofree char *program = g_strconcat("rule ", rule_of(properties), NULL);
    g_strv_builder_add(builder, program);
    const json_t *inputs = json_object_get(properties, "input");
    for (size_t i = 0; i < json_array_size(inputs); i++)
        if (json_is_string(json_array_get(inputs, i)))
            g_strv_builder_add(builder, json_string_value(json_array_get(inputs, i)));
    g_auto(GStrv) words = g_strv_builder_end(builder);
    return signature_of_command((const char *const *)words, directory, caller_file_size);
}

static char *name_of(const json_t *properties)
{
    g_autoptr(GString) name = g_string_new(rule_of(properties));
    const char *key;
    const json_t *value;
    json_object_foreach(json_object_get(properties, "wildcards"), key, value)
        g_string_append_printf(name, " %s=%s", key,
                               json_is_string(value) ? json_string_value(value) : "");
    return terminal_safe(name->str, MOST_NAME_CHARACTERS);
}

/* For a rule that states no memory, Snakemake makes up the same figure for memory and disk. */
static double memory_of(const json_t *properties)
{
    const json_t *resources = json_object_get(properties, "resources");
    double megabytes = json_number_value(json_object_get(resources, "mem_mb"));
    return megabytes > 0 && megabytes != json_number_value(json_object_get(resources, "disk_mb"))
               ? megabytes * 1e6
               : NAN;
}

static int submit(char **argv, GError **error)
{
    g_autoptr(JobOptions) options = job_options_new();
    g_autoptr(Batch) batch = batch_new();
    json_auto_t *properties = read_properties(argv[1] ? argv[1] : "", error);
    if (!properties || !job_options_apply(options, batch, error))
        return 1;
    double threads = json_number_value(json_object_get(properties, "threads"));
    batch->cpus = threads > 1 ? threads : NAN;
    batch->memory = memory_of(properties);
    batch->name = name_of(properties);
    Message *request = job_options_request(batch, (Request){0});
    message_add(request, job_order_fields,
                &(Job){.number = 1,
                       .argv = (char *[]){argv[1], NULL},
                       .signature = signature_of(properties, batch->directory)});
    g_autoptr(Client) client = client_new(error);
    g_autoptr(Message) reply = client ? client_ask(client, request, error) : NULL;
    g_auto(Receipt) receipt = {0};
    if (!reply || !message_take(reply, receipt_fields, &receipt))
        return 1;
    if (receipt.warning)
        terminal_say("%s", receipt.warning);
    return printf("%" G_GINT64_FORMAT "\n", receipt.id) < 0;
}

/* A job that has been removed counts as failed, so that Snakemake runs its rule again. */
static int status(char **argv, GError **error)
{
    g_autoptr(Message) reply = client_ask_once("show", &(Request){.ids = argv + 1}, error);
    g_auto(JobView) job = {0};
    if (error_is(*error, ERROR_USAGE))
        g_clear_error(error);
    if (*error)
        return 1;
    bool is_known = reply && message_take(reply, job_view_fields, &job);
    if (is_known && isnan(job.ended))
        return puts("running") < 0;
    if (is_known && g_str_equal(job.state, "done"))
        return puts("success") < 0;
    if (is_known)
        terminal_say("job %s (%s) did not succeed; `brim log %s` has its output", argv[1], job.name,
                     argv[1]);
    return puts("failed") < 0;
}

/* Snakemake waits only 2 seconds for this, so it does not wait for the jobs to end. */
static int cancel(char **argv, GError **error)
{
    g_autoptr(Message) reply = client_ask_once("cancel", &(Request){.ids = argv + 1}, error);
    return !reply;
}

int main(int argc G_GNUC_UNUSED, char **argv)
{
    static const Verb verbs[] = {{"submit", submit, NULL, ""},
                                 {"status", status, NULL, ""},
                                 {"cancel", cancel, NULL, ""},
                                 {0}};
    /* The command that cancels can have no arguments but the ids. */
    char name[] = "cancel";
    argv[0] = name;
    return front_main(verbs, argv + (argv[1] && !g_ascii_isdigit(*argv[1])));
}
