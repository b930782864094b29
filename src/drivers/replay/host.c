#include "drivers/replay/host.h"

#include <math.h>

#include "base/order.h"

#define ROUNDING 1e-9

Guest *guest_new(const Trace *trace, const TraceTask *task)
{
    Guest *guest = g_new(Guest, 1);
    *guest = (Guest){{task->id, task->name, .request = trace->request[task->first]}, task, 0};
    return guest;
}

void guest_destroy(void *guest)
{
    if (guest)
        g_free(((Guest *)guest)->resident.own);
    g_free(guest);
}

SimulatedHost host_new(const Trace *trace, const SeriesSet *series, double cores)
{
    return (SimulatedHost){trace, series, cores, 1, g_ptr_array_new_with_free_func(guest_destroy)};
}

void host_clear(SimulatedHost *host)
{
    g_clear_pointer(&host->guests, g_ptr_array_unref);
}

Residents host_residents(const SimulatedHost *host)
{
    return (Residents){(Resident *const *)host->guests->pdata, host->guests->len};
}

static size_t row_of(const Guest *guest)
{
    return guest->task->first + (size_t)guest->progress;
}

static int compare_appetites(const void *a, const void *b)
{
    const Resident *first = *(Resident *const *)a, *second = *(Resident *const *)b;
    double one = first->served / first->request, other = second->served / second->request;
    return compare_numbers(one, other);
}

/* Cuts what each is served, which starts as its demand. */
static void share_cores(const SimulatedHost *host)
{
    g_autoptr(GPtrArray) order = g_ptr_array_new();
    g_ptr_array_extend(order, host->guests, NULL, NULL);
    double left = host->cores, weights = 0;
    for (guint i = 0; i < order->len; i++)
        weights += ((const Resident *)order->pdata[i])->request;
    g_ptr_array_sort(order, compare_appetites);
    for (guint i = 0; i < order->len; i++) {
        Resident *resident = order->pdata[i];
        resident->served =
            fmin(resident->served, left * resident->request / fmax(weights, ROUNDING));
        left -= resident->served;
        weights -= resident->request;
    }
}

bool host_is_overloaded(const SimulatedHost *host, double demand)
{
    return demand > host->cores + ROUNDING;
}

double host_run_step(SimulatedHost *host)
{
    double demand = 0;
    for (guint i = 0; i < host->guests->len; i++) {
        Guest *guest = host->guests->pdata[i];
        demand += guest->resident.served = host->trace->cpu[row_of(guest)];
    }
    if (host_is_overloaded(host, demand))
        share_cores(host);
    for (guint i = 0; i < host->guests->len; i++) {
        Guest *guest = host->guests->pdata[i];
        double wanted = host->trace->cpu[row_of(guest)];
        playback_values(host->series, row_of(guest), guest->resident.series);
        guest->progress +=
            host->speed * (wanted > 0 ? fmax(0, guest->resident.served) / wanted : 1);
        guest->resident.has_ended = guest->progress >= (double)guest->task->rows - ROUNDING;
    }
    return demand;
}

void host_drop_ended(SimulatedHost *host)
{
    GPtrArray *guests = host->guests;
    guint kept = 0;
    for (guint i = 0; i < guests->len; i++) {
        Guest *guest = guests->pdata[i];
        if (guest->resident.has_ended)
            continue;
        guests->pdata[i] = guests->pdata[kept];
        guests->pdata[kept++] = guest;
    }
    g_ptr_array_set_size(guests, (int)kept);
}
