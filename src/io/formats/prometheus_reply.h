#pragma once

/* The JSON in which Prometheus answers query and query_range, as a stream of points and series. */

#include "io/formats/source.h"

typedef struct {
    /* is_sound is false unless it is a time and a number. The number need not be finite. */
    void (*point)(void *reader, bool is_sound, double time, double value, size_t line);
    /* Comes after the series' points. labels maps names to values, until the call returns. */
    void (*series)(void *reader, GHashTable *labels, size_t line);
    /* The server's own words, or NULL if it only marked the reply as partial. */
    void (*warning)(void *reader, const char *text);
    void *reader;
} PrometheusListener;

/* Fails on a reply that is an error, with the server's words. */
bool prometheus_reply_read(Source *source, const PrometheusListener *listener, GError **error);
