#include "io/formats/separator.h"

#include <glib.h>
#include <stdbool.h>

#define ALPHANUMERIC G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS
/* A judgement: people choose delimiters of a few characters. */
#define LONGEST_SEPARATOR 16

char **separator_candidates(const char *line)
{
    const char *word = line + strspn(line, "\"# ");
    word += strspn(word, ALPHANUMERIC "_+.\"");
    g_autofree char *own = g_strndup(word, strcspn(word, ALPHANUMERIC));
    const char *all[] = {",", ";", "\t", "|", *g_strstrip(own) ? own : " ", " ", NULL};
    return g_strdupv((char **)all);
}

char **separator_long_candidates(const char *line)
{
    /* The first cell may be a date, a path or a name with blanks. */
    const char *start = line + strspn(line, g_ascii_isdigit(*line) ? ALPHANUMERIC "_+.-/ :[]"
                                                                   : ALPHANUMERIC "_+.-/ ");
    size_t most = MIN(strcspn(start, " \""), LONGEST_SEPARATOR);
    g_autoptr(GStrvBuilder) found = g_strv_builder_new();
    for (size_t length = 1; length <= most; length++) {
        g_autofree char *separator = g_strndup(start, length);
        bool ends_character = (start[length] & 0xc0) != 0x80;
        if (ends_character && !g_ascii_isalnum(start[length - 1]) &&
            strstr(start + length, separator))
            g_strv_builder_add(found, separator);
    }
    return g_strv_builder_end(found);
}
