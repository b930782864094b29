#include "io/formats/csv_out.h"

#include <csv.h>
#include <glib.h>
#include <math.h>
#include <unistd.h>

#include "base/command.h"

void csv_out_text(FILE *file, const char *text)
{
    g_autofree char *escaped =
        !command_word_is_printable(text) && isatty(fileno(file)) ? g_strescape(text, "\"") : NULL;
    text = escaped ? escaped : text;
    bool is_negative_id = *text == '-' && !text[1 + strspn(text + 1, G_CSET_DIGITS)];
    bool is_formula = *text && strchr("=+-@\t\r", *text) && !is_negative_id;
    g_autofree char *guarded = is_formula ? g_strconcat("'", text, NULL) : NULL;
    text = guarded ? guarded : text;
    if (strpbrk(text, ",;\"\t\r\n"))
        csv_fwrite(file, text, strlen(text));
    else
        fputs(text, file);
}

void csv_out_exact(FILE *file, double value)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE] = "";
    if (!isnan(value) &&
        g_ascii_strtod(g_ascii_formatd(text, sizeof text, "%.15g", value), NULL) != value)
        g_ascii_dtostr(text, sizeof text, value);
    fprintf(file, ",%s", text);
}
