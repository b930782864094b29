#pragma once

/* Trains a network with Adam and weight decay. What it hands out is a moving average of the
 * weights. The same seed and examples give the same network on one machine. */

#include "core/cpu/examples.h"
#include "core/cpu/head.h"

#define TRAINER_BATCH ((size_t)2 * HEAD_BATCH)

typedef struct {
    Head head;
    bool is_verins; /* with standardised inputs, batch normalisation and dropout */
    uint32_t seed;
    double earlier_examples; /* that the network to go on from has learned, and the pools lack */
} Recipe;

typedef struct {
    size_t examples; /* shown so far */
    double share;    /* of the most steps that it may take */
    double loss;     /* the best on the examples kept for checking */
} TrainingState;

/* Told after each round. */
typedef struct {
    void (*tell)(const TrainingState *state, void *data);
    void *data;
} TrainingListener;

typedef struct Trainer Trainer;

/* pools has one Examples for each Pool, outlives the trainer, and has some to fit. start is a
 * network to go on from, for a recipe that is not Verin's; or NULL. */
Trainer *trainer_new(const Recipe *recipe, const Examples *pools, const Net *start);
void trainer_destroy(Trainer *trainer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Trainer, trainer_destroy)

/* Trains until the examples kept for checking gain no more, and gives the network that did best on
 * them. listener may be NULL. */
void trainer_fit(Trainer *trainer, Net *net, const TrainingListener *listener);
/* One batch. To adapt is to take a small step on a small batch, half of it from recent examples. */
void trainer_step(Trainer *trainer, bool adapts);
const Net *trainer_net(const Trainer *trainer);
