#include "io/formats/task_list.h"

#include <glib.h>

static int64_t take_number(const char **text)
{
    char *end;
    uint64_t number = strtoull(*text, &end, 10);
    *text = end;
    return (int64_t)MIN(number, UINT32_MAX);
}

/* The number after this sign, or else the default. */
static int64_t take_after(const char **text, char sign, int64_t otherwise)
{
    if (**text != sign || !g_ascii_isdigit((*text)[1]))
        return otherwise;
    ++*text;
    return take_number(text);
}

TaskList task_list_read(const char *text, int64_t task)
{
    TaskList list = {0};
    for (; g_ascii_isdigit(*text); text += *text == ',') {
        int64_t first = take_number(&text), last = take_after(&text, '-', first),
                step = take_after(&text, ':', 1);
        if (last < first || !step)
            break;
        if (first <= task && task <= last && (task - first) % step == 0) {
            list.has_task = true;
            list.place = list.count + (size_t)((task - first) / step);
        }
        list.count += (size_t)((last - first) / step + 1);
    }
    list.at_once = (size_t)take_after(&text, '%', 0);
    return list;
}
