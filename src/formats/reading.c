#include "formats/reading.h"

#include "formats/text.h"

void reading_clear(Reading *reading)
{
    for (guint i = 0; reading->skips && i < reading->skips->len; i++)
        g_free(g_array_index(reading->skips, Skip, i).first);
    g_clear_pointer(&reading->skips, g_array_unref);
    g_clear_pointer(&reading->columns, g_free);
}

static Skip *count(Reading *reading, const char *reason)
{
    if (!reading->skips)
        reading->skips = g_array_new(false, false, sizeof(Skip));
    guint i = 0;
    while (i < reading->skips->len &&
           !g_str_equal(g_array_index(reading->skips, Skip, i).reason, reason))
        i++;
    if (i == reading->skips->len)
        g_array_append_vals(reading->skips, &(Skip){.reason = reason}, 1);
    Skip *skip = &g_array_index(reading->skips, Skip, i);
    skip->count++;
    return skip;
}

void reading_skip(Reading *reading, const char *reason, const char *file, size_t line)
{
    Skip *skip = count(reading, reason);
    if (!skip->first && file)
        skip->first = g_strdup_printf("%s:%zu", file, line);
}

bool reading_forgive(Reading *reading, const char *file, size_t line, GError **error)
{
    text_blame(error, file, line - 1);
    if (!reading->skips_bad_rows)
        return false;
    Skip *skip = count(reading, "malformed");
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
