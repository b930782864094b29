#include "base/cpus.h"

#include <glib.h>
#include <stdlib.h>

char *cpus_format(const cpu_set_t *cpus)
{
    GString *text = g_string_new("");
    for (size_t cpu = 0; cpu < CPU_SETSIZE; cpu++) {
        if (!CPU_ISSET(cpu, cpus))
            continue;
        g_string_append_printf(text, "%s%zu", text->len ? "," : "", cpu);
        size_t first = cpu;
        while (CPU_ISSET(cpu + 1, cpus))
            cpu++;
        if (cpu > first)
            g_string_append_printf(text, "-%zu", cpu);
    }
    return g_string_free(text, false);
}

bool cpus_parse(const char *text, cpu_set_t *cpus)
{
    CPU_ZERO(cpus);
    while (text && g_ascii_isdigit(*text)) {
        char *end;
        size_t first = strtoul(text, &end, 10);
        size_t last = *end == '-' ? strtoul(end + 1, &end, 10) : first;
        for (size_t cpu = first; cpu <= last && cpu < CPU_SETSIZE; cpu++)
            CPU_SET(cpu, cpus);
        text = *end == ',' ? end + 1 : NULL;
    }
    return CPU_COUNT(cpus) > 0;
}

bool cpus_overlap(const cpu_set_t *a, const cpu_set_t *b)
{
    if (a == b)
        return true;
    cpu_set_t both;
    CPU_AND(&both, a, b);
    return CPU_COUNT(&both) > 0;
}
