#pragma once

/* Marks a function whose loops are worth a second copy for wide vector units. The loader picks
 * the copy, so the program still runs on any x86-64 machine. Arm always has its vector unit. */
#if defined(__x86_64__) && !defined(__clang__) && __GNUC__ >= 12
#define VECTORISED __attribute__((target_clones("arch=x86-64-v3", "default")))
#else
#define VECTORISED
#endif

/* For helpers of such a function, so that they are compiled into each copy. */
#define INLINED static inline __attribute__((always_inline))

/* Floats to work on together, where the compiler would vectorise the wrong loop. It may point into
 * any array of floats. */
#define LANES 8
typedef float Lanes __attribute__((vector_size(LANES * sizeof(float)), aligned(4), may_alias));
