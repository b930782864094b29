#include "io/formats/dialect.h"

#include "io/formats/text.h"

/* Takes a name's next letter or digit, in lower case. 0 at its end, which a unit or one of stops
 * also marks. */
static char take_letter(const char **at, const char *stops)
{
    for (const char *next = *at; *next;) {
        size_t space = *next & 0x80 ? text_space_length(next) : 0;
        if (g_ascii_isalnum(*next) || (*next & 0x80 && !space)) {
            *at = next + 1;
            return g_ascii_tolower(*next);
        }
        if (strchr(stops, *next))
            break;
        next += MAX(space, 1);
    }
    return 0;
}

static bool matches(const char *name, const char *other, const char *other_stops)
{
    char letter = take_letter(&name, "");
    if (!letter || letter != take_letter(&other, ""))
        return false;
    do {
        if ((letter = take_letter(&name, "([%")) != take_letter(&other, other_stops))
            return false;
    } while (letter);
    return true;
}

bool dialect_same_name(const char *a, const char *b)
{
    return matches(a, b, "([%");
}

static int place_in(const char *list, const char *name)
{
    for (int place = 0; list; place++) {
        if (matches(name, list, ",([%"))
            return place;
        list = strchr(list + 1, ',');
    }
    return -1;
}

int dialect_field(const Dialect *dialect, const char *name, int *rank)
{
    for (int field = 0; dialect->headings[field].name; field++) {
        int place = place_in(dialect->headings[field].name, name);
        if (place < 0)
            continue;
        if (rank)
            *rank = place;
        return field;
    }
    return -1;
}

const Unread *dialect_unread(const Dialect *dialect, const char *name)
{
    for (const Unread *unread = dialect->unread; unread && unread->names; unread++)
        if (place_in(unread->names, name) >= 0)
            return unread;
    return NULL;
}

char *dialect_name(const Dialect *dialect, int field)
{
    const char *names = dialect->headings[field].name;
    return g_strndup(names, strcspn(names, ","));
}
