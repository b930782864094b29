#pragma once

/* Cuts standard input into blocks of whole lines, for --pipe. No byte is changed. Each block is a
 * temporary file until it is released, and reading stops while many are held, so an input of any
 * size needs little room. */

#include "base/error.h"

/* The largest block, which is put together in memory. A judgement. */
#define BLOCKS_MAX_BYTES ((size_t)1 << 30)

typedef struct Blocks Blocks;

typedef struct {
    size_t bytes;        /* the most of a block, unless one line is longer */
    size_t lines;        /* of a block, instead; or 0 */
    size_t header_lines; /* go before every block */
    size_t cores;        /* that the jobs may use */
    char ending;         /* of a line */
} BlockFormat;

Blocks *blocks_new(BlockFormat format);
void blocks_destroy(Blocks *blocks);

/* The path of the next block. Unless it waits, NULL with no error may mean that none has come. */
char *blocks_next(Blocks *blocks, bool waits, GError **error);
/* Removes the block with that number, from 1. */
void blocks_release(Blocks *blocks, size_t number);
bool blocks_have_ended(const Blocks *blocks);
/* What to poll for the next block; -1 if only a release can bring one. */
int blocks_descriptor(const Blocks *blocks);
