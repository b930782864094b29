#pragma once

#include <sched.h>
#include <stdbool.h>

/* Sets of CPUs, in the kernel's list form: "0-3,8". */
char *cpus_format(const cpu_set_t *cpus);
/* False unless text names at least one CPU. */
bool cpus_parse(const char *text, cpu_set_t *cpus);
bool cpus_overlap(const cpu_set_t *a, const cpu_set_t *b);
