#include "apps/cli/run/relay.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

#include "apps/cli/run/signals.h"
#include "io/report/terminal.h"

/* The size of one read or write, which is the default capacity of a Linux pipe. */
#define BLOCK_BYTES 65536

static bool put(int to, const char *bytes, size_t length, Client *client, int64_t *written)
{
    while (length) {
        if (!run_signals_serve(client)) {
            errno = EINTR;
            return false;
        }
        ssize_t count = write(to, bytes, length);
        if (count < 0 && errno == EAGAIN)
            poll(&(struct pollfd){to, POLLOUT, 0}, 1, -1);
        else if (count < 0 && errno != EINTR)
            return false;
        count = MAX(count, 0);
        bytes += count;
        length -= (size_t)count;
        *written += count;
    }
    return true;
}

static bool put_tagged(Relay relay, const char *bytes, size_t length, bool starts_line,
                       Client *client, int64_t *written)
{
    g_autoptr(GString) text = g_string_new("");
    for (const char *end = bytes + length; bytes < end; starts_line = true) {
        const char *newline = memchr(bytes, '\n', (size_t)(end - bytes));
        const char *next = newline ? newline + 1 : end;
        if (starts_line)
            g_string_append_c(g_string_append(text, relay.tag), '\t');
        g_string_append_len(text, bytes, next - bytes);
        bytes = next;
        if (text->len < BLOCK_BYTES && bytes < end)
            continue;
        if (!put(relay.to, text->str, text->len, client, written))
            return false;
        g_string_truncate(text, 0);
    }
    return true;
}

bool relay_print(Relay relay, Client *client, int64_t *written)
{
    char block[BLOCK_BYTES];
    g_autofree char *safe = relay.tag && isatty(relay.to) ? terminal_safe(relay.tag, 0) : NULL;
    relay.tag = safe ? safe : relay.tag;
    if (pread(relay.from, block, 1, relay.end - 1) == 1)
        terminal_make_way(relay.to, *block == '\n');
    for (bool starts_line = true; relay.start < relay.end;) {
        ssize_t length = pread(relay.from, block, (size_t)MIN(relay.end - relay.start, BLOCK_BYTES),
                               relay.start);
        if (length <= 0)
            return !length;
        if (relay.tag ? !put_tagged(relay, block, (size_t)length, starts_line, client, written)
                      : !put(relay.to, block, (size_t)length, client, written))
            return false;
        relay.start += length;
        starts_line = block[length - 1] == '\n';
    }
    return true;
}

off_t relay_find_line_end(int fd, off_t start, off_t end)
{
    char block[BLOCK_BYTES];
    while (end > start) {
        size_t length = (size_t)MIN(end - start, BLOCK_BYTES);
        end -= (off_t)length;
        ssize_t count = pread(fd, block, length, end);
        const char *newline = count > 0 ? memrchr(block, '\n', (size_t)count) : NULL;
        if (newline)
            return end + (newline - block) + 1;
    }
    return start;
}
