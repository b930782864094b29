#include "io/host/priority.h"

#include <linux/ioprio.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

Priority priority_get(void)
{
    int policy = sched_getscheduler(0) & ~SCHED_RESET_ON_FORK;
    long io = syscall(SYS_ioprio_get, IOPRIO_WHO_PROCESS, 0);
    return (Priority){policy == SCHED_BATCH || policy == SCHED_IDLE ? policy : SCHED_OTHER,
                      io > 0 ? (int32_t)io : 0};
}

Priority priority_idle(void)
{
    return (Priority){SCHED_IDLE, IOPRIO_PRIO_VALUE(IOPRIO_CLASS_IDLE, 0)};
}

void priority_set(Priority priority)
{
    sched_setscheduler(0, priority.policy, &(struct sched_param){0});
    syscall(SYS_ioprio_set, IOPRIO_WHO_PROCESS, 0, priority.io);
}
