#pragma once

#include <stdbool.h>
#include <stdint.h>

#define CROWDING_LEVELS 13

/* The log run times of one kind of job when about 2^level of them ran at once. */
typedef struct {
    double runs;  /* ever */
    double count; /* that the mean stands for */
    double mean;
    double variance;
    int64_t serial; /* of the latest run */
} CrowdLevel;

/* Whether a kind of job slows down in company. Zeroed memory knows nothing. */
typedef struct {
    CrowdLevel levels[CROWDING_LEVELS];
    int64_t runs;
} Crowding;

/* Learns from a run that had, on average, crowd like jobs running, itself included. */
void crowding_learn(Crowding *crowding, double crowd, double seconds);
int crowding_level(double crowd);
/* Whether what a store holds can be used. */
bool crowding_is_sound(const Crowding *crowding);
