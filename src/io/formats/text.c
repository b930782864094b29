#include "io/formats/text.h"

#include <errno.h>
#include <stdio.h>

#include "base/units.h"

const char *text_name(const char *path)
{
    return g_str_equal(path, "-") ? "standard input" : path;
}

GString *text_read(const char *path, size_t most_bytes, GError **error)
{
    FILE *file = g_str_equal(path, "-") ? stdin : fopen(path, "re");
    g_autoptr(GString) text = g_string_new("");
    char block[16384];
    for (size_t length;
         file && text->len <= most_bytes && (length = fread(block, 1, sizeof block, file)) > 0;)
        g_string_append_len(text, block, (gssize)length);
    int cause = !file || ferror(file) ? errno : 0;
    if (file && file != stdin)
        fclose(file);
    if (cause)
        error_set(error, ERROR_USAGE, "cannot read %s: %s", text_name(path), g_strerror(cause));
    else if (text->len > most_bytes)
        error_set(error, ERROR_USAGE, "%s is over the limit of %s", text_name(path),
                  units_size((double)most_bytes).text);
    else
        return g_steal_pointer(&text);
    return NULL;
}

bool text_blame(GError **error, const char *path, size_t index)
{
    g_prefix_error(error, "%s:%zu: ", text_name(path), index + 1);
    return false;
}

size_t text_space_length(const char *text)
{
    static const char *const no_break[] = {"\u00a0", "\u2007", "\u202f"};
    for (size_t i = 0; *text & 0x80 && i < G_N_ELEMENTS(no_break); i++)
        if (g_str_has_prefix(text, no_break[i]))
            return strlen(no_break[i]);
    return *text == ' ';
}

char *text_trim(char *text)
{
    if (!*text || (g_ascii_isgraph(*text) && g_ascii_isgraph(text[strlen(text) - 1])))
        return text;
    const char *first = NULL, *end = text;
    for (const char *at = text; *at;) {
        size_t space = g_ascii_isspace(*at) ? 1 : text_space_length(at);
        first = first || space ? first : at;
        at += MAX(space, 1);
        end = space ? end : at;
    }
    size_t length = first ? (size_t)(end - first) : 0;
    if (first && first != text)
        memmove(text, first, length);
    text[length] = '\0';
    return text;
}

char *text_plain_spaces(char *text)
{
    char *to = text;
    for (const char *at = text; *at;) {
        size_t space = text_space_length(at);
        *to++ = (char)(space ? ' ' : *at);
        at += MAX(space, 1);
    }
    *to = '\0';
    return text;
}
