#include "io/host/burner.h"

#include <glib.h>
#include <math.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>

#include "io/host/caller.h"
#include "io/host/clock.h"

/* The seconds of one cycle of work and sleep. A judgement: far shorter than a meter's reading. */
#define PERIOD 0.05
/* Independent chains of arithmetic, enough to keep a core's pipelines full, and the rounds between
 * looks at the clock. */
#define CHAINS 48
#define ROUNDS 4000

typedef struct {
    const struct Burner *burner;
    GThread *thread;
    double phase;
    double operations;
    double seconds;
} Worker;

struct Burner {
    double load;
    atomic_bool is_over;
    int count;
    Worker workers[];
};

/* It avoids the widest vectors, which few real jobs use and which would overstate their speed. */
static double compute(double seed)
{
    double chains[CHAINS], sum = 0;
    for (int i = 0; i < CHAINS; i++)
        chains[i] = seed + i;
    for (int round = 0; round < ROUNDS; round++)
        for (int i = 0; i < CHAINS; i++)
            chains[i] = chains[i] * 0.999 + 0.001;
    for (int i = 0; i < CHAINS; i++)
        sum += chains[i];
    return sum / CHAINS;
}

static void *burn(void *data)
{
    Worker *worker = data;
    volatile double result = 0;
    while (!worker->burner->is_over) {
        double began = clock_steady(), part = fmod(began / PERIOD + worker->phase, 1);
        if (part >= worker->burner->load) {
            g_usleep((gulong)((1 - part) * PERIOD * 1e6));
            continue;
        }
        result = compute(result);
        worker->operations += 2.0 * CHAINS * ROUNDS;
        worker->seconds += clock_steady() - began;
    }
    return NULL;
}

Burner *burner_start(double load)
{
    int count = caller_cpus();
    Burner *burner = g_malloc0(sizeof(Burner) + (size_t)count * sizeof(Worker));
    burner->load = load;
    burner->count = count;
    for (int i = 0; i < count; i++) {
        /* The workers are out of phase, so that a meter that reads one instant sees the mean
         * load. */
        burner->workers[i] = (Worker){burner, .phase = (double)i / count};
        burner->workers[i].thread = g_thread_new("burner", burn, &burner->workers[i]);
    }
    return burner;
}

double burner_stop(Burner *burner)
{
    burner->is_over = true;
    double operations = 0, seconds = 0;
    for (int i = 0; i < burner->count; i++) {
        g_thread_join(burner->workers[i].thread);
        operations += burner->workers[i].operations;
        seconds += burner->workers[i].seconds;
    }
    g_free(burner);
    return seconds > 0 ? operations / seconds / 1e9 : NAN;
}
