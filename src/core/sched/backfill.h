#pragma once

/* EASY backfilling (Lifka, 1995). The first task that does not fit gets a reservation: the earliest
 * start that the expected ends of the running ones allow. A later task may pass it if it ends
 * first, or fits in what is spare then. */

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* A running task, which gives back what it holds at its expected end. */
typedef struct {
    double end;
    int64_t id;
    const void *task;
} Release;

/* An array of Release, the latest first, since most changes come at the other end. */
GArray *releases_new(void);
void releases_add(GArray *releases, Release release);
void releases_remove(GArray *releases, int64_t id, double end);
/* Takes the earliest. False if there is none. */
bool releases_pop(GArray *releases, Release *release);

/* How much a task holds of one of the resources that a reservation is about. */
typedef double Holding(const void *task, size_t resource, const void *data);

typedef struct {
    Holding *holding;
    const void *data;
    size_t resources;
    double *spare; /* of each, with the first task added: below 0 for what it lacks */
    double start;
} Reservation;

typedef enum {
    PASS_REFUSED,
    PASS_ENDS_FIRST,
    PASS_FITS_BESIDE,
} Passage;

/* Moves the reservation on from now to the time at which nothing is lacking, or nothing runs. */
void reservation_make(Reservation *reservation, const GArray *releases, double now);
Passage reservation_pass(const Reservation *reservation, const void *task, double end);
