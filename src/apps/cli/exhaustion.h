#pragma once

/* How a command ends when it gets no more memory, or no thread: with one line on stderr, exit
 * status 1, and no half-written output file. */

/* Call it first. Failed allocations are caught from the start even so. */
void exhaustion_catch(void);
