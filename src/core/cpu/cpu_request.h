#pragma once

/* How many CPUs to request, from the cores that like jobs kept busy on average. */

/* Whole CPUs for a job that keeps so many cores busy. */
double cpu_request_for(double cores);
/* The most times as long that such a job can take with fewer CPUs than it had. */
double cpu_request_slowdown(double cores, double had, double fewer);
