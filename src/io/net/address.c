#include "io/net/address.h"

#include <netdb.h>

#define MAPPED "::ffff:"

bool address_split(const char *text, char **host, char **port, GError **error)
{
    const char *colon = strrchr(text, ':'), *digits = colon ? colon + 1 : text;
    size_t length = colon ? (size_t)(colon - text) : 0;
    bool is_bracketed = length > 2 && *text == '[' && text[length - 1] == ']';
    if (!g_ascii_string_to_unsigned(digits, 10, 0, G_MAXUINT16, NULL, NULL) ||
        (!is_bracketed && memchr(text, ':', length)))
        return error_set(error, ERROR_USAGE,
                         "'%.100s' is not an address such as 8080, localhost:8080 or [::1]:8080",
                         text);
    *host = !length        ? g_strdup("127.0.0.1")
            : is_bracketed ? g_strndup(text + 1, length - 2)
                           : g_strndup(text, length);
    *port = g_strdup(digits);
    return true;
}

char *address_of_peer(const struct sockaddr *peer)
{
    char text[NI_MAXHOST] = "";
    getnameinfo(
        peer, peer->sa_family == AF_INET ? sizeof(struct sockaddr_in) : sizeof(struct sockaddr_in6),
        text, sizeof text, NULL, 0, NI_NUMERICHOST);
    return g_strdup(text + (g_str_has_prefix(text, MAPPED) ? strlen(MAPPED) : 0));
}

char **address_look_up(const char *host)
{
    g_autoptr(GStrvBuilder) all = g_strv_builder_new();
    struct addrinfo *found = NULL;
    if (!getaddrinfo(host, NULL, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found)) {
        for (const struct addrinfo *each = found; each; each = each->ai_next) {
            g_autofree char *text = address_of_peer(each->ai_addr);
            g_strv_builder_add(all, text);
        }
        freeaddrinfo(found);
    }
    return g_strv_builder_end(all);
}
