#pragma once

/* The opening words of `brim waste`: what advice would have saved, at what cost, and what was left
 * unused. */

#include "drivers/learn/waste.h"
#include "io/report/report.h"

void waste_finding_tell(Report *report, const JobLog *log, const WasteTotals *totals, double risk);
