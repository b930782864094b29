#include "drivers/queue/resources.h"

#include "io/formats/settings.h"

/* A share is rounded down to a multiple of this, so that sums are exact and ten tenths fit. */
#define SHARE_GRAIN 0x1p-20

bool resources_parse(Queue *queue, char *const *words, double wanted[RESOURCE_KINDS],
                     int16_t existing[RESOURCE_KINDS])
{
    for (; words && *words; words++) {
        g_auto(GStrv) parts = g_strsplit_set(*words, "=/", 3);
        if (g_strv_length(parts) != 3)
            return false;
        double count = floor(g_ascii_strtod(parts[1], NULL) / SHARE_GRAIN) * SHARE_GRAIN;
        int64_t of = request_id(parts[2]);
        if (!(count > 0) || count > (double)of || (count > 1 && count != floor(count)) ||
            of > SETTINGS_MAX_RESOURCE)
            return false;
        guint kind = queue->resource_names->len;
        if (!g_ptr_array_find_with_equal_func(queue->resource_names, parts[0], g_str_equal,
                                              &kind)) {
            if (kind == RESOURCE_KINDS)
                return false;
            g_ptr_array_add(queue->resource_names, g_strdup(parts[0]));
        }
        wanted[kind] = count;
        existing[kind] = (int16_t)of;
    }
    return true;
}

bool resources_are_equal(const Group *left, const Group *right)
{
    for (size_t kind = 0; kind < RESOURCE_KINDS; kind++)
        if (left->wanted[kind] != right->wanted[kind])
            return false;
    return true;
}

/* Adds up the share of each unit that running jobs hold, and returns the sum of all. */
static double count_taken(const Queue *queue, guint kind, double taken[SETTINGS_MAX_RESOURCE])
{
    g_autofree char *prefix = g_strconcat(queue->resource_names->pdata[kind], "=", NULL);
    double sum = 0;
    for (guint i = 0; i < queue->actives->len; i++) {
        const Active *active = queue->actives->pdata[i];
        double need = active->own.task.needs[kind];
        sum += need;
        for (char **word = active->job->units; word && *word; word++) {
            char *at = g_str_has_prefix(*word, prefix) ? *word + strlen(prefix) - 1 : NULL;
            while (at && *at && strchr("=,", *at))
                taken[g_ascii_strtoull(at + 1, &at, 10) % SETTINGS_MAX_RESOURCE] +=
                    need > 0 ? fmin(need, 1) : 1;
        }
    }
    return sum;
}

void resources_limit(Group *group)
{
    for (guint kind = 0; kind < group->queue->resource_names->len; kind++) {
        if (!(group->wanted[kind] > 0))
            continue;
        double taken[SETTINGS_MAX_RESOURCE] = {0}, usable = 0;
        double used = count_taken(group->queue, kind, taken);
        for (int unit = 0; unit < group->existing[kind]; unit++)
            usable = group->wanted[kind] < 1 ? fmax(usable, 1 - taken[unit])
                                             : usable + !(taken[unit] > 0);
        group->limits.most[kind] = fmin(group->existing[kind], used + usable);
    }
}

char **resources_assign(const Group *group)
{
    const Queue *queue = group->queue;
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    for (guint kind = 0; kind < queue->resource_names->len; kind++) {
        double wanted = group->wanted[kind];
        if (!(wanted > 0))
            continue;
        double taken[SETTINGS_MAX_RESOURCE] = {0};
        count_taken(queue, kind, taken);
        g_autoptr(GString) word = g_string_new(queue->resource_names->pdata[kind]);
        for (int given = 0; given < wanted; given++) {
            int best = -1;
            for (int unit = 0; unit < group->existing[kind]; unit++)
                if (taken[unit] + fmin(wanted, 1) <= 1 && (best < 0 || taken[unit] > taken[best]))
                    best = unit;
            taken[MAX(best, 0)] = 1;
            g_string_append_printf(word, "%c%d", given ? ',' : '=', MAX(best, 0));
        }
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
