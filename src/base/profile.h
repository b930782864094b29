#pragma once

#include "base/layout.h"

/* Part of the stored format. A judgement: enough to show a job's phases, in 256 bytes for each
 * run. */
#define PROFILE_BINS 64

/* A job's CPU demand over its life, in fixed space: the bins double in width when they run out.
 * A zeroed struct is an empty profile. */
typedef struct {
    double seconds;
    double bin_seconds;
    float core_seconds[PROFILE_BINS];
} Profile;

extern const Layout profile_bins_layout[];

void profile_add(Profile *profile, double seconds, double cores);
/* Mean cores between two ages, over the part that the profile covers; NAN if that is none. */
double profile_mean(const Profile *profile, double from, double to);
