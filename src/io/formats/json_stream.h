#pragma once

/* JSON too large to hold, as a stream of values, each with its path. */

#include "io/formats/source.h"

#define JSON_STREAM_DEEPEST 64

/* A path names keys with dots, and marks every item of an array alike: ".jobs[].time.start". */
typedef struct {
    /* A string, number or boolean as text. Nulls are left out. */
    void (*value)(void *reader, const char *path, const char *text);
    /* The end of an object or an array. */
    void (*close)(void *reader, const char *path, size_t line);
    void *reader;
} JsonListener;

/* Reads one document, or several in a row. */
bool json_stream_read(Source *source, const JsonListener *listener, GError **error);
/* Whether text starts as a JSON object does. */
bool json_stream_recognise(const char *text);
