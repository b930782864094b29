/* The overload probability against the reference cases, beside the importance sampler. */

#include <math.h>
#include <stdio.h>

#include "core/published/verin_sampler.h"
#include "core/risk/sum_distribution.h"
#include "io/formats/source.h"
#include "io/host/clock.h"
#include "plain_sampler.h"

#define MOST_TASKS 1000
#define MOST_COLUMNS 6
#define REPEATS 50

typedef struct {
    double low; /* estimate over truth */
    double high;
    double seconds;
} Score;

typedef struct {
    int cases;
    Score brim;
    Score sampler;
} Group;

typedef struct {
    double cell[MOST_COLUMNS];
} Row;

static GArray *read_rows(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    g_autoptr(GError) error = NULL;
    g_autoptr(Source) source = source_open(path, &error);
    if (!source || !source_line(source, &error)) {
        fprintf(stderr, "%s\n", error ? error->message : "empty file");
        exit(2);
    }
    GArray *rows = g_array_new(false, false, sizeof(Row));
    for (const char *line; (line = source_line(source, NULL));) {
        g_auto(GStrv) cells = g_strsplit(line, ",", MOST_COLUMNS);
        Row row = {0};
        for (size_t i = 0; cells[i]; i++)
            row.cell[i] = g_ascii_strtod(cells[i], NULL);
        g_array_append_val(rows, row);
    }
    return rows;
}

static size_t tasks_of(const GArray *hosts, double host, Mixture *tasks)
{
    size_t count = 0;
    for (guint i = 0; i < hosts->len && count < MOST_TASKS; i++) {
        const double *cell = g_array_index(hosts, Row, i).cell;
        if (cell[0] == host)
            tasks[count++] = (Mixture){.quota = cell[1],
                                       .p_zero = cell[2],
                                       .p_full = cell[3],
                                       .mu = cell[4],
                                       .alpha = cell[5]};
    }
    return count;
}

static double tail_probability(const Mixture *tasks, size_t count, double capacity)
{
    SumDistribution total;
    sum_fill(&total, tasks, count, capacity);
    return sum_above(&total, capacity);
}

static void add(Score *score, int cases, double ratio, double seconds)
{
    *score = (Score){cases ? fmin(score->low, ratio) : ratio, fmax(score->high, ratio),
                     score->seconds + seconds};
}

int main(int argc, char **argv)
{
    if (argc != 2) {
        fputs("usage: bench-tail FOLDER, which holds hosts.csv and tails.csv\n", stderr);
        return 2;
    }
    g_autoptr(GArray) hosts = read_rows(argv[1], "hosts.csv");
    g_autoptr(GArray) cases = read_rows(argv[1], "tails.csv");
    static Group groups[MOST_TASKS + 1];
    static Mixture tasks[MOST_TASKS];
    gsl_rng *random = gsl_rng_alloc(gsl_rng_mt19937);
    for (guint i = 0; i < cases->len; i++) {
        const double *cell = g_array_index(cases, Row, i).cell;
        size_t count = tasks_of(hosts, cell[0], tasks);
        Group *group = &groups[count];
        double began = clock_steady(), estimate = NAN;
        for (int repeat = 0; repeat < REPEATS; repeat++)
            estimate = tail_probability(tasks, count, cell[1]);
        add(&group->brim, group->cases, estimate / cell[2], (clock_steady() - began) / REPEATS);
        began = clock_steady();
        estimate = plain_sampler_probability(tasks, count, cell[1], SAMPLER_DRAWS, random);
        add(&group->sampler, group->cases++, estimate / cell[2], clock_steady() - began);
    }
    gsl_rng_free(random);

    puts("| Tasks | Cases | brim / truth | Sampler / truth | brim | Sampler | Faster by |");
    puts("|---|---|---|---|---|---|---|");
    for (const Group *g = groups; g <= groups + MOST_TASKS; g++)
        if (g->cases)
            printf("| %td | %d | %.2f to %.2f | %.2f to %.2f | %.0f µs | %.1f ms | %.0fx |\n",
                   g - groups, g->cases, g->brim.low, g->brim.high, g->sampler.low, g->sampler.high,
                   g->brim.seconds / g->cases * 1e6, g->sampler.seconds / g->cases * 1e3,
                   g->sampler.seconds / g->brim.seconds);
    return 0;
}
