#include "apps/cli/queue/job_names.h"

#include "apps/cli/pages.h"
#include "io/report/terminal.h"

bool job_filter_is_set(const JobFilter *filter)
{
    return filter && (filter->state || filter->name || filter->group);
}

void job_filter_clear(JobFilter *filter)
{
    g_free(filter->state);
    g_free(filter->name);
    g_free(filter->group);
}

int64_t job_names_batch(const char *word)
{
    return MAX(-request_need(word), 0);
}

static bool apply_filter(const JobFilter *filter, Selection *selection, GError **error)
{
    if ((filter->state && !*filter->state) || (filter->name && !*filter->name))
        return error_set(error, ERROR_USAGE, "--state and --name need some text");
    const char *names[JOB_STATES + 1] = {[JOB_STATES] = "paused"};
    for (JobState state = 0; state < JOB_STATES; state++)
        names[state] = job_state_name(state);
    g_auto(GStrv) states = g_strsplit(filter->state ? filter->state : "", ",", -1);
    selection->states = *states ? 0 : selection->states;
    for (char **state = states; *state; state++) {
        int place = options_choice("state", *state, names, G_N_ELEMENTS(names), error);
        if (place < 0)
            return false;
        selection->states |= STATE_BIT(place);
    }
    selection->name = filter->name;
    selection->group = filter->group;
    return !filter->group || options_check_group(filter->group, error);
}

static void add_found(Message *reply, char *const *asked G_GNUC_UNUSED, void *ids)
{
    g_auto(Request) found = {0};
    message_take(reply, request_fields, &found);
    for (char **id = found.ids; id && *id; id++)
        g_ptr_array_add(ids, g_strdup(*id));
}

static bool select_jobs(const Selection *selection, GPtrArray *ids, GError **error)
{
    g_autoptr(Message) extra = message_new("");
    message_add(extra, selection_fields, selection);
    return pages_ask(&(Pages){"select", .extra = extra, .take = add_found, .data = ids}, error);
}

/* With no scope, a whole batch stays one word. */
static bool add_batch(const char *word, const Selection *scope, GPtrArray *ids, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(word, ".", 2);
    Selection selection = scope && !parts[1] ? *scope : (Selection){.states = STATES_ALL};
    selection.batch = job_names_batch(parts[0]);
    selection.number = parts[1] ? request_id(parts[1]) : 0;
    if (!selection.batch || (parts[1] && !selection.number))
        return error_set(error, ERROR_USAGE,
                         "'%s' is not a batch, such as b2, or a job of one, such as b2.5", word);
    guint before = ids->len;
    if (!scope && !parts[1])
        g_ptr_array_add(ids, g_strdup(word));
    else if (!select_jobs(&selection, ids, error))
        return false;
    return !parts[1] || ids->len > before ||
           error_set(error, ERROR_USAGE, "batch %s has no job %s", parts[0], parts[1]);
}

static char **finish(GPtrArray *ids)
{
    g_ptr_array_add(ids, NULL);
    return (char **)g_ptr_array_steal(ids, NULL);
}

static char **resolve(char *const *words, const Selection *scope, bool is_filtered, GError **error)
{
    g_autoptr(GPtrArray) ids = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (; *words; words++) {
        g_auto(GStrv) parts = strchr(*words, 'b') ? g_strsplit_set(*words, ", \n", -1) : NULL;
        if (!parts)
            g_strv_builder_add(builder, *words);
        for (char **part = parts; part && *part; part++) {
            bool is_batch = is_filtered ? job_names_batch(*part) != 0 : **part == 'b';
            if (is_batch && !add_batch(*part, scope, ids, error))
                return NULL;
            if (!is_batch && **part)
                g_strv_builder_add(builder, *part);
        }
    }
    g_auto(GStrv) plain = g_strv_builder_end(builder);
    if (is_filtered && *plain) {
        error_set(error, ERROR_USAGE,
                  "--state, --name and --group go with whole batches, and not with '%s'", *plain);
        return NULL;
    }
    g_auto(GStrv) numbers = options_ids(plain, error);
    for (char **id = numbers; id && *id; id++)
        g_ptr_array_add(ids, g_strdup(*id));
    return numbers ? finish(ids) : NULL;
}

char **job_names_resolve(char *const *words, const JobFilter *filter, Selection scope,
                         GError **error)
{
    bool is_filtered = job_filter_is_set(filter);
    if (is_filtered && !apply_filter(filter, &scope, error))
        return NULL;
    if (*words || !is_filtered)
        return resolve(words, &scope, is_filtered, error);
    g_autoptr(GPtrArray) ids = g_ptr_array_new_with_free_func(g_free);
    return select_jobs(&scope, ids, error) ? finish(ids) : NULL;
}

char **job_names_resolve_some(char *const *words, const JobFilter *filter, Selection scope,
                              GError **error)
{
    g_auto(GStrv) ids = job_names_resolve(words, filter, scope, error);
    if (!ids || *ids || !(*words || job_filter_is_set(filter)))
        return g_steal_pointer(&ids);
    terminal_say("no job matches that this could apply to, so nothing was done");
    return NULL;
}

char **job_names_parse_one(const Usage *usage, char *const *argv, GError **error)
{
    g_auto(GStrv) words = options_parse(usage, argv, error);
    g_auto(GStrv) ids =
        words ? job_names_resolve(words, NULL, (Selection){.states = STATES_ALL}, error) : NULL;
    if (!ids || g_strv_length(ids) == 1)
        return g_steal_pointer(&ids);
    if (*words && job_names_batch(*words))
        error_set(error, ERROR_USAGE, "%s needs one job, such as %s.1; `brim ls %s` lists them",
                  argv[0], *words, *words);
    else
        error_set(error, ERROR_USAGE, "%s needs one job id; `brim ls --all` lists them", argv[0]);
    return NULL;
}

char **job_names_needs(char *const *words, GError **error)
{
    return resolve(words, NULL, false, error);
}
