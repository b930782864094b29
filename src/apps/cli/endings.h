#pragma once

/* The signals that ask a server to end, for one that must first take back its changes. */

#include <stdbool.h>

/* Holds them back, in this thread and those that it starts. */
void endings_hold(void);
/* False if one of them came, before or during the wait. It then stays false. */
bool endings_rest(double seconds);
