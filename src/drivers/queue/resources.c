#include "drivers/queue/resources.h"

#include "io/formats/settings.h"

bool resources_parse(Queue *queue, char *const *words, int16_t wanted[RESOURCE_KINDS],
                     int16_t existing[RESOURCE_KINDS])
{
    for (; words && *words; words++) {
        g_auto(GStrv) parts = g_strsplit_set(*words, "=/", 3);
        if (g_strv_length(parts) != 3)
            return false;
        int64_t count = request_id(parts[1]), of = request_id(parts[2]);
        if (!count || count > of || of > SETTINGS_MAX_RESOURCE)
            return false;
        guint kind = queue->resource_names->len;
        if (!g_ptr_array_find_with_equal_func(queue->resource_names, parts[0], g_str_equal,
                                              &kind)) {
            if (kind == RESOURCE_KINDS)
                return false;
            g_ptr_array_add(queue->resource_names, g_strdup(parts[0]));
        }
        wanted[kind] = (int16_t)count;
        existing[kind] = (int16_t)of;
    }
    return true;
}

static void mark_taken(const Job *job, const char *prefix, bool *taken)
{
    for (char **word = job->units; word && *word; word++) {
        if (!g_str_has_prefix(*word, prefix))
            continue;
        g_auto(GStrv) units = g_strsplit(*word + strlen(prefix), ",", -1);
        for (char **unit = units; *unit; unit++)
            taken[g_ascii_strtoull(*unit, NULL, 10) % SETTINGS_MAX_RESOURCE] = true;
    }
}

char **resources_assign(const Group *group)
{
    const Queue *queue = group->queue;
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    for (guint kind = 0; kind < queue->resource_names->len; kind++) {
        int wanted = group->wanted[kind];
        if (!wanted)
            continue;
        g_autoptr(GString) word = g_string_new(queue->resource_names->pdata[kind]);
        g_string_append_c(word, '=');
        bool taken[SETTINGS_MAX_RESOURCE] = {0};
        for (guint i = 0; i < queue->actives->len; i++)
            mark_taken(((const Active *)queue->actives->pdata[i])->job, word->str, taken);
        for (int unit = 0; wanted && unit < SETTINGS_MAX_RESOURCE; unit++)
            if (!taken[unit])
                g_string_append_printf(word, --wanted ? "%d," : "%d", unit);
        g_strv_builder_add(words, word->str);
    }
    return g_strv_builder_end(words);
}

/* A caller who was confined to some cards, as by Slurm, counts within those. A list too short for
 * all of the units is not used, since two of them could then mean the same card. */
static char *visible_devices(const char *units, const char *callers, guint existing)
{
    g_auto(GStrv) cards = g_strsplit(callers ? callers : "", ",", -1);
    g_auto(GStrv) chosen = g_strsplit(units, ",", -1);
    for (char **unit = chosen; *unit && g_strv_length(cards) >= existing; unit++) {
        guint64 index = g_ascii_strtoull(*unit, NULL, 10);
        g_free(*unit);
        *unit = g_strdup(cards[index % g_strv_length(cards)]);
    }
    return g_strjoinv(",", chosen);
}

char **resources_tell(const Group *group, char **environment, char *const *units)
{
    for (; *units; units++) {
        g_auto(GStrv) parts = g_strsplit(*units, "=", 2);
        g_autofree char *upper = g_strdelimit(g_ascii_strup(parts[0], -1), "-", '_');
        g_autofree char *name = g_strconcat("BRIM_RESOURCE_", upper, NULL);
        environment = g_environ_setenv(environment, name, parts[1], true);
        if (g_str_equal(parts[0], "gpu")) {
            const char *variable = "CUDA_VISIBLE_DEVICES";
            guint kind = 0;
            g_ptr_array_find_with_equal_func(group->queue->resource_names, "gpu", g_str_equal,
                                             &kind);
            g_autofree char *cards = visible_devices(
                parts[1], g_environ_getenv(environment, variable), (guint)group->existing[kind]);
            environment = g_environ_setenv(environment, variable, cards, true);
        }
    }
    return environment;
}
