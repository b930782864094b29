#include "drivers/kube/trouble.h"

#include "io/report/terminal.h"

void trouble_note(Trouble *trouble, const char *doing, const GError *error)
{
    if (error && !trouble->is_present)
        terminal_say("%s fails, and is tried again: %s", doing, error->message);
    else if (!error && trouble->is_present)
        terminal_say("%s works again", doing);
    trouble->is_present = error != NULL;
}
