#include "io/formats/blocks.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

#include "base/units.h"
#include "io/formats/spool.h"

/* The size of one read, which is the default capacity of a Linux pipe. */
#define READ_BYTES ((size_t)64 << 10)
/* Each core may have one block in work and one that waits. More are held up to these judgements,
 * for jobs that mostly wait. */
#define BLOCKS_FOR_A_CORE 2
#define MOST_HELD_BLOCKS 256
#define MOST_HELD_BYTES ((size_t)256 << 20)

typedef struct {
    size_t number;
    size_t bytes;
    int fd;
} Block;

struct Blocks {
    BlockFormat format;
    GString *header; /* NULL until it has come */
    GString *input;
    size_t scanned; /* bytes of the input in which the end of the block is not */
    size_t lines;   /* among those */
    GArray *held;
    size_t held_bytes;
    size_t count;
    bool is_drained;
};

static void block_clear(void *block)
{
    close(((Block *)block)->fd);
}

Blocks *blocks_new(BlockFormat format)
{
    Blocks *blocks = g_new(Blocks, 1);
    *blocks = (Blocks){format, format.header_lines ? NULL : g_string_new(""), g_string_new(""),
                       .held = g_array_new(false, false, sizeof(Block))};
    g_array_set_clear_func(blocks->held, block_clear);
    return blocks;
}

void blocks_destroy(Blocks *blocks)
{
    if (!blocks)
        return;
    if (blocks->header)
        g_string_free(blocks->header, true);
    g_string_free(blocks->input, true);
    g_array_unref(blocks->held);
    g_free(blocks);
}

static bool has_room(const Blocks *blocks)
{
    /* Each block takes a descriptor, and the run needs some of its own. */
    if (blocks->held->len >= sysconf(_SC_OPEN_MAX) / 2)
        return false;
    return blocks->held->len < BLOCKS_FOR_A_CORE * blocks->format.cores ||
           (blocks->held->len < MOST_HELD_BLOCKS && blocks->held_bytes < MOST_HELD_BYTES);
}

/* The length of the next block, or of the header; 0 if only more input can show it. */
static size_t find_end(Blocks *blocks)
{
    const BlockFormat *format = &blocks->format;
    const char *input = blocks->input->str;
    size_t length = blocks->input->len;
    size_t lines = blocks->header ? format->lines : format->header_lines;
    if (!lines && length <= format->bytes)
        return blocks->is_drained ? length : 0;
    const char *end =
        lines || blocks->scanned ? NULL : memrchr(input, format->ending, format->bytes);
    if (end)
        return (size_t)(end + 1 - input);
    while ((end = memchr(input + blocks->scanned, format->ending, length - blocks->scanned))) {
        blocks->scanned = (size_t)(end + 1 - input);
        if (++blocks->lines >= lines)
            return blocks->scanned;
    }
    blocks->scanned = length;
    return blocks->is_drained ? length : 0;
}

static void drop_input(Blocks *blocks, size_t length)
{
    g_string_erase(blocks->input, 0, (gssize)length);
    blocks->scanned = blocks->lines = 0;
}

static char *store(Blocks *blocks, size_t length, GError **error)
{
    Block block = {++blocks->count, length, spool_new(error)};
    if (block.fd < 0)
        return NULL;
    g_array_append_val(blocks->held, block);
    blocks->held_bytes += length;
    if (!spool_write(block.fd, blocks->header->str, blocks->header->len, error) ||
        !spool_write(block.fd, blocks->input->str, length, error))
        return NULL;
    drop_input(blocks, length);
    return spool_path(block.fd);
}

static bool read_some(Blocks *blocks, GError **error)
{
    size_t kept = blocks->input->len;
    if (kept > BLOCKS_MAX_BYTES)
        return error_set(error, ERROR_USAGE,
                         "standard input: a block would have more than %s; --pipe cuts only at "
                         "the ends of lines",
                         units_size((double)BLOCKS_MAX_BYTES).text);
    char *room = g_string_set_size(blocks->input, kept + READ_BYTES)->str + kept;
    ssize_t length = read(STDIN_FILENO, room, READ_BYTES);
    int cause = length < 0 ? errno : 0;
    g_string_set_size(blocks->input, kept + (size_t)MAX(length, 0));
    blocks->is_drained = !length;
    return !cause || cause == EINTR || cause == EAGAIN ||
           error_set(error, ERROR_USAGE, "cannot read standard input: %s", g_strerror(cause));
}

char *blocks_next(Blocks *blocks, bool waits, GError **error)
{
    while (has_room(blocks)) {
        size_t length = find_end(blocks);
        if (length && blocks->header)
            return store(blocks, length, error);
        if (length) {
            blocks->header = g_string_new_len(blocks->input->str, (gssize)length);
            drop_input(blocks, length);
        } else if (blocks->is_drained ||
                   poll(&(struct pollfd){STDIN_FILENO, POLLIN, 0}, 1, waits ? -1 : 0) <= 0 ||
                   !read_some(blocks, error)) {
            break;
        }
    }
    return NULL;
}

void blocks_release(Blocks *blocks, size_t number)
{
    for (guint i = blocks->held->len; i-- > 0;) {
        if (g_array_index(blocks->held, Block, i).number != number)
            continue;
        blocks->held_bytes -= g_array_index(blocks->held, Block, i).bytes;
        g_array_remove_index_fast(blocks->held, i);
    }
}

bool blocks_have_ended(const Blocks *blocks)
{
    return blocks->is_drained && !blocks->input->len;
}

int blocks_descriptor(const Blocks *blocks)
{
    return blocks->is_drained || !has_room(blocks) ? -1 : STDIN_FILENO;
}
