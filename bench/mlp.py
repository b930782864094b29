"""Prints the examples a second that scikit-learn's MLP trains on. Usage: mlp.py INPUTS OUTPUTS"""

import sys
import time

import numpy
from sklearn.neural_network import MLPRegressor
from threadpoolctl import threadpool_limits

EXAMPLES: int = 200_000
PASSES: int = 3


def rate(inputs: int, outputs: int) -> float:
    random = numpy.random.default_rng(1)
    x = random.random((EXAMPLES, inputs), dtype=numpy.float32)
    y = random.random((EXAMPLES, outputs), dtype=numpy.float32)
    network = MLPRegressor(hidden_layer_sizes=(64, 64), activation="tanh", batch_size=512)
    network.partial_fit(x, y)
    began = time.perf_counter()
    for _ in range(PASSES):
        network.partial_fit(x, y)
    return PASSES * EXAMPLES / (time.perf_counter() - began)


def best_rate(inputs: int, outputs: int) -> float:
    """On one thread or on all cores, whichever suits it."""
    with threadpool_limits(1):
        alone = rate(inputs, outputs)
    return max(alone, rate(inputs, outputs))


print(round(best_rate(int(sys.argv[1]), int(sys.argv[2]))))
