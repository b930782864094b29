#pragma once

#include "io/host/home.h"

/* Says that standard input is not passed on, if it looks meant for the job. It reads none of it,
 * and says so only once for a pipe, so that a `while read` loop around `submit` works as it did. */
void submit_input_warn(const Home *home);
