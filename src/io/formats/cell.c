#include "io/formats/cell.h"

#include <float.h>
#include <math.h>
#include <time.h>

#include "base/command.h"
#include "base/units.h"
#include "io/formats/text.h"

/* Sums and squares of anything up to this stay finite, also in single precision. */
#define LARGEST_NUMBER 1e19
/* A longer cell is not tried as a number, since no real one has so many characters. */
#define LONGEST_CELL 63

bool cell_is_unknown(const char *text)
{
    if (!*text || g_ascii_isdigit(*text) || strlen(text) > LONGEST_CELL)
        return !*text;
    g_autofree char *word = g_ascii_strdown(text, -1);
    return command_word_in(word, " - -- ? \342\200\223 \342\200\224 na n/a #n/a nan null"
                                 " \\n none unknown unlimited infinite invalid"
                                 " partition_limit ");
}

/* Whether each mark in text is followed by exactly three digits, as in 12,345,678. */
static bool could_group(const char *text, char mark)
{
    const char *digits = text + strspn(text, "+-"), *at = strchr(text, mark);
    if (at == digits || at - digits > 3 || *digits == '0')
        return false;
    for (; at; at = strchr(at + 1, mark))
        if (strspn(at + 1, G_CSET_DIGITS) != 3)
            return false;
    return true;
}

/* '.' or ','; 0 where the number has neither, and '?' where it could be read both ways. */
static char decimal_mark_of(const char *text, const Spelling *spelling)
{
    const char *point = strrchr(text, '.'), *comma = strrchr(text, ',');
    if (!point == !comma)
        return (char)(!point ? 0 : point > comma ? '.' : ',');
    char mark = point ? '.' : ',', other = point ? ',' : '.';
    if (!could_group(text, mark))
        return mark;
    if (strchr(text, mark) != strrchr(text, mark))
        return other;
    if (spelling->decimal_mark)
        return spelling->decimal_mark;
    return (char)(point || spelling->separator == ',' ? '.'
                  : spelling->separator == ';'        ? ','
                                                      : '?');
}

/* Returns the length of a space or apostrophe that may separate thousands. */
static size_t gap_length(const char *text)
{
    return *text == '\'' ? 1 : g_ascii_isdigit(*text) ? 0 : text_space_length(text);
}

/* NAN unless all of text is a number with this decimal mark. */
static double read_number(const char *text, char mark)
{
    char plain[LONGEST_CELL + 1], grouping = mark == ',' ? '.' : ',';
    if (strlen(text) > LONGEST_CELL || (strchr(text, grouping) && !could_group(text, grouping)))
        return NAN;
    size_t length = 0;
    for (const char *at = text; *at; at++) {
        size_t gap = gap_length(at);
        if (gap && length && strspn(at + gap, G_CSET_DIGITS) == 3)
            at += gap;
        if (*at != grouping)
            plain[length++] = (char)(*at == mark ? '.' : *at);
    }
    plain[length] = '\0';
    char *end;
    double value = g_ascii_strtod(plain, &end);
    return length && !*end && !strpbrk(plain, "xX") && fabs(value) <= LARGEST_NUMBER ? value : NAN;
}

static bool is_numeric(const char *text)
{
    while (gap_length(text += strspn(text, G_CSET_DIGITS ".,+-eE")))
        text += gap_length(text);
    return !*text;
}

/* Most cells are whole numbers, and the general way would take most of the reading time. */
static bool read_whole(const char *text, double *value)
{
    int64_t whole = 0;
    size_t length = 0;
    for (; g_ascii_isdigit(text[length]) && length < DBL_DIG; length++)
        whole = 10 * whole + (text[length] - '0');
    *value = (double)whole;
    return length && !text[length];
}

bool cell_number(const char *text, Spelling *spelling, double *value, GError **error)
{
    if (read_whole(text, value))
        return true;
    *value = NAN;
    if (cell_is_unknown(text))
        return true;
    char mark = decimal_mark_of(text, spelling);
    if (mark == '?')
        return error_set(error, ERROR_USAGE,
                         "the comma in '%.60s' could mark decimals or thousands; write numbers "
                         "with a decimal point and no grouping",
                         text);
    *value = read_number(text, mark);
    if (isnan(*value))
        return error_set(error, ERROR_USAGE, "'%.60s' is not a number", text);
    if (mark && spelling->decimal_mark && mark != spelling->decimal_mark)
        return error_set(error, ERROR_USAGE,
                         "'%.60s' does not fit earlier numbers, whose decimal mark was '%c'; write "
                         "numbers with a decimal point and no grouping",
                         text, spelling->decimal_mark);
    if (mark)
        spelling->decimal_mark = mark;
    return true;
}

bool cell_convert(double *value, double worth, const char *known, GError **error)
{
    if (isnan(*value))
        return true;
    *value *= worth;
    return fabs(*value) <= LARGEST_NUMBER ||
           error_set(error, ERROR_USAGE, "cannot convert from that unit; use one such as %s",
                     known);
}

static double worth_of(const char *unit, bool (*parse)(const char *, double *, GError **))
{
    if (!unit)
        return 1;
    g_autofree char *one = g_strconcat("1 ", unit, NULL);
    double worth;
    return parse(one, &worth, NULL) ? worth : NAN;
}

static bool to_seconds(double *value, const char *unit, GError **error)
{
    return cell_convert(value, worth_of(unit, units_parse_duration), "ms, s, min or h", error);
}

bool cell_duration(const char *text, Spelling *spelling, double *seconds, GError **error)
{
    if (is_numeric(text) || cell_is_unknown(text))
        return cell_number(text, spelling, seconds, error) &&
               to_seconds(seconds, spelling->unit, error);
    /* Python writes "1 day, 2:03:04", and pandas "0 days 02:03:04". */
    size_t digits = strspn(text, G_CSET_DIGITS);
    if (!digits || !g_str_has_prefix(text + digits, " day") || !strchr(text, ':'))
        return units_parse_duration(text, seconds, error);
    const char *clock = text + digits + strspn(text + digits, " days,");
    g_autofree char *joined = g_strdup_printf("%.*s-%s", (int)digits, text, clock);
    return units_parse_duration(joined, seconds, error);
}

bool cell_size(const char *text, Spelling *spelling, double *bytes, GError **error)
{
    if (is_numeric(text) || cell_is_unknown(text))
        return cell_number(text, spelling, bytes, error) &&
               cell_convert(bytes, worth_of(spelling->unit, units_parse_size), "bytes, MB or GB",
                            error);
    g_autofree char *pointed = g_strdup(text);
    return units_parse_size(spelling->separator == ';' ? g_strdelimit(pointed, ",", '.') : text,
                            bytes, error);
}

static const char *parse_any(const char *text, const char *const *formats, struct tm *parts)
{
    for (; *formats; formats++) {
        struct tm trial = *parts;
        const char *rest = strptime(text, *formats, &trial);
        /* %Y would also take the 17 of 17/08/15. */
        if (rest && trial.tm_year >= 0) {
            *parts = trial;
            return rest;
        }
    }
    return NULL;
}

/* NAN if the text is no date, with day and month in this order where they are numbers. */
static double read_date(const char *text, DateOrder order)
{
    bool day_first = order == DATES_DAY_FIRST;
    const char *const dates[] = {"%Y-%m-%d",
                                 "%Y/%m/%d",
                                 "%d.%m.%Y",
                                 day_first ? "%d/%m/%Y" : "%m/%d/%Y",
                                 day_first ? "%d-%m-%Y" : "%m-%d-%Y",
                                 day_first ? "%d/%m/%y" : "%m/%d/%y",
                                 "%d %b %Y",
                                 "%d-%b-%Y",
                                 "%d-%b-%y",
                                 "%b %d, %Y",
                                 "%b %d %Y",
                                 "%a %b %d %T %Y",
                                 NULL};
    const char *const clocks[] = {"%I:%M:%S %p", "%I:%M %p", "%T", "%R", "", NULL};
    struct tm parts = {.tm_isdst = -1};
    const char *rest = parse_any(text, dates, &parts);
    if (!rest || !g_date_valid_dmy((GDateDay)parts.tm_mday, (GDateMonth)(parts.tm_mon + 1),
                                   (GDateYear)(parts.tm_year + 1900)))
        return NAN;
    rest = parse_any(rest + strspn(rest, "T, "), clocks, &parts);
    char *end = NULL;
    double fraction = *rest == '.' && g_ascii_isdigit(rest[1]) ? g_ascii_strtod(rest, &end) : 0;
    rest = end ? end : rest;
    if (!*rest)
        return (double)mktime(&parts) + fraction;
    rest = parse_any(rest, (const char *const[]){" UTC", " GMT", " %z", NULL}, &parts);
    double offset = (double)parts.tm_gmtoff;
    return rest && !*rest ? (double)timegm(&parts) - offset + fraction : NAN;
}

/* A spreadsheet may write dates as days since 1900. Read as seconds, years of them would span only
 * minutes. */
static bool check_seconds(const char *text, Spelling *spelling, double value, GError **error)
{
    const double year_2000 = 36526, year_2050 = 54789;
    if (!spelling->counts_seconds && value > year_2000 && value < year_2050 &&
        value != floor(value))
        return error_set(error, ERROR_USAGE,
                         "'%.60s' looks like a spreadsheet's count of days; format the column as "
                         "dates, or give whole seconds",
                         text);
    spelling->counts_seconds |= !isnan(value);
    return true;
}

/* Whether text is as the pattern, in which 9 stands for any digit, and 5 for one up to 5. */
static bool has_pattern(const char *text, const char *pattern)
{
    for (; *pattern; text++, pattern++)
        if (g_ascii_isdigit(*pattern) ? *text < '0' || *text > *pattern : *text != *pattern)
            return false;
    return !*text;
}

static int two_digits(const char *text)
{
    return 10 * (text[0] - '0') + text[1] - '0';
}

/* A date as sacct writes it. NAN for any other. */
static double read_usual_date(const char *text, Spelling *spelling)
{
    const size_t length = sizeof spelling->hours->text - 1;
    if (!has_pattern(text, "9999-99-99T99:59:59"))
        return NAN;
    int slot =
        (two_digits(text + length - 5) * 24 + two_digits(text + length - 2)) % CELL_KNOWN_HOURS;
    if (memcmp(spelling->hours[slot].text, text, length) != 0) {
        memcpy(spelling->hours[slot].text, text, length);
        g_autofree char *hour = g_strconcat(spelling->hours[slot].text, ":00", NULL);
        spelling->hours[slot].seconds = read_date(hour, DATES_UNSTATED);
    }
    return spelling->hours[slot].seconds + 60 * two_digits(text + length + 1) +
           two_digits(text + length + 4);
}

bool cell_time(const char *text, Spelling *spelling, double *seconds, GError **error)
{
    *seconds = read_usual_date(text, spelling);
    if (!isnan(*seconds))
        return true;
    bool has_unit = spelling->unit && !command_word_in(spelling->unit, " unix epoch utc ");
    if (cell_is_unknown(text) || !isnan(read_number(text, '.')) || !isnan(read_number(text, ',')))
        return cell_number(text, spelling, seconds, error) &&
               (has_unit ? to_seconds(seconds, spelling->unit, error)
                         : check_seconds(text, spelling, *seconds, error));
    *seconds = read_date(text, spelling->dates);
    if (spelling->dates == DATES_UNSTATED && strspn(text, G_CSET_DIGITS) <= 2) {
        double day_first = read_date(text, DATES_DAY_FIRST);
        if (fabs(day_first - *seconds) > 0)
            return error_set(error, ERROR_USAGE,
                             "'%.60s' could have the day or the month first; say which with "
                             "--dates dmy or --dates mdy",
                             text);
        *seconds = fmax(*seconds, day_first);
    }
    return !isnan(*seconds) ||
           error_set(error, ERROR_USAGE,
                     "'%.60s' is neither seconds nor a date such as 2026-03-01T14:05:00", text);
}
