#include "io/host/spares.h"

#include <sys/socket.h>

#include "io/host/file.h"

/* The most of each kind. A judgement: more than the jobs that end between two commits. */
#define MOST_SPARES 64

static SpareSupervisor supervisors[MOST_SPARES];
static size_t supervisor_count;
static int64_t records[MOST_SPARES];
static size_t record_count;

void spares_add_supervisor(SpareSupervisor supervisor)
{
    if (supervisor_count < MOST_SPARES)
        supervisors[supervisor_count++] = supervisor;
    else
        spares_dismiss(supervisor);
}

bool spares_take_supervisor(int64_t batch, SpareSupervisor *supervisor)
{
    for (size_t i = 0; i < supervisor_count; i++) {
        if (supervisors[i].batch == batch) {
            *supervisor = supervisors[i];
            supervisors[i] = supervisors[--supervisor_count];
            return true;
        }
    }
    return false;
}

void spares_dismiss(SpareSupervisor supervisor)
{
    send(supervisor.socket, "", 1, MSG_DONTWAIT | MSG_NOSIGNAL);
    file_close(&supervisor.socket);
    file_close(&supervisor.launch);
}

void spares_dismiss_supervisors(void)
{
    while (supervisor_count)
        spares_dismiss(supervisors[--supervisor_count]);
}

void spares_add_record(const Home *home, int64_t job)
{
    if (record_count < MOST_SPARES)
        records[record_count++] = job;
    else
        home_remove_job_file(home, job, FILE_RECORD);
}

int64_t spares_take_record(void)
{
    return record_count ? records[--record_count] : 0;
}

void spares_remove_records(const Home *home)
{
    while (record_count)
        home_remove_job_file(home, spares_take_record(), FILE_RECORD);
}
