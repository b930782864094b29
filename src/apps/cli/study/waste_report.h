#pragma once

/* What `brim waste` found, in words, tables, charts and CSV. */

#include "drivers/learn/waste.h"
#include "io/report/report.h"

extern const char *const waste_grouping_names[WASTE_GROUPINGS];

/* People see only the first shown groups. JSON has all of them. */
void waste_report_fill(Report *report, const JobLog *log, const Waste *waste,
                       const WasteQuery *query, size_t shown, bool is_for_json);
void waste_report_write_csv(FILE *file, const Waste *waste, WasteGrouping by);
