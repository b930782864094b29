#pragma once

/* Prints a part of a job's output file, with a tag before each line if there is one. */

#include <sys/types.h>

#include "apps/cli/client.h"

typedef struct {
    int from, to;
    off_t start, end; /* start is that of a line */
    const char *tag;  /* NULL for none */
} Relay;

/* Adds what it writes to written, and serves the client's signals meanwhile. False, with errno set,
 * if a read or write failed, or with EINTR if the client is to exit. */
bool relay_print(Relay relay, Client *client, int64_t *written);
/* The end of the last whole line between these offsets, or start. */
off_t relay_find_line_end(int fd, off_t start, off_t end);
