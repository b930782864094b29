/* What $(MAKE) runs within `brim build`: make, with the library of preload_main.c. Only libc, since
 * a build may start hundreds. */

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "io/host/build_variables.h"

int main(int argc __attribute__((unused)), char **argv)
{
    const char *library = getenv(BUILD_PRELOAD), *others = getenv("LD_PRELOAD");
    const char *make = getenv(BUILD_MAKE);
    char *list = NULL;
    if (library && asprintf(&list, "%s%s%s", library, others ? ":" : "", others ? others : "") > 0)
        setenv("LD_PRELOAD", list, 1);
    free(list);
    char name[] = "make";
    argv[0] = name;
    execvp(make ? make : name, argv);
    fprintf(stderr, "brim: cannot run make: %s\n", strerror(errno));
    return 127;
}
