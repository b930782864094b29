#pragma once

/* Approximations that are good to about five digits. Unlike the C library's functions, they
 * vectorise. */

#include <stdint.h>

#include "base/vectorised.h"

/* The natural logarithm of 2. */
#define FAST_LOG_2 0.69314718F

typedef union {
    float value;
    int32_t bits;
} FloatBits;

/* NAN gives low. */
INLINED float fast_clamp(float x, float low, float high)
{
    x = x > low ? x : low;
    return x < high ? x : high;
}

/* x is clamped to between -40 and 40, so that products of the results stay normal numbers. */
INLINED float fast_exp(float x)
{
    x = fast_clamp(x, -40, 40);
    int32_t power = (int32_t)(x * (1 / FAST_LOG_2) + 127.5F);
    float r = x - (float)(power - 127) * FAST_LOG_2;
    float near = 1 + r * (1 + r * (0.5F + r * (1 / 6.0F + r * (1 / 24.0F + r * (1 / 120.0F)))));
    return near * (FloatBits){.bits = power << 23}.value;
}

/* For x above 0. */
INLINED float fast_log(float x)
{
    const int32_t root_half = 0x3f3504f3;
    int32_t bits = ((FloatBits){x}.bits & INT32_MAX) - root_half;
    float near = (FloatBits){.bits = (bits & 0x7fffff) + root_half}.value;
    float z = (near - 1) / (near + 1), square = z * z;
    return (float)(bits >> 23) * FAST_LOG_2 + z * (2 + square * (2 / 3.0F + square * 0.4F));
}

INLINED float fast_sigmoid(float x)
{
    return 1 / (1 + fast_exp(-x));
}

/* Lambert's continued fraction, clamped where it reaches 1. */
INLINED float fast_tanh(float x)
{
    x = fast_clamp(x, -4.97F, 4.97F);
    float s = x * x;
    return x * (135135 + s * (17325 + s * (378 + s))) /
           (135135 + s * (62370 + s * (3150 + s * 28)));
}
