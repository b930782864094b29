#pragma once

/* How `brim build` reaches the programs below it: the environment. */

/* The same for all steps of one build. */
#define BUILD_NAME "BRIM_BUILD"
/* The paths of brim-exec, of the library that make and ninja load, of the stand-in for $(MAKE) that
 * has sub-makes load it too, and of the make that the stand-in runs. */
#define BUILD_EXEC "BRIM_BUILD_EXEC"
#define BUILD_PRELOAD "BRIM_BUILD_PRELOAD"
#define BUILD_SUB_MAKE "BRIM_BUILD_SUB_MAKE"
#define BUILD_MAKE "BRIM_BUILD_MAKE"
/* Both are as "-j8", and are set unless the user gave a -j. The tool is started with the first, one
 * job a core. The library changes that into the second, so a tool that does not load it is safe. */
#define BUILD_PLAIN_JOBS "BRIM_BUILD_PLAIN_JOBS"
#define BUILD_WIDE_JOBS "BRIM_BUILD_WIDE_JOBS"
/* The wrapper for rustc that the user had. */
#define BUILD_RUSTC_WRAPPER "BRIM_BUILD_RUSTC_WRAPPER"
