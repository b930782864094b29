/* brim-exec: `brim exec` in one word, for places such as a compiler launcher. */

#include "apps/cli/front.h"

int main(int argc G_GNUC_UNUSED, char **argv)
{
    static const Verb verbs[] = {{"exec", command_exec, NULL, ""}, {0}};
    char name[] = "exec";
    argv[0] = name;
    return front_main(verbs, argv);
}
