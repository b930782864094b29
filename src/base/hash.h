#pragma once

/* FNV-1a. Its values are stored, so they must be the same on every machine. */

#include <stdint.h>
#include <string.h>

#define HASH_START 0xcbf29ce484222325U

static inline uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t length)
{
    for (size_t i = 0; i < length; i++)
        hash = (hash ^ ((const unsigned char *)bytes)[i]) * 0x100000001b3U;
    return hash;
}

static inline uint64_t hash_number(uint64_t hash, uint64_t number)
{
    for (int shift = 0; shift < 64; shift += 8)
        hash = hash_bytes(hash, &(unsigned char){(unsigned char)(number >> shift)}, 1);
    return hash;
}

static inline int64_t hash_key(uint64_t hash)
{
    return (int64_t)(hash >> 1);
}

static inline int64_t hash_text(const char *text)
{
    return hash_key(hash_bytes(HASH_START, text, strlen(text)));
}
