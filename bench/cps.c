/* The experiment of Yu, Li and Xu (2015), simulated. Each node serves its owner's tasks as an M/M/2
 * queue with bursts. A local task queues with those; a remote one runs while a server is free. */

#include <gsl/gsl_randist.h>
#include <math.h>
#include <stdio.h>

#include "core/published/yu.h"

#define NODES 6
#define SERVERS 2
#define KINDS 3
#define RUNS 3000
#define TICK 0.01
#define BURST_RATE 0.01
#define BURST_TASKS 10

typedef struct {
    double free_at[SERVERS]; /* earliest first */
    NodeHistory history;
} Node;

typedef struct {
    Node nodes[NODES];
    double now;
    size_t turn;
    gsl_rng *random;
} Grid;

static double serve(Node *node, double now, double work)
{
    double end = fmax(now, node->free_at[0]) + work;
    node->free_at[0] = fmin(end, node->free_at[1]);
    node->free_at[1] = fmax(end, node->free_at[1]);
    return end;
}

static void advance(Grid *grid)
{
    grid->now += TICK;
    for (Node *node = grid->nodes; node < grid->nodes + NODES; node++) {
        double draw = gsl_rng_uniform(grid->random) / TICK;
        for (int i = draw < BURST_RATE ? BURST_TASKS : draw<1; i> 0; i--) {
            double work = gsl_ran_exponential(grid->random, 1);
            serve(node, grid->now, work);
            node_history_arrive(&node->history, grid->now, 1);
            node_history_end(&node->history, work);
        }
    }
}

/* The first replica to finish ends the task. */
static double run(Grid *grid, double work, bool is_local, size_t replicas)
{
    double began = grid->now, done[NODES] = {0};
    double end = is_local ? serve(&grid->nodes[grid->turn], began, work) : INFINITY;
    while (grid->now < end) {
        advance(grid);
        for (size_t i = 0; i < replicas && !is_local; i++) {
            done[i] += grid->nodes[(grid->turn + i) % NODES].free_at[0] <= grid->now ? TICK : 0;
            end = done[i] >= work ? grid->now : end;
        }
    }
    grid->turn = (grid->turn + replicas) % NODES;
    return end - began;
}

static void experiment(bool is_local, size_t replicas)
{
    Grid grid = {.random = gsl_rng_alloc(gsl_rng_mt19937)};
    while (grid.now < 100)
        advance(&grid);
    RunSeries series[KINDS] = {0};
    double residuals[STRATEGIES + 1] = {0};
    for (int i = 0; i < RUNS; i++) {
        QueueingNode rates[NODES];
        for (size_t r = 0; r < replicas; r++)
            rates[r] = node_history_rates(&grid.nodes[(grid.turn + r) % NODES].history, SERVERS);
        CpsResult answer =
            cps_predict(&series[i % KINDS], is_local, STRATEGIES_ALL, rates, replicas);
        double actual = run(&grid, 3 << i % KINDS, is_local, replicas);
        run_series_add(&series[i % KINDS], actual);
        for (Strategy s = 0; s <= STRATEGIES && i >= KINDS; s++)
            residuals[s] += fabs(answer.of[s < STRATEGIES ? s : answer.best].seconds / actual - 1) *
                            100 / (RUNS - KINDS);
    }
    Strategy first = is_local ? STRATEGY_LAST : STRATEGY_MEAN;
    printf("| %s | %zu | %s %.2f%% | %s %.2f%% | %.2f%% |\n", is_local ? "local" : "remote",
           replicas, strategy_names[first], residuals[first], strategy_names[first + 1],
           residuals[first + 1], residuals[STRATEGIES]);
    gsl_rng_free(grid.random);
}

int main(void)
{
    puts("| Class | Replicas | One strategy | The other | cps |\n|---|---|---|---|---|");
    experiment(true, 1);
    experiment(false, 1);
    experiment(false, 2);
    return 0;
}
