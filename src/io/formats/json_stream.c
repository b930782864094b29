#include "io/formats/json_stream.h"

#include <yajl/yajl_parse.h>

/* A longer key is cut and a longer value is refused, so that memory stays bounded. */
#define LONGEST_KEY 200
#define LONGEST_VALUE (4 * SOURCE_LINE_BYTES)

typedef struct {
    const JsonListener *listener;
    GString *path;
    GString *text;
    size_t lengths[JSON_STREAM_DEEPEST]; /* of the path of each open object or array */
    size_t depth;
    size_t line;
    size_t quiet_bytes; /* since the last value */
} Stream;

static int take_number(void *data, const char *text, size_t length)
{
    Stream *stream = data;
    g_string_append_len(g_string_truncate(stream->text, 0), text, (gssize)length);
    stream->listener->value(stream->listener->reader, stream->path->str, stream->text->str);
    stream->quiet_bytes = 0;
    return true;
}

static int take_string(void *stream, const unsigned char *text, size_t length)
{
    return take_number(stream, (const char *)text, length);
}

static int take_boolean(void *stream, int value)
{
    return take_number(stream, value ? "1" : "0", 1);
}

static int open_object(void *data)
{
    Stream *stream = data;
    if (stream->depth == JSON_STREAM_DEEPEST)
        return false;
    stream->lengths[stream->depth++] = stream->path->len;
    return true;
}

static int open_array(void *data)
{
    return open_object(data) && g_string_append(((Stream *)data)->path, "[]");
}

static int take_key(void *data, const unsigned char *key, size_t length)
{
    Stream *stream = data;
    g_string_append_c(g_string_truncate(stream->path, stream->lengths[stream->depth - 1]), '.');
    g_string_append_len(stream->path, (const char *)key, (gssize)MIN(length, LONGEST_KEY));
    return true;
}

static int close_either(void *data)
{
    Stream *stream = data;
    g_string_truncate(stream->path, stream->lengths[--stream->depth]);
    stream->listener->close(stream->listener->reader, stream->path->str, stream->line);
    return true;
}

/* Line by line, so that the listener and errors know where they are. */
static yajl_status feed(yajl_handle parser, Stream *stream, const char *block, size_t length)
{
    yajl_status status = yajl_status_ok;
    stream->quiet_bytes += length;
    while (length && status == yajl_status_ok) {
        const char *newline = memchr(block, '\n', length);
        size_t part = newline ? (size_t)(newline - block) + 1 : length;
        status = yajl_parse(parser, (const unsigned char *)block, part);
        stream->line += newline && status == yajl_status_ok;
        block += part;
        length -= part;
    }
    return status;
}

static bool parse(yajl_handle parser, Stream *stream, Source *source, GError **error)
{
    yajl_status status = yajl_status_ok;
    size_t length;
    for (const char *block; status == yajl_status_ok && stream->quiet_bytes <= LONGEST_VALUE &&
                            (block = source_block(source, &length, error));)
        status = feed(parser, stream, block, length);
    if (*error)
        return false;
    if (stream->quiet_bytes > LONGEST_VALUE) {
        error_set(error, ERROR_USAGE, "has a value over the limit of %zu MiB", LONGEST_VALUE >> 20);
    } else if (status == yajl_status_client_canceled) {
        error_set(error, ERROR_USAGE, "is nested deeper than the limit of %d", JSON_STREAM_DEEPEST);
    } else if (status != yajl_status_ok || yajl_complete_parse(parser) != yajl_status_ok) {
        unsigned char *message = yajl_get_error(parser, false, NULL, 0);
        error_set(error, ERROR_USAGE, "is not valid JSON (%s)", g_strchomp((char *)message));
        yajl_free_error(parser, message);
    } else if (stream->depth) {
        error_set(error, ERROR_USAGE, "ends before its JSON does");
    }
    return !*error || source_blame(source, stream->line, error);
}

bool json_stream_read(Source *source, const JsonListener *listener, GError **error)
{
    static const yajl_callbacks callbacks = {.yajl_boolean = take_boolean,
                                             .yajl_number = take_number,
                                             .yajl_string = take_string,
                                             .yajl_start_map = open_object,
                                             .yajl_map_key = take_key,
                                             .yajl_end_map = close_either,
                                             .yajl_start_array = open_array,
                                             .yajl_end_array = close_either};
    g_autoptr(GString) path = g_string_new(""), text = g_string_new("");
    Stream stream = {.listener = listener, .path = path, .text = text, .line = 1};
    yajl_handle parser = yajl_alloc(&callbacks, NULL, &stream);
    yajl_config(parser, yajl_allow_multiple_values, true);
    yajl_config(parser, yajl_allow_comments, true);
    yajl_config(parser, yajl_dont_validate_strings, true);
    bool read = parse(parser, &stream, source, error);
    yajl_free(parser);
    return read;
}

bool json_stream_recognise(const char *text)
{
    return text[strspn(text, " \t\r\n")] == '{';
}
