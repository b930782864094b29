/* A job of known size, for benchmarks and tests. Its work is a fixed amount of CPU time, so on a
 * crowded machine it takes longer, as a real job would. */

#include <getopt.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define MOST_THREADS 256

typedef struct {
    double seconds; /* that it takes alone */
    double duty;    /* the share of that on a CPU */
    double period;
} Plan;

static double thread_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void *work(void *data)
{
    const Plan *plan = data;
    long rounds = lround(fmax(1, plan->seconds / plan->period));
    double period = plan->seconds / (double)rounds, rest = period * (1 - plan->duty);
    for (long round = 0; round < rounds; round++) {
        for (double until = thread_seconds() + period * plan->duty; thread_seconds() < until;)
            for (volatile int spin = 0; spin < 10000; spin++)
                continue;
        if (rest > 0)
            nanosleep(&(struct timespec){(time_t)rest, lround(fmod(rest, 1) * 1e9)}, NULL);
    }
    return NULL;
}

int main(int argc, char **argv)
{
    enum {
        SECONDS,
        DUTY,
        PERIOD,
        THREADS,
        MEBIBYTES,
        OPTIONS
    };
    static const struct option options[] = {
        {"seconds", 1, NULL, SECONDS}, {"duty", 1, NULL, DUTY},     {"period", 1, NULL, PERIOD},
        {"threads", 1, NULL, THREADS}, {"mib", 1, NULL, MEBIBYTES}, {0}};
    double values[OPTIONS] = {1, 1, 0.02, 1, 0};
    for (int option; (option = getopt_long(argc, argv, "", options, NULL)) >= 0;) {
        if (option >= OPTIONS)
            return 2;
        values[option] = strtod(optarg, NULL);
    }
    size_t bytes = (size_t)(values[MEBIBYTES] * 0x1p20);
    volatile char *memory = malloc(bytes + 1);
    for (size_t at = 0; memory && at < bytes; at += 4096)
        memory[at] = 1;

    Plan plan = {values[SECONDS], values[DUTY], values[PERIOD]};
    pthread_t threads[MOST_THREADS];
    int started = 0;
    while (started + 1 < fmin(values[THREADS], MOST_THREADS) &&
           !pthread_create(&threads[started], NULL, work, &plan))
        started++;
    work(&plan);
    while (started)
        pthread_join(threads[--started], NULL);
    free((void *)memory);
    return 0;
}
