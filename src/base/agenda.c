#include "base/agenda.h"

#include <math.h>

static bool is_before(Due a, Due b)
{
    return a.time < b.time || (a.time == b.time && a.id < b.id);
}

void agenda_add(Agenda *agenda, double time, size_t id)
{
    if (agenda->count == agenda->room)
        agenda->heap = g_renew(Due, agenda->heap, agenda->room = 2 * agenda->room + 64);
    Due due = {time, id};
    size_t place = agenda->count++;
    for (; place && is_before(due, agenda->heap[(place - 1) / 2]); place = (place - 1) / 2)
        agenda->heap[place] = agenda->heap[(place - 1) / 2];
    agenda->heap[place] = due;
}

double agenda_next_time(const Agenda *agenda)
{
    return agenda->count ? agenda->heap[0].time : INFINITY;
}

bool agenda_take(Agenda *agenda, double time, Due *due)
{
    if (!agenda->count || agenda->heap[0].time > time)
        return false;
    Due *heap = agenda->heap, last = heap[--agenda->count];
    *due = heap[0];
    size_t place = 0;
    for (size_t child; (child = 2 * place + 1) < agenda->count; place = child) {
        child += child + 1 < agenda->count && is_before(heap[child + 1], heap[child]);
        if (!is_before(heap[child], last))
            break;
        heap[place] = heap[child];
    }
    heap[place] = last;
    return true;
}

void agenda_clear(Agenda *agenda)
{
    g_free(agenda->heap);
    *agenda = (Agenda){0};
}
