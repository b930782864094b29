#include "io/formats/reading.h"

#include "io/formats/text.h"

static void free_skips(GArray *skips)
{
    for (guint i = 0; i < skips->len; i++)
        g_free(g_array_index(skips, Skip, i).first);
    g_array_unref(skips);
}

void reading_clear(Reading *reading)
{
    g_clear_pointer(&reading->skips, free_skips);
    g_clear_pointer(&reading->doubts, free_skips);
    g_clear_pointer(&reading->columns, g_free);
}

static Skip *count(GArray **list, const char *reason, const char *file, size_t line)
{
    GArray *skips = *list = *list ? *list : g_array_new(false, false, sizeof(Skip));
    guint i = 0;
    while (i < skips->len && !g_str_equal(g_array_index(skips, Skip, i).reason, reason))
        i++;
    if (i == skips->len)
        g_array_append_vals(skips, &(Skip){.reason = reason}, 1);
    Skip *skip = &g_array_index(skips, Skip, i);
    skip->count++;
    if (!skip->first && file)
        skip->first = g_strdup_printf("%s:%zu", file, line);
    return skip;
}

void reading_skip(Reading *reading, const char *reason, const char *file, size_t line)
{
    count(&reading->skips, reason, file, line);
}

void reading_doubt(Reading *reading, const char *reason, const char *file, size_t line)
{
    count(&reading->doubts, reason, file, line);
}

bool reading_forgive(Reading *reading, const char *file, size_t line, GError **error)
{
    text_blame(error, file, line - 1);
    if (!reading->skips_bad_rows)
        return false;
    Skip *skip = count(&reading->skips, "malformed", NULL, 0);
    if (!skip->first)
        skip->first = g_strdup((*error)->message);
    g_clear_error(error);
    return true;
}

int64_t reading_skipped(const Reading *reading)
{
    int64_t total = 0;
    for (guint i = 0; reading->skips && i < reading->skips->len; i++)
        total += g_array_index(reading->skips, Skip, i).count;
    return total;
}
