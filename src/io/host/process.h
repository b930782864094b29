#pragma once

/* Processes, as /proc shows them. The supervisor uses this too, so it needs only libc. */

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    int directory; /* /proc/PID, which stays this process even if the PID is reused */
    int pid;
    char name[16];
    char state;
    bool is_kernel_thread;
    int parent;
    int group;
    int session;
    int threads;
    int nice;
    int policy;
    unsigned cpu;    /* on which it last ran */
    int64_t start;   /* clock ticks after boot: a PID is trusted only with this */
    double cpu_time; /* with that of the children that it has reaped */
    double memory;   /* resident bytes */
    double own_cpu_time;
    int64_t stack; /* its address, which an exec changes; 0 where it is hidden */
} Process;

/* proc is an open /proc. On success, close with process_close. */
bool process_open(int proc, int pid, Process *process);
/* Reads a process without opening its directory, so there is nothing to close. */
bool process_read(int proc, int pid, Process *process);
void process_close(const Process *process);
/* This process's PID as proc shows it, which may be that of an outer namespace; 0 for none. */
int process_self(int proc);
/* Whether it is a daemon, spawner or supervisor, and so no part of the job that started it. */
bool process_serves_the_queue(const Process *process);
/* Whether it has ended. A zombie whose other threads still run has not. */
bool process_has_ended(const Process *process);
/* The start of a process that has not ended, or -1. */
int64_t process_start(int proc, int pid);
bool process_signal(const Process *process, int signal);
/* The same for one that was seen earlier, unless its PID has gone to another since. */
void process_signal_again(int proc, const Process *seen, int signal);

typedef struct {
    int id;
    double run;  /* seconds on a CPU */
    double wait; /* seconds in a run queue */
} Thread;

bool process_read_thread(const Process *process, int id, Thread *thread);

typedef struct {
    void (*process)(const Process *process, void *data);
    void (*thread)(const Thread *thread, void *data); /* may be NULL */
    void *data;
} TreeVisitor;

/* Visits every descendant of root, parents first, except a detached daemon and its jobs. */
void process_visit_tree(int proc, int root, const TreeVisitor *visitor);
/* Visits the threads of this one alone. */
void process_visit_threads(const Process *process, const TreeVisitor *visitor);
