#include "formats/source.h"

#include <errno.h>
#include <unistd.h>
#include <zlib.h>

#include "formats/text.h"
#include "model/units.h"

#define BLOCK_BYTES (64U << 10)

struct Source {
    char *name;
    gzFile file;
    GString *buffer;
    size_t taken;
    bool is_drained;
    char *line;
    size_t line_number;
    bool repeats;
};

static bool fill(Source *source, GError **error)
{
    GString *buffer = g_string_erase(source->buffer, 0, (gssize)source->taken);
    size_t kept = buffer->len;
    source->taken = 0;
    int length = gzread(source->file, g_string_set_size(buffer, kept + BLOCK_BYTES)->str + kept,
                        BLOCK_BYTES);
    int cause = errno, code;
    g_string_set_size(buffer, kept + (size_t)MAX(length, 0));
    source->is_drained = length < (int)BLOCK_BYTES;
    gzerror(source->file, &code);
    return code == Z_OK ||
           error_set(error, ERROR_USAGE, "cannot read %s: %s", source->name,
                     code == Z_ERRNO ? g_strerror(cause) : "its gzip data is cut short or damaged");
}

Source *source_open(const char *path, GError **error)
{
    g_autoptr(Source) source = g_new(Source, 1);
    *source = (Source){.name = g_strdup(text_name(path)), .buffer = g_string_new("")};
    source->file = g_str_equal(path, "-") ? gzdopen(dup(STDIN_FILENO), "r") : gzopen(path, "re");
    if (!source->file) {
        error_set(error, ERROR_USAGE, "cannot read %s: %s", source->name, g_strerror(errno));
        return NULL;
    }
    if (!fill(source, error))
        return NULL;
    if (g_str_has_prefix(source->buffer->str, TEXT_BYTE_ORDER_MARK))
        source->taken = strlen(TEXT_BYTE_ORDER_MARK);
    return g_steal_pointer(&source);
}

void source_destroy(Source *source)
{
    if (!source)
        return;
    if (source->file)
        gzclose(source->file);
    g_string_free(source->buffer, true);
    g_free(source->name);
    g_free(source);
}

const char *source_name(const Source *source)
{
    return source->name;
}

const char *source_ahead(const Source *source)
{
    return source->buffer->str + source->taken;
}

static char *refuse_line(const Source *source, bool has_nul, GError **error)
{
    if (has_nul)
        error_set(error, ERROR_USAGE,
                  "has a NUL byte, as UTF-16 and binary files do; give UTF-8 text, plain or gzip");
    else
        error_set(error, ERROR_USAGE, "is over the limit of %s for a line",
                  units_size(SOURCE_LINE_BYTES).text);
    source_blame(source, source->line_number + 1, error);
    return NULL;
}

char *source_line(Source *source, GError **error)
{
    if (source->repeats) {
        source->repeats = false;
        return source->line;
    }
    for (size_t length = 0;;) {
        char *line = source->buffer->str + source->taken;
        size_t held = source->buffer->len - source->taken;
        length += strcspn(line + length, "\r\n");
        if ((length < held && !line[length]) || length > SOURCE_LINE_BYTES)
            return refuse_line(source, length <= SOURCE_LINE_BYTES, error);
        /* One byte past the line tells CR from CR LF. */
        if (length + 1 >= held && !source->is_drained) {
            if (!fill(source, error))
                return NULL;
            continue;
        }
        if (!held)
            return NULL;
        size_t ending = line[length] == '\r' && line[length + 1] == '\n' ? 2 : 1;
        source->taken += MIN(length + ending, held);
        source->line_number++;
        line[length] = '\0';
        return source->line = line;
    }
}

void source_put_back(Source *source)
{
    source->repeats = true;
}

size_t source_line_number(const Source *source)
{
    return source->line_number;
}

const char *source_block(Source *source, size_t *length, GError **error)
{
    if (source->taken == source->buffer->len && (source->is_drained || !fill(source, error)))
        return NULL;
    const char *block = source_ahead(source);
    *length = source->buffer->len - source->taken;
    source->taken = source->buffer->len;
    return *length ? block : NULL;
}

bool source_blame(const Source *source, size_t line, GError **error)
{
    return text_blame(error, source->name, MAX(line, 1) - 1);
}
