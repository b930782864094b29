#include "io/formats/hostlist.h"

#include <stdbool.h>
#include <stdint.h>

/* Longer numbers would overflow, and no node has one. */
#define MOST_DIGITS 18
/* The length of a host's name, by RFC 1035. */
#define MOST_NAME_BYTES 255

static bool read_number(const char **at, uint64_t *number)
{
    size_t digits = strspn(*at, G_CSET_DIGITS);
    *number = g_ascii_strtoull(*at, NULL, 10);
    *at += digits;
    return digits && digits <= MOST_DIGITS;
}

/* Each stem with each number of the brackets that at is on. It moves at past them. */
static GPtrArray *with_numbers(const GPtrArray *stems, const char **at, size_t most)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    const char *open = *at;
    for (guint i = 0; i < stems->len; i++) {
        *at = open;
        do {
            const char *digits = ++*at;
            uint64_t first, last;
            if (!read_number(at, &first))
                return NULL;
            int width = (int)(*at - digits);
            last = first;
            if (**at == '-' && (++*at, !read_number(at, &last)))
                return NULL;
            if (last < first || last - first >= most - names->len)
                return NULL;
            for (uint64_t number = first; number <= last; number++)
                g_ptr_array_add(names, g_strdup_printf("%s%0*" G_GUINT64_FORMAT,
                                                       (char *)stems->pdata[i], width, number));
        } while (**at == ',');
    }
    return *(*at)++ == ']' ? g_steal_pointer(&names) : NULL;
}

/* The names up to the next comma outside brackets. */
static GPtrArray *read_item(const char **at, size_t most)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(names, g_strdup(""));
    for (;;) {
        int length = (int)MIN(strcspn(*at, "[],"), MOST_NAME_BYTES + 1);
        if (strlen(names->pdata[0]) + (size_t)length > MOST_NAME_BYTES)
            return NULL;
        for (guint i = 0; i < names->len; i++) {
            g_autofree char *stem = names->pdata[i];
            names->pdata[i] = g_strdup_printf("%s%.*s", stem, length, *at);
        }
        *at += length;
        if (**at != '[')
            return **at != ']' && *(char *)names->pdata[0] ? g_steal_pointer(&names) : NULL;
        g_autoptr(GPtrArray) stems = g_steal_pointer(&names);
        if (!(names = with_numbers(stems, at, most)))
            return NULL;
    }
}

char **hostlist_expand(const char *list, size_t most)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    for (const char *at = list; *at; at += *at == ',') {
        GPtrArray *item = names->len < most ? read_item(&at, most - names->len) : NULL;
        if (!item)
            return NULL;
        g_ptr_array_extend_and_steal(names, item);
    }
    g_ptr_array_add(names, NULL);
    return (char **)g_ptr_array_free(g_steal_pointer(&names), false);
}
