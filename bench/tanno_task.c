/* The four programs of Tanno, Sugaya and Aso (2007), with 5 minutes as one second. It is the one
 * that its name says. TASK_SECRET, from 0 to 1, stands for the input that no argument shows. */

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

#define MIB ((size_t)1 << 20)
#define PAGE 4096

typedef struct {
    double seconds;
    size_t mebibytes;
    size_t steps; /* in which memory climbs within each half; 0 for all at once */
} TraceTask;

static double cpu_time(void)
{
    return (double)clock() / CLOCKS_PER_SEC;
}

static TraceTask task_named(const char *name, double argument, double secret)
{
    if (strstr(name, "task-360"))
        return (TraceTask){1.2 * argument, 10, 0};
    if (strstr(name, "task-600"))
        return secret < 0.5 ? (TraceTask){2, 20, 0} : (TraceTask){4, 40, 0};
    return (TraceTask){2 + 2 * secret, 48, strstr(name, "task-m-step") ? 4 : 48};
}

int main(int argc, char **argv)
{
    const char *text = getenv("TASK_SECRET");
    double secret = text ? strtod(text, NULL) : 0;
    TraceTask task = task_named(argv[0], argc > 1 ? strtod(argv[1], NULL) : 1, secret);
    /* No two real runs take quite the same time. */
    task.seconds *= 1 + 0.03 * sin(1e4 * secret);
    size_t bytes = task.mebibytes * MIB, touched = 0;
    volatile char *memory =
        mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        return 1;
    for (double halves; (halves = 2 * cpu_time() / task.seconds) < 2;) {
        size_t step = (size_t)(fmod(halves, 1) * (double)task.steps) + 1;
        size_t wanted = task.steps ? bytes / task.steps * step : bytes;
        if (wanted < touched) {
            madvise((void *)memory, bytes, MADV_DONTNEED);
            touched = 0;
        }
        for (; touched < wanted; touched += PAGE)
            memory[touched] = 1;
        for (volatile int spin = 0; spin < 100000; spin++)
            continue;
    }
    return 0;
}
