#pragma once

/* Trains a network with Adam and weight decay. The result is a moving average of the weights. On
 * one machine, the same seed and examples give the same network. */

#include "core/cpu/examples.h"
#include "core/cpu/head.h"

/* The examples in one step: a half for each of two threads. */
#define TRAINER_BATCH ((size_t)2 * HEAD_BATCH)

typedef struct {
    Head head;
    bool is_verin; /* with standardised inputs, batch normalisation and dropout */
    uint32_t seed;
    double earlier_examples; /* learned by the starting network, and not in the splits */
} TrainerSetup;

typedef struct {
    size_t examples; /* shown so far */
    double share;    /* of the most steps that it may take */
    double loss;     /* the lowest validation loss so far */
} TrainingState;

/* Is called after each round of training. */
typedef struct {
    void (*tell)(const TrainingState *state, void *data);
    void *data;
} TrainingListener;

typedef struct Trainer Trainer;

/* splits has one Examples for each Split. It must outlive the trainer, and SPLIT_TRAIN must not be
 * empty. start is a network to continue from, or NULL. Verin's setup cannot continue. */
Trainer *trainer_new(const TrainerSetup *setup, const Examples *splits, const Net *start);
void trainer_destroy(Trainer *trainer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Trainer, trainer_destroy)

/* Trains until the validation loss stops falling, and gives the network with the lowest one.
 * listener may be NULL. */
void trainer_fit(Trainer *trainer, Net *net, const TrainingListener *listener);
/* Trains on one batch. With adapts, the step and the batch are smaller, and half of the batch comes
 * from recent examples. */
void trainer_step(Trainer *trainer, bool adapts);
const Net *trainer_net(const Trainer *trainer);
