#pragma once

/* Keeps all of this process's CPUs busy for a share of the time, with floating-point work. */

typedef struct Burner Burner;

Burner *burner_start(double load);
/* Returns the GFLOPS of one CPU while it worked; NAN if none did. */
double burner_stop(Burner *burner);
