#pragma once

/* A simulated machine with a clock of its own. Programs on it go through phases, and compete for
 * its CPUs, memory, disk and one remote service. It knows nothing of brim.
 *
 * The model is fluid: between two events, each program runs, queues and sleeps at steady rates. A
 * test has one world at a time, as the real machine has one kernel. */

#include <glib.h>
#include <stdbool.h>

#define PHASES 3

typedef struct {
    double seconds; /* that it takes alone; 0 ends the list */
    double cores;   /* that it uses alone. A thread that uses less than one works in bursts */
    double memory;  /* bytes */
    bool uses_disk; /* as much as the disk gives one program */
    bool uses_service;
} Phase;

typedef struct {
    int cores;
    double memory;        /* bytes; 0 for 2 GiB a core */
    double disk_streams;  /* programs that the disk serves at full speed; 0 for 1 */
    double service_slots; /* likewise for the service; 0 for any number */
    int service_limit;    /* it refuses a client beyond these; 0 for none */
    bool has_cgroups;     /* with CPU weights */
    bool is_smooth;       /* use is even, so that nothing queues until the cores are full */
} Hardware;

typedef enum {
    END_NONE,
    END_SUCCESS,
    END_REFUSED, /* by the service */
    END_OOM,
    END_SIGNAL,
} End;

typedef struct {
    Phase phases[PHASES];
    const Phase *script; /* any number of phases in their place, or NULL */
    int threads;
    int nice;
    bool is_idle;  /* SCHED_IDLE */
    bool is_other; /* someone else's work, which is no OOM victim and counts in no result */

    int pid; /* 0 until it starts */
    bool is_stopped;
    bool is_waking; /* /proc shows it as runnable, whatever it does */
    End end;
    double started;
    double ended;
    double run; /* seconds on a CPU, summed over its threads, as is the next */
    double wait;
    double
        memory; /* that it holds. It rises to that of its phase as fast as pages are faulted in */
    double peak_memory;
    double disk_bytes;

    size_t phase;
    double left;  /* of the phase, in its seconds alone */
    double speed; /* of the phase, where 1 is alone */
    double share; /* of a core, that a thread gets while it wants one */
} Program;

/* Totals since the world began. */
typedef struct {
    double cpu_time;
    double io_stalled;
    int steps; /* of one second, in which a program that is not another's ran */
    /* Demand, without idle and niced work, was over 5% above the cores, while more programs than
     * cores ran, or someone else's did. */
    int overloaded_steps;
} Usage;

void world_open(Hardware hardware);
void world_close(void);

Hardware world_hardware(void);
double world_now(void);
Usage world_usage(void);
double world_memory_used(void);
guint world_running(void);
/* The mean number of threads that want a CPU. */
double world_runnable(void);
/* NULL if no program has had this PID. */
Program *world_program(int pid);
/* The cores that other people's niced work uses. */
double world_niced_cores(void);

/* The program must outlive the world. It gets as many threads as its widest phase needs. */
void world_start(Program *program);
void world_stop(Program *program, bool is_stopped);
void world_weigh(Program *program, bool is_idle);
void world_kill(Program *program);
/* Goes on to that time, or to the moment at which a program ends, if that is sooner. */
void world_advance(double until);
