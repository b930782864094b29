#pragma once

/* The distribution of a job's peak memory: the peaks of like jobs, scaled to its input. The queue
 * admits by its moments, and advice goes by its tail. */

#include <stdbool.h>
#include <stddef.h>

/* Memory grows with at most this power of an input, as for a grid in three dimensions. */
#define MEMORY_STEEPEST_GROWTH 3.0
/* A job that was killed for memory is taken to need this many times as much, as retries do. */
#define MEMORY_AFTER_KILL 2.0
/* The margin over the highest peak seen, as Robusta KRR has it. */
#define MEMORY_SAFETY 1.15
/* The high peaks are those with this share of the weight. Chosen on the public workloads. */
#define MEMORY_TAIL_SHARE 0.15

/* What one like job shows. */
typedef struct {
    double bytes;
    double log_size; /* of its input over that of the job in question; NAN if unknown */
    double weight;
    bool is_complete;    /* it ran to its end, so it shows how memory grows with the input */
    bool is_lower_bound; /* the job in question may need more than it shows */
} MemorySample;

typedef struct {
    const MemorySample *samples;
    size_t count;
    double power;  /* of the input, by which the samples were scaled; 0 unless that is clear */
    double weight; /* of all samples */
    double mean;
    double variance;
    double top;
} MemoryDistribution;

/* For a job that has already used so many bytes. It scales the samples in place, drops those that
 * say nothing, and refers to the rest. */
MemoryDistribution memory_distribution(MemorySample *samples, size_t count, double used);

/* The factor by which peaks typically differ from their line in the input; NAN with no line. */
double memory_scatter(const MemorySample *samples, size_t count);

/* A peak unlike any of the samples. Its log lies above that of start by an exponential variable. */
typedef struct {
    double weight;
    double start; /* bytes */
    double reach; /* the mean of that variable */
} MemoryTail;

/* The bytes that the job passes with this probability. This and the next need a sample. */
double memory_distribution_bound(const MemoryDistribution *distribution, MemoryTail tail,
                                 double risk);
/* The bytes that this share of the samples' weight lies above. */
double memory_distribution_above(const MemoryDistribution *distribution, double share);
