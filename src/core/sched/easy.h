#pragma once

/* EASY backfilling (Lifka, 1995) on a pool of like processors. The oldest waiting job holds a
 * reservation, and a later job may start if it is not expected to delay that. */

#include <stdbool.h>
#include <stddef.h>

typedef struct Easy Easy;

typedef struct {
    size_t id; /* rises with arrival */
    double cpus;
    double estimate; /* of its whole run */
} EasyJob;

/* Later jobs are tried shortest first, or else in order of arrival. */
Easy *easy_new(double processors, bool shortest_first);
void easy_destroy(Easy *easy);

void easy_submit(Easy *easy, EasyJob job);
/* Sets job to one that starts now. False when there is none. */
bool easy_next(Easy *easy, double now, EasyJob *job);
/* A running job is named with the end that was last expected of it. */
void easy_end(Easy *easy, size_t id, double expected_end);
void easy_revise(Easy *easy, size_t id, double expected_end, double new_end);
