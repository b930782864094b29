#pragma once

#include <glib.h>

#include "core/sched/admission.h"

/* EASY backfilling (Lifka, 1995). The first job that does not fit gets the earliest start that
 * the running jobs' expected ends allow, and later jobs pass it only if they leave that alone. */
typedef struct Reservation Reservation;

typedef enum {
    PASS_REFUSED,
    PASS_ENDS_FIRST,
    PASS_FITS_BESIDE,
} Pass;

/* The loads must outlive the reservation. */
Reservation *reservation_new(const Room *room, Loads running, const Load *head);
void reservation_destroy(Reservation *reservation);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Reservation, reservation_destroy)

int64_t reservation_head(const Reservation *reservation);
/* Seconds until the head is expected to start. */
double reservation_start(const Reservation *reservation);
Pass reservation_pass(Reservation *reservation, const Load *candidate);
