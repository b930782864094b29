#include "io/formats/source.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>
#include <zlib.h>

#include "base/units.h"
#include "io/formats/text.h"

/* The size of one read, which is the default capacity of a Linux pipe. */
#define BLOCK_BYTES (64U << 10)
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define GZIP_MAGIC "\x1f\x8b"
/* Adding 16 tells zlib to expect a gzip header. */
#define GZIP_WINDOW_BITS (MAX_WBITS + 16)
#define GZIP_DAMAGE "its gzip data is cut short or damaged"

struct Source {
    char *name;
    int fd;
    bool is_literal;
    bool has_nul_for_newline;
    SourceLayout layout;
    bool is_begun;       /* enough has come to tell gzip and a byte order mark */
    bool is_drained;     /* nothing more will come into the buffer */
    const char *failure; /* why, unless the input simply ended */

    z_stream gzip; /* not gzread, which waits for a whole block */
    GString *packed;
    bool owes_text; /* inflate may have more to give without new input */

    GString *buffer;
    size_t taken;   /* bytes at its start that were handed over */
    size_t scanned; /* bytes after those that hold no ending */
    bool follows_cr;
    char *line;
    size_t line_number;
    bool repeats;
};

static void stop(Source *source, const char *failure)
{
    source->is_drained = true;
    source->failure = failure;
}

static bool has_input(const Source *source, int milliseconds)
{
    return poll(&(struct pollfd){.fd = source->fd, .events = POLLIN}, 1, milliseconds) > 0;
}

/* Appends what one read gives. */
static void read_some(Source *source, GString *bytes)
{
    size_t kept = bytes->len;
    char *room = g_string_set_size(bytes, kept + BLOCK_BYTES)->str + kept;
    ssize_t length;
    while ((length = read(source->fd, room, BLOCK_BYTES)) < 0 &&
           (errno == EINTR || errno == EAGAIN))
        has_input(source, -1);
    if (length <= 0)
        stop(source, length ? g_strerror(errno) : source->gzip.total_in ? GZIP_DAMAGE : NULL);
    g_string_set_size(bytes, kept + (size_t)MAX(length, 0));
}

static void inflate_some(Source *source)
{
    z_stream *gzip = &source->gzip;
    if (!gzip->avail_in && !source->owes_text) {
        read_some(source, g_string_truncate(source->packed, 0));
        gzip->next_in = (Bytef *)source->packed->str;
        gzip->avail_in = (uInt)source->packed->len;
    }
    /* Zeros may pad the end of a member. */
    for (; !gzip->total_in && gzip->avail_in && !*gzip->next_in; gzip->avail_in--)
        gzip->next_in++;
    size_t kept = source->buffer->len;
    gzip->next_out = (Bytef *)g_string_set_size(source->buffer, kept + BLOCK_BYTES)->str + kept;
    gzip->avail_out = BLOCK_BYTES;
    int code = inflate(gzip, Z_SYNC_FLUSH);
    g_string_set_size(source->buffer, kept + BLOCK_BYTES - gzip->avail_out);
    source->owes_text = !gzip->avail_out;
    if (code == Z_STREAM_END)
        inflateReset(gzip);
    else if (code != Z_OK && code != Z_BUF_ERROR)
        stop(source, GZIP_DAMAGE);
}

static bool may_grow_into(const GString *bytes, const char *prefix)
{
    return bytes->len < strlen(prefix) && !memcmp(bytes->str, prefix, bytes->len);
}

static void begin(Source *source)
{
    GString *first = source->buffer;
    if (!source->packed && g_str_has_prefix(first->str, GZIP_MAGIC)) {
        source->layout.is_gzip = true;
        source->packed = first;
        source->buffer = g_string_new("");
        source->gzip = (z_stream){.next_in = (Bytef *)first->str, .avail_in = (uInt)first->len};
        if (inflateInit2(&source->gzip, GZIP_WINDOW_BITS) == Z_OK)
            inflate_some(source);
        else
            stop(source, g_strerror(ENOMEM));
    }
    if (g_str_has_prefix(source->buffer->str, BYTE_ORDER_MARK))
        source->taken = strlen(source->layout.mark = BYTE_ORDER_MARK);
    source->scanned = 0;
    source->is_begun = source->is_drained || !(may_grow_into(source->buffer, GZIP_MAGIC) ||
                                               may_grow_into(source->buffer, BYTE_ORDER_MARK));
}

/* Waits at most once for input. */
static void fill(Source *source)
{
    if (source->taken)
        g_string_erase(source->buffer, 0, (gssize)source->taken);
    source->taken = 0;
    if (source->packed)
        inflate_some(source);
    else
        read_some(source, source->buffer);
    if (!source->is_begun)
        begin(source);
}

static bool can_fill_now(const Source *source)
{
    return !source->is_drained &&
           (source->gzip.avail_in || source->owes_text || has_input(source, 0));
}

static void *refuse_reading(const Source *source, GError **error)
{
    if (source->failure)
        error_set(error, ERROR_USAGE, "cannot read %s: %s", source->name, source->failure);
    return NULL;
}

static Source *open_source(const char *path, bool is_literal, GError **error)
{
    g_autoptr(Source) source = g_new(Source, 1);
    *source = (Source){.name = g_strdup(text_name(path)),
                       .is_literal = is_literal,
                       .is_begun = is_literal,
                       .layout = {.mark = "", .ending = "\n"},
                       .buffer = g_string_new("")};
    source->fd = g_str_equal(path, "-") ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1)
                                        : open(path, O_RDONLY | O_CLOEXEC);
    if (source->fd < 0)
        stop(source, g_strerror(errno));
    if (can_fill_now(source))
        fill(source);
    return source->failure ? refuse_reading(source, error) : g_steal_pointer(&source);
}

Source *source_open(const char *path, GError **error)
{
    return open_source(path, false, error);
}

Source *source_open_records(const char *path, GError **error)
{
    return open_source(path, true, error);
}

Source *source_of_text(const char *name, const char *text, size_t length)
{
    Source source = {.name = g_strdup(name),
                     .fd = -1,
                     .is_begun = true,
                     .is_drained = true,
                     .layout = {.mark = "", .ending = "\n"},
                     .buffer = g_string_new_len(text, (gssize)length)};
    return g_memdup2(&source, sizeof source);
}

void source_destroy(Source *source)
{
    if (!source)
        return;
    if (source->fd >= 0)
        close(source->fd);
    if (source->packed) {
        inflateEnd(&source->gzip);
        g_string_free(source->packed, true);
    }
    g_string_free(source->buffer, true);
    g_free(source->name);
    g_free(source);
}

const char *source_name(const Source *source)
{
    return source->name;
}

int source_descriptor(const Source *source)
{
    return source->fd;
}

SourceLayout source_layout(const Source *source)
{
    return source->layout;
}

static size_t held(const Source *source)
{
    return source->buffer->len - source->taken;
}

const char *source_ahead(Source *source)
{
    while (held(source) < BLOCK_BYTES && !source->is_drained)
        fill(source);
    return source->buffer->str + source->taken;
}

void source_use_nul_for_newline(Source *source)
{
    source->has_nul_for_newline = true;
}

/* Looks for the end of the next line. False if only more input can show it. */
static bool scan(Source *source)
{
    if (source->follows_cr && held(source)) {
        source->taken += source->buffer->str[source->taken] == '\n';
        source->follows_cr = false;
    }
    const char *rest = source->buffer->str + source->taken + source->scanned;
    size_t left = held(source) - source->scanned;
    const char *end = source->has_nul_for_newline
                          ? memchr(rest, '\n', left)
                          : rest + strcspn(rest, source->is_literal ? "" : "\r\n");
    source->scanned += end ? (size_t)(end - rest) : left;
    return source->scanned < held(source) || source->scanned > SOURCE_LINE_BYTES ||
           source->is_drained;
}

bool source_is_ready(Source *source)
{
    while (!source->repeats && !scan(source)) {
        if (!can_fill_now(source))
            return false;
        fill(source);
    }
    return true;
}

static char *refuse_line(const Source *source, GError **error)
{
    if (source->scanned > SOURCE_LINE_BYTES)
        error_set(error, ERROR_USAGE, "is over the limit of %s for a line",
                  units_size(SOURCE_LINE_BYTES).text);
    else
        error_set(error, ERROR_USAGE,
                  "has a NUL byte, as UTF-16 and binary files do; give UTF-8 text, plain or gzip");
    source_blame(source, source->line_number + 1, error);
    return NULL;
}

/* Takes the line that scan found, with its ending. */
static char *take_line(Source *source)
{
    size_t length = source->scanned;
    /* The next byte tells CR from CR LF. If it has not come, scan drops that LF later. */
    if (length + 1 == held(source) && source->buffer->str[source->taken + length] == '\r' &&
        can_fill_now(source))
        fill(source);
    char *line = source->buffer->str + source->taken, *end = line + length;
    if (*end)
        source->layout.ending = *end == '\n' ? "\n" : end[1] == '\n' ? "\r\n" : "\r";
    source->follows_cr = *end == '\r';
    source->taken += MIN(length + 1, held(source));
    source->scanned = 0;
    source->line_number++;
    for (char *at = line; source->has_nul_for_newline && at < end; at++)
        if (!*at)
            *at = '\n';
    *end = '\0';
    /* Files that were joined with cat have a mark each. */
    bool is_marked = !source->is_literal && g_str_has_prefix(line, BYTE_ORDER_MARK);
    return line + (is_marked ? strlen(BYTE_ORDER_MARK) : 0);
}

char *source_line(Source *source, GError **error)
{
    if (source->repeats) {
        source->repeats = false;
        return source->line;
    }
    while (!scan(source))
        fill(source);
    bool is_ended = source->scanned < held(source);
    if (source->scanned > SOURCE_LINE_BYTES ||
        (is_ended && !source->is_literal && !source->buffer->str[source->taken + source->scanned]))
        return refuse_line(source, error);
    if (!is_ended && (source->failure || !held(source)))
        return refuse_reading(source, error);
    return source->line = take_line(source);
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
    while (!source->is_drained && !(source->is_begun && held(source)))
        fill(source);
    const char *block = source->buffer->str + source->taken;
    *length = held(source);
    source->taken = source->buffer->len;
    source->scanned = 0;
    return *length ? block : refuse_reading(source, error);
}

bool source_blame(const Source *source, size_t line, GError **error)
{
    return text_blame(error, source->name, MAX(line, 1) - 1);
}
