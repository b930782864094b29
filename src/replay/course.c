#include "replay/course.h"

#include <glib.h>

static void double_bins(Course *course)
{
    for (size_t bin = 0; bin < COURSE_BINS; bin++) {
        size_t pair = 2 * bin;
        course->sums[bin] = pair < COURSE_BINS ? course->sums[pair] + course->sums[pair + 1] : 0;
        course->highs[bin] =
            pair < COURSE_BINS ? MAX(course->highs[pair], course->highs[pair + 1]) : 0;
    }
    course->doublings++;
}

void course_add(Course *course, size_t step, double value)
{
    while (step >> course->doublings >= COURSE_BINS)
        double_bins(course);
    size_t bin = step >> course->doublings;
    course->latest = value + (step < course->steps ? course->latest : 0);
    course->steps = step + 1;
    course->sums[bin] += value;
    course->highs[bin] = MAX(course->highs[bin], course->latest);
}

size_t course_legs(const Course *course)
{
    return course->steps ? ((course->steps - 1) >> course->doublings) + 1 : 0;
}

Leg course_leg(const Course *course, size_t place)
{
    size_t first = place << course->doublings;
    double steps = (double)(MIN((place + 1) << course->doublings, course->steps) - first);
    return (Leg){(double)first + (steps - 1) / 2, course->sums[place] / steps,
                 course->highs[place]};
}
