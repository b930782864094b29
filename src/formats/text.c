#include "formats/text.h"

#include <errno.h>
#include <stdio.h>

#include "model/units.h"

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

char **text_read_lines(const char *path, size_t most_bytes, GError **error)
{
    g_autoptr(GString) text = text_read(path, most_bytes, error);
    if (!text)
        return NULL;
    g_autoptr(GStrvBuilder) lines = g_strv_builder_new();
    char *at = text->str, *end = at + text->len;
    at += g_str_has_prefix(at, TEXT_BYTE_ORDER_MARK) ? strlen(TEXT_BYTE_ORDER_MARK) : 0;
    for (size_t index = 0; at < end; index++) {
        char *stop = at + strcspn(at, "\r\n");
        if (stop < end && !*stop) {
            error_set(error, ERROR_USAGE,
                      "has a NUL byte, as UTF-16 and binary files do; save it as UTF-8 text");
            text_blame(error, path, index);
            return NULL;
        }
        char *next = stop + (stop[0] == '\r' && stop[1] == '\n' ? 2 : 1);
        *stop = '\0';
        g_strv_builder_add(lines, at);
        at = next;
    }
    return g_strv_builder_end(lines);
}
