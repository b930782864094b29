#include "drivers/queue/wattage.h"

#include <math.h>

#include "core/energy/power.h"
#include "io/formats/cluster.h"
#include "io/host/clock.h"
#include "io/host/sensor.h"

struct Wattage {
    const Machine *machine;
    GArray *nodes;
    Sensor *sensor; /* NULL for none */
    Counters counters;
    double read_at;
    double price; /* joules for a second of CPU time; NAN before the first reading */
    bool is_measured;
};

static const Node *node_of(const Wattage *wattage)
{
    return (const Node *)wattage->nodes->data;
}

Wattage *wattage_open(const Home *home, const Machine *machine)
{
    g_autofree char *path = home_short_path(home, HOME_NODE);
    g_autoptr(GError) error = NULL;
    g_autoptr(GArray) nodes = cluster_read(path, NULL, &error);
    if (!nodes || !power_is_known(&g_array_index(nodes, Node, 0).curve))
        return NULL;
    Wattage *wattage = g_new(Wattage, 1);
    *wattage = (Wattage){machine, g_steal_pointer(&nodes), .read_at = clock_steady(), .price = NAN};
    machine_read_counters(machine, &wattage->counters);
    wattage->sensor = sensor_open(sensor_root(), wattage->read_at, NULL);
    /* Another sensor covers other parts of the machine than the idle watts do. */
    if (wattage->sensor && !g_str_equal(sensor_source(wattage->sensor), node_of(wattage)->source))
        g_clear_pointer(&wattage->sensor, sensor_destroy);
    return wattage;
}

void wattage_destroy(Wattage *wattage)
{
    if (wattage) {
        g_array_unref(wattage->nodes);
        sensor_destroy(wattage->sensor);
    }
    g_free(wattage);
}

void wattage_read(Wattage *wattage)
{
    const Node *node = node_of(wattage);
    Counters now;
    machine_read_counters(wattage->machine, &now);
    double time = clock_steady(),
           load = machine_load(&wattage->counters, &now, time - wattage->read_at);
    double watts = wattage->sensor ? sensor_watts(wattage->sensor, time) : NAN;
    wattage->is_measured = !isnan(watts);
    wattage->price =
        power_price(node, isnan(watts) ? power_at(&node->curve, load) : watts, load * node->cores);
    wattage->counters = now;
    wattage->read_at = time;
}

void wattage_charge(const Wattage *wattage, EnergyBill *bill, double cpu_time, double cores)
{
    const Node *node = node_of(wattage);
    double seconds = fmax(0, cpu_time - bill->cpu_time), price = wattage->price;
    cores = fmin(fmax(cores, 1), node->cores);
    bill->joules +=
        seconds * (isnan(price)
                       ? power_price(node, power_at(&node->curve, cores / node->cores), cores)
                       : price);
    bill->cpu_time += seconds;
    bill->measured += wattage->is_measured ? seconds : 0;
}

const char *energy_bill_basis(const EnergyBill *bill)
{
    return bill->measured > 0.9 * bill->cpu_time ? "measured" : "modelled";
}
