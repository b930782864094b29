#pragma once

/* What stands in a stored command for the places that are known only when its job starts. The
 * command's text thus stays the same from run to run, as --resume and the history need. */

#define MARK_PREFIX "@BRIM_"
#define MARK_SLOT MARK_PREFIX "SLOT@"
#define MARK_CPUS MARK_PREFIX "CPUS@"
