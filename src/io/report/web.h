#pragma once

/* The files of web/, which are built into the program, and the frame of every page. */

#include <glib.h>

extern const char web_report_script[], web_dashboard_script[], web_dashboard_body[], web_openapi[];

/* Appends text so that it can only be text, in an element or an attribute. */
void web_append_text(GString *page, const char *text);
/* The content security policy of a page with this script: nothing else runs, and it may ask only
 * what connects allows, such as "'none'". */
char *web_policy(const char *script, const char *connects);
/* A whole document, with the style, the charts and then the script. body is HTML. */
char *web_page(const char *title, const char *policy, const char *body, const char *script);
