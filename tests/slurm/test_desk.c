/* The listener over loopback, with stand-ins for munge and the resolver. */

#include "controller.h"

#include <dlfcn.h>
#include <munge.h>
#include <netdb.h>

#include "drivers/slurm/agent_endpoint.h"
#include "io/net/signed.h"

static _Atomic bool resolver_works;

int getaddrinfo(const char *name, const char *service, const struct addrinfo *req,
                struct addrinfo **pai)
{
    if (!resolver_works && !g_strcmp0(name, "n1.invalid"))
        return EAI_AGAIN;
    __typeof__(getaddrinfo) *real;
    *(void **)&real = dlsym(RTLD_NEXT, "getaddrinfo");
    return real("127.0.0.1", service, req, pai);
}

munge_err_t munge_encode(char **cred, munge_ctx_t ctx G_GNUC_UNUSED, const void *buf, int len)
{
    *cred = g_strndup(buf, (size_t)len);
    return EMUNGE_SUCCESS;
}

munge_err_t munge_decode(const char *cred, munge_ctx_t ctx G_GNUC_UNUSED, void **buf, int *len,
                         uid_t *uid, gid_t *gid G_GNUC_UNUSED)
{
    *buf = g_strdup(cred);
    *len = (int)strlen(cred);
    *uid = 0;
    return EMUNGE_SUCCESS;
}

static bool post(const AgentEndpoint *endpoint, GError **error)
{
    g_autofree char *answer = signed_post(&(SignedRoute){.server = endpoint_address(endpoint)},
                                          ENDPOINT_SAMPLES_PATH, "brim samples 1 n1 30", error);
    return answer != NULL;
}

static void only_a_look_up_that_worked_is_remembered(void)
{
    g_autoptr(Home) home = scratch_home();
    Controller slurm = controller();
    g_autoptr(Advisor) advisor = advisor_for(home, &slurm, (AdvisorSetup){0});
    run_cycles(advisor, 1);
    g_autoptr(AgentEndpoint) endpoint = endpoint_open(advisor, "127.0.0.1:0", NULL, NULL);
    g_autoptr(GError) error = NULL;
    g_assert_false(post(endpoint, &error));
    assert_refused(&error, "its own address");
    resolver_works = true;
    g_assert_true(post(endpoint, NULL));
    resolver_works = false;
    g_assert_true(post(endpoint, NULL));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    ADD_TEST(only_a_look_up_that_worked_is_remembered);
    return g_test_run();
}
