#include "core/sched/backfill.h"

#include <math.h>

GArray *releases_new(void)
{
    return g_array_new(false, false, sizeof(Release));
}

static guint place_of(const GArray *releases, int64_t id, double end)
{
    guint low = 0, high = releases->len;
    while (low < high) {
        guint middle = (low + high) / 2;
        const Release *other = &g_array_index(releases, Release, middle);
        if (other->end > end || (other->end == end && other->id > id))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void releases_add(GArray *releases, Release release)
{
    g_array_insert_val(releases, place_of(releases, release.id, release.end), release);
}

void releases_remove(GArray *releases, int64_t id, double end)
{
    g_array_remove_index(releases, place_of(releases, id, end));
}

bool releases_pop(GArray *releases, Release *release)
{
    if (!releases->len)
        return false;
    *release = g_array_index(releases, Release, releases->len - 1);
    g_array_set_size(releases, releases->len - 1);
    return true;
}

void reservation_make(Reservation *reservation, const GArray *releases, double now)
{
    reservation->start = now;
    for (guint i = releases->len; i-- > 0;) {
        const Release *release = &g_array_index(releases, Release, i);
        bool lacks = false, helps = false;
        for (size_t resource = 0; resource < reservation->resources; resource++)
            lacks |= reservation->spare[resource] < 0;
        if (!lacks && release->end > reservation->start)
            break;
        for (size_t resource = 0; resource < reservation->resources; resource++) {
            double held = reservation->holding(release->task, resource, reservation->data);
            helps |= reservation->spare[resource] < 0 && held > 0;
            reservation->spare[resource] += held;
        }
        reservation->start = helps ? fmax(release->end, now) : reservation->start;
    }
}

Passage reservation_pass(const Reservation *reservation, const void *task, double end)
{
    if (isfinite(end) && end <= reservation->start)
        return PASS_ENDS_FIRST;
    for (size_t resource = 0; resource < reservation->resources; resource++) {
        double held = reservation->holding(task, resource, reservation->data);
        if (held > 0 && held > reservation->spare[resource])
            return PASS_REFUSED;
    }
    return PASS_FITS_BESIDE;
}
