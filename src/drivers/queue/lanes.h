#pragma once

/* The front of the queue. Each run has a lane, and submitted jobs have one for each set of needs,
 * so that a thousand jobs that wait for a GPU do not hide one that needs none. */

#include "drivers/queue/state.h"

void lanes_open(Queue *queue);
/* Says that a job has become ready. False if it is too far back to matter yet. */
bool lanes_add(Queue *queue, const Job *job);
/* Reads the fronts again where that is needed. False if the store cannot be used. */
bool lanes_refresh(Queue *queue);
/* Sees to it that the queue looks again when a job has backed off for long enough. */
void lanes_await_retries(Queue *queue);
/* Whether the lane has jobs that are ready or that back off, and nothing has closed it. */
bool lanes_has(const Queue *queue, int64_t key);
/* The entries whose jobs may start, borrowed, lane by lane. */
GPtrArray *lanes_entries(const Queue *queue);
void lanes_remove(Queue *queue, const Entry *entry);
void lanes_clear(Queue *queue);
