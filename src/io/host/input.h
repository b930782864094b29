#pragma once

/* The standard input of submitted jobs. Each is a file in the home, named after the token of its
 * batch, so that it is safe on disk before the daemon hears of the job. */

#include "io/host/home.h"

/* A judgement: the input is copied into the home, so a larger one should be a file that the job
 * reads. */
#define INPUT_MAX_BYTES ((int64_t)1 << 30)

/* Copies fd to its end, and syncs the copy. On failure it leaves nothing. */
bool input_store(const Home *home, const char *token, int fd, GError **error);
/* Opens the input for reading. With NULL for the token it opens /dev/null. */
int input_open(const Home *home, const char *token);
void input_remove(const Home *home, const char *token);
/* The tokens of the files that have not been written to since that Unix time. */
char **input_tokens_before(const Home *home, double time);
