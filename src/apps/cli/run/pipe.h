#pragma once

/* Output in a pipe is not delivered until it has been read. This keeps the files of such output,
 * and gives them back to their jobs if the reader leaves without it. */

#include "io/host/home.h"

typedef struct RunPipe RunPipe;

/* NULL if fd is no pipe. */
RunPipe *run_pipe_new(const Home *home, int fd);
/* Counts bytes that were written. If they are a job's whole output, that id has its file kept. */
void run_pipe_add(RunPipe *pipe, int64_t bytes, int64_t id);
/* Output that a live reader has yet to take counts as delivered, since waiting could deadlock. */
void run_pipe_close(RunPipe *pipe);
