#pragma once

/* What a run's brief job leaves for the next one: its supervisor and its record file. Making them
 * anew would cost about as much as such a job does. A process has one set of spares. */

#include "io/host/home.h"

/* A supervisor that waits for the answer to its last report. */
typedef struct {
    int64_t batch; /* it serves no other */
    int socket;
    int launch; /* the file that it read its launch from */
    int pid;
    double cpu_time; /* of itself and all its jobs */
} SpareSupervisor;

void spares_add_supervisor(SpareSupervisor supervisor);
/* The caller gets the descriptors. False if the batch has none. */
bool spares_take_supervisor(int64_t batch, SpareSupervisor *supervisor);
/* Answers its last report, so that it ends, and closes the descriptors. */
void spares_dismiss(SpareSupervisor supervisor);
void spares_dismiss_supervisors(void);

/* For a job whose success the store has. */
void spares_add_record(const Home *home, int64_t job);
/* The job whose record is the caller's now, or 0. */
int64_t spares_take_record(void);
void spares_remove_records(const Home *home);
