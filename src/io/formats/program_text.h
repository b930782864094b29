#pragma once

/* Places in the text of a program in another language. brim cannot quote for those, so it takes
 * only arguments that stay inside the string, pattern or word that their place is in. */

#include "io/formats/flow.h"

/* For Python, Perl, awk and their like. The advice says how that program takes an argument. */
void program_text_restrict(Flow *flow, const Word *text, const char *advice);
void program_text_restrict_sed(Flow *flow, const Word *text);
