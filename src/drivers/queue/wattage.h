#pragma once

/* What jobs' CPU time costs in energy, on a machine that `brim attest` has measured. */

#include "io/host/home.h"
#include "io/host/machine.h"

typedef struct Wattage Wattage;

/* Zeroed memory has used none. */
typedef struct {
    double joules;
    double cpu_time; /* that has been paid for */
    double measured; /* of that, at a price from the sensor */
} EnergyBill;

/* NULL unless the machine is attested. */
Wattage *wattage_open(const Home *home, const Machine *machine);
void wattage_destroy(Wattage *wattage);

/* Ends an interval, and sets the price for it. */
void wattage_read(Wattage *wattage);
/* Brings the bill up to the job's CPU time. cores is its demand, for a job that has ended before
 * any reading. */
void wattage_charge(const Wattage *wattage, EnergyBill *bill, double cpu_time, double cores);
/* "measured" or "modelled" */
const char *energy_bill_basis(const EnergyBill *bill);
