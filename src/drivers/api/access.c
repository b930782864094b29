#include "drivers/api/access.h"

#include <arpa/inet.h>
#include <sys/random.h>

#include "io/net/address.h"

/* The length of a new token: 192 bits, which nobody can guess. */
#define RANDOM_BYTES 24
#define TOKEN_FORM "^[\\w.~+/=-]{16,256}$"

static char *make_token(const Home *home, const char *path, GError **error)
{
    unsigned char bytes[RANDOM_BYTES];
    if (getrandom(bytes, sizeof bytes, 0) != (ssize_t)sizeof bytes) {
        error_system(error, "cannot make a token");
        return NULL;
    }
    g_autoptr(GString) text = g_string_new("");
    for (size_t i = 0; i < sizeof bytes; i++)
        g_string_append_printf(text, "%02x", bytes[i]);
    g_string_append_c(text, '\n');
    g_autoptr(GError) cause = NULL;
    if (g_file_set_contents_full(path, text->str, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0600, &cause))
        return g_strchomp(g_strdup(text->str));
    error_set(error, ERROR_FAILED, "cannot keep a token in %s: %s", home_path(home),
              cause->message);
    return NULL;
}

char *access_token(const Home *home, GError **error)
{
    g_autofree char *path = g_build_filename(home_path(home), HOME_TOKEN, NULL), *token = NULL;
    g_autoptr(GError) cause = NULL;
    if (g_file_get_contents(path, &token, NULL, &cause) &&
        g_regex_match_simple(TOKEN_FORM, g_strstrip(token), G_REGEX_RAW, 0))
        return g_steal_pointer(&token);
    if (g_error_matches(cause, G_FILE_ERROR, G_FILE_ERROR_NOENT))
        return make_token(home, path, error);
    if (cause)
        error_set(error, ERROR_FAILED, "%s", cause->message);
    else
        error_set(error, ERROR_USAGE,
                  "%s:1: a token is 16 to 256 letters, digits and -._~+/=; remove the file to get "
                  "a new one",
                  path);
    return NULL;
}

bool access_token_is(const char *token, const char *given)
{
    size_t length = strlen(token);
    if (!given || strlen(given) != length)
        return false;
    volatile int difference = 0;
    for (size_t i = 0; i < length; i++)
        difference |= token[i] ^ given[i];
    return !difference;
}

const char *access_bearer(const char *header)
{
    const size_t length = strlen("Bearer ");
    if (!header || g_ascii_strncasecmp(header, "Bearer ", length))
        return NULL;
    return header + length + strspn(header + length, " ");
}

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
