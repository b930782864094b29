#include "core/sched/backfill.h"

#include <math.h>

struct Reservation {
    Room room;
    const Load *head;
    double start;
    Loads staying; /* what still runs then, with space for one more */
};

/* A job that passed the head must not push its start back by running late, or a stream of such
 * jobs would starve it. */
static double end_of(const Load *load, const Load *head)
{
    return load->passed == head->job ? 0 : load->seconds;
}

static int latest_first(const void *a, const void *b, void *head)
{
    double left = end_of(*(const Load *const *)a, head);
    double right = end_of(*(const Load *const *)b, head);
    return (left < right) - (left > right);
}

Reservation *reservation_new(const Room *room, Loads running, const Load *head)
{
    const Load **sorted = g_new(const Load *, running.count + 1);
    for (size_t i = 0; i < running.count; i++)
        sorted[i] = running.at[i];
    g_qsort_with_data(sorted, (int)running.count, sizeof *sorted, latest_first, (void *)head);

    size_t fits = 0, too_many = running.count;
    while (too_many - fits > 1) {
        size_t middle = (fits + too_many) / 2;
        if (admission_check(room, (Loads){sorted, middle}, head).hold)
            too_many = middle;
        else
            fits = middle;
    }
    Reservation *reservation = g_new(Reservation, 1);
    double start = fits < running.count ? end_of(sorted[fits], head) : 0;
    *reservation = (Reservation){*room, head, start, {sorted, fits}};
    return reservation;
}

void reservation_destroy(Reservation *reservation)
{
    if (reservation)
        g_free(reservation->staying.at);
    g_free(reservation);
}

int64_t reservation_head(const Reservation *reservation)
{
    return reservation->head->job;
}

double reservation_start(const Reservation *reservation)
{
    return reservation->start;
}

Pass reservation_pass(Reservation *reservation, const Load *candidate)
{
    Loads then = reservation->staying;
    if (isfinite(candidate->seconds) && candidate->seconds <= reservation->start)
        return PASS_ENDS_FIRST;
    then.at[then.count++] = candidate;
    bool held = admission_check(&reservation->room, then, reservation->head).hold;
    return held ? PASS_REFUSED : PASS_FITS_BESIDE;
}
