#include "io/net/token.h"

#include <sys/random.h>
#include <unistd.h>

/* The length of a new token: 192 bits, which nobody can guess. */
#define RANDOM_BYTES 24
#define TOKEN_FORM "^[\\w.~+/=-]{16,256}$"

static char *read_token(const char *path, const char *advice, GError **error)
{
    g_autofree char *token = NULL;
    g_autoptr(GError) cause = NULL;
    if (!g_file_get_contents(path, &token, NULL, &cause))
        error_set(error, ERROR_FAILED, "%s", cause->message);
    else if (!g_regex_match_simple(TOKEN_FORM, g_strstrip(token), G_REGEX_RAW, 0))
        error_set(error, ERROR_USAGE, "%s:1: a token is 16 to 256 letters, digits and -._~+/=%s",
                  path, advice);
    else
        return g_steal_pointer(&token);
    return NULL;
}

char *token_read(const char *path, GError **error)
{
    return read_token(path, "", error);
}

char *token_read_or_make(const char *path, GError **error)
{
    if (!access(path, F_OK) || errno != ENOENT)
        return read_token(path, "; remove the file to get a new one", error);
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
    g_autofree char *folder = g_path_get_dirname(path);
    error_set(error, ERROR_FAILED, "cannot keep a token in %s: %s", folder, cause->message);
    return NULL;
}

bool token_is(const char *token, const char *given)
{
    size_t length = strlen(token);
    if (!given || strlen(given) != length)
        return false;
    volatile int difference = 0;
    for (size_t i = 0; i < length; i++)
        difference |= token[i] ^ given[i];
    return !difference;
}

static const char *credentials_of(const char *header, const char *scheme)
{
    size_t length = strlen(scheme);
    if (!header || g_ascii_strncasecmp(header, scheme, length))
        return NULL;
    return header + length + strspn(header + length, " ");
}

bool token_is_bearer(const char *token, const char *header)
{
    return token_is(token, credentials_of(header, "Bearer "));
}

bool token_is_password(const char *token, const char *header)
{
    const char *encoded = credentials_of(header, "Basic ");
    size_t length = 0;
    g_autofree char *bytes = encoded ? (char *)g_base64_decode(encoded, &length) : NULL;
    g_autofree char *pair = g_strndup(bytes, length);
    const char *colon = pair ? strchr(pair, ':') : NULL;
    return colon && token_is(token, colon + 1);
}
