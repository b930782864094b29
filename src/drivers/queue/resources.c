#include "drivers/queue/resources.h"

#include "drivers/queue/active.h"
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

static bool is_gpu(const Queue *queue, guint kind)
{
    return g_str_equal(queue->resource_names->pdata[kind], RESOURCE_GPU);
}

int resources_units(const Group *group, const Allocation *where, guint kind)
{
    return where && is_gpu(group->queue, kind)
               ? (int)fmin(where->state.given.gpus, SETTINGS_MAX_RESOURCE)
               : group->existing[kind];
}

double resources_gpus(const Group *group)
{
    for (guint kind = 0; kind < group->queue->resource_names->len; kind++)
        if (is_gpu(group->queue, kind))
            return group->wanted[kind];
    return 0;
}

double resources_most_jobs(const Group *group)
{
    double most = INFINITY;
    for (guint kind = 0; kind < group->queue->resource_names->len; kind++)
        if (group->wanted[kind] > 0 && !is_gpu(group->queue, kind))
            most = fmin(most, floor(group->existing[kind] / group->wanted[kind]));
    return most;
}

/* Adds up the share of each unit that running jobs hold. Returns the sum for those that run there.
 */
static double count_taken(const Queue *queue, const Allocation *where, guint kind,
                          double taken[SETTINGS_MAX_RESOURCE])
{
    g_autofree char *prefix = g_strconcat(queue->resource_names->pdata[kind], "=", NULL);
    g_autoptr(GPtrArray) actives = is_gpu(queue, kind) || !queue->brokers->len
                                       ? g_ptr_array_ref(where ? where->actives : queue->actives)
                                       : actives_everywhere(queue);
    double sum = 0;
    for (guint i = 0; i < actives->len; i++) {
        const Active *active = actives->pdata[i];
        double need = active->own.task.needs[kind];
        sum += active->allocation == where ? need : 0;
        for (char **word = active->job->units; word && *word; word++) {
            char *at = g_str_has_prefix(*word, prefix) ? *word + strlen(prefix) - 1 : NULL;
            while (at && *at && strchr("=,", *at))
                taken[g_ascii_strtoull(at + 1, &at, 10) % SETTINGS_MAX_RESOURCE] +=
                    need > 0 ? fmin(need, 1) : 1;
        }
    }
    return sum;
}

void resources_limit(Group *group, Allocation *where)
{
    Limits *limits = where ? &where->limits : &group->limits;
    for (guint kind = 0; kind < group->queue->resource_names->len; kind++) {
        if (!(group->wanted[kind] > 0))
            continue;
        double taken[SETTINGS_MAX_RESOURCE] = {0}, usable = 0;
        double used = count_taken(group->queue, where, kind, taken);
        for (int unit = 0; unit < resources_units(group, where, kind); unit++)
            usable = group->wanted[kind] < 1 ? fmax(usable, 1 - taken[unit])
                                             : usable + !(taken[unit] > 0);
        /* A limit of 0 would be none. */
        limits->most[kind] =
            fmax(fmin(resources_units(group, where, kind), used + usable), DBL_MIN);
    }
}

char **resources_assign(const Group *group, const Allocation *where)
{
    const Queue *queue = group->queue;
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    for (guint kind = 0; kind < queue->resource_names->len; kind++) {
        double wanted = group->wanted[kind];
        if (!(wanted > 0))
            continue;
        double taken[SETTINGS_MAX_RESOURCE] = {0};
        count_taken(queue, where, kind, taken);
        g_autoptr(GString) word = g_string_new(queue->resource_names->pdata[kind]);
        for (int given = 0; given < wanted; given++) {
            int best = -1;
            for (int unit = 0; unit < resources_units(group, where, kind); unit++)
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

char **resources_tell(const Group *group, const Allocation *where, char **environment,
                      char *const *units)
{
    for (; *units; units++) {
        g_auto(GStrv) parts = g_strsplit(*units, "=", 2);
        g_autofree char *upper = g_strdelimit(g_ascii_strup(parts[0], -1), "-", '_');
        g_autofree char *name = g_strconcat("BRIM_RESOURCE_", upper, NULL);
        environment = g_environ_setenv(environment, name, parts[1], true);
        if (g_str_equal(parts[0], RESOURCE_GPU)) {
            guint kind = 0;
            g_ptr_array_find_with_equal_func(group->queue->resource_names, RESOURCE_GPU,
                                             g_str_equal, &kind);
            g_autofree char *cards = visible_devices(
                parts[1],
                where ? where->state.devices : g_environ_getenv(environment, GPU_VARIABLE),
                (guint)resources_units(group, where, kind));
            environment = g_environ_setenv(environment, GPU_VARIABLE, cards, true);
        }
    }
    return environment;
}
