#pragma once

/* How far a process has got through its input. */

#include "core/runtime/offset.h"
#include "io/host/census.h"

/* Returns its place in the largest file that it is reading, or else that of the process that fills
 * its standard input. before is its last sample. The caller fills in the times. */
OffsetSample reading_offset(int proc, const Census *census, const Process *process,
                            const OffsetSample *before);
