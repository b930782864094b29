#include "io/report/web.h"

#include "io/report/terminal.h"

#define FILE_AT(path) ".incbin \"" path "\"\n"
#define WEB_FILE(name) FILE_AT(WEB_FOLDER "/" name)
#define EMBED(name, files)                                                                         \
    __asm__(".pushsection .rodata\n.global " #name "\n" #name ":\n" files ".byte 0\n.popsection")

extern const char web_style[], web_chart_library[], web_text_script[], web_charts_script[];

EMBED(web_style, WEB_FILE("style.css"));
EMBED(web_chart_library, FILE_AT(CHART_LIBRARY));
EMBED(web_text_script, WEB_FILE("text.js"));
EMBED(web_charts_script, WEB_FILE("charts.js"));
EMBED(web_report_script, WEB_FILE("report.js"));
EMBED(web_dashboard_script, WEB_FILE("update.js") WEB_FILE("view.js") WEB_FILE("job.js")
                                WEB_FILE("rows.js") WEB_FILE("dashboard.js"));
EMBED(web_dashboard_body, WEB_FILE("dashboard.html"));
EMBED(web_openapi, WEB_FILE("openapi.json"));

void web_append_text(GString *page, const char *text)
{
    g_autofree char *safe = terminal_safe(text, 0), *escaped = g_markup_escape_text(safe, -1);
    g_string_append(page, escaped);
}

static char *whole_script(const char *script)
{
    return g_strjoin("\n", web_chart_library, web_text_script, web_charts_script, script, NULL);
}

static char *digest_of(const char *text)
{
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    g_checksum_update(checksum, (const guchar *)text, -1);
    guint8 bytes[32];
    gsize length = sizeof bytes;
    g_checksum_get_digest(checksum, bytes, &length);
    return g_base64_encode(bytes, length);
}

char *web_policy(const char *script, const char *connects)
{
    g_autofree char *whole = whole_script(script), *script_digest = digest_of(whole),
                    *style_digest = digest_of(web_style);
    return g_strdup_printf("default-src 'none'; script-src 'sha256-%s'; style-src 'sha256-%s'; "
                           "connect-src %s; img-src data:; base-uri 'none'; form-action 'none'",
                           script_digest, style_digest, connects);
}

char *web_page(const char *title, const char *policy, const char *body, const char *script)
{
    g_autoptr(GString) safe_title = g_string_new("");
    web_append_text(safe_title, title);
    g_autofree char *whole = whole_script(script);
    return g_strdup_printf(
        "<!doctype html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
        "<meta http-equiv=\"Content-Security-Policy\" content=\"%s\">\n"
        "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
        "<meta name=\"referrer\" content=\"no-referrer\">\n<link rel=\"icon\" href=\"data:,\">\n"
        "<title>%s</title>\n<style>%s</style>\n</head>\n<body>\n%s<script>%s</script>\n"
        "</body>\n</html>\n",
        policy, safe_title->str, web_style, body, whole);
}
