#pragma once

/* A priority queue of events, earliest first and then by id. It is a binary heap. */

#include <glib.h>
#include <stdbool.h>

typedef struct {
    double time;
    size_t id;
} Due;

/* A zeroed struct is an empty agenda. */
typedef struct {
    Due *heap;
    size_t count;
    size_t room;
} Agenda;

void agenda_add(Agenda *agenda, double time, size_t id);
/* INFINITY if it is empty. */
double agenda_next_time(const Agenda *agenda);
/* Takes the earliest, if that is due by time. */
bool agenda_take(Agenda *agenda, double time, Due *due);
void agenda_clear(Agenda *agenda);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Agenda, agenda_clear)
