#include "drivers/api/access.h"

#include <arpa/inet.h>

#include "io/net/address.h"

/* In lower case, with no port, brackets or closing dot. NULL if text is no host. */
static char *name_of(const char *text)
{
    bool is_bracketed = *text == '[';
    size_t length = strcspn(text += is_bracketed, is_bracketed ? "]" : ":/ ");
    const char *port = text + length + (is_bracketed && text[length]);
    if (!length || (is_bracketed && !text[length]) ||
        (*port && (*port != ':' || port[1 + strspn(port + 1, G_CSET_DIGITS)])))
        return NULL;
    return g_ascii_strdown(text, (gssize)(length - (text[length - 1] == '.')));
}

static bool is_loopback(const char *name)
{
    struct in_addr old;
    struct in6_addr new;
    return g_str_equal(name, "localhost") ||
           (inet_pton(AF_INET, name, &old) == 1 && ntohl(old.s_addr) >> 24 == IN_LOOPBACKNET) ||
           (inet_pton(AF_INET6, name, &new) == 1 && IN6_IS_ADDR_LOOPBACK(&new));
}

bool hosts_init(Hosts *hosts, const char *address, char *const *more, GError **error)
{
    g_autofree char *host = NULL, *port = NULL;
    if (!address_split(address, &host, &port, error))
        return false;
    g_autofree char *listened = g_ascii_strdown(host, -1);
    g_autofree char *own = g_ascii_strdown(g_get_host_name(), -1);
    hosts->is_loopback = is_loopback(listened);
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    g_strv_builder_add_many(names, listened, hosts->is_loopback ? NULL : own, NULL);
    for (; more && *more; more++) {
        g_autofree char *name = name_of(*more);
        if (!name)
            return error_set(error, ERROR_USAGE,
                             "--allow-host: '%.100s' is not a name such as brim.example.org",
                             *more);
        g_strv_builder_add(names, name);
    }
    hosts->names = g_strv_builder_end(names);
    return true;
}

void hosts_clear(Hosts *hosts)
{
    g_clear_pointer(&hosts->names, g_strfreev);
}

bool hosts_allow(const Hosts *hosts, const char *header)
{
    g_autofree char *name = header ? name_of(header) : NULL;
    return name && (is_loopback(name) || g_strv_contains((const char *const *)hosts->names, name) ||
                    (!hosts->is_loopback && g_hostname_is_ip_address(name)));
}
