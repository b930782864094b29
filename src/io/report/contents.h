#pragma once

/* What a report holds, for the files that fill it and those that show it. */

#include "io/report/note.h"
#include "io/report/sheet.h"

struct Report {
    json_t *values;
    GString *finding;
    GPtrArray *facts; /* label, then text */
    GArray *sheets;
    json_t *charts;
    GPtrArray *notes[NOTE_KINDS]; /* as facts */
    size_t warning_bytes;         /* at the end of the finding */
};
