/* Machines made of stand-in drivers, for the command to run on. */
#ifndef TESTS_CLI_DRIVERS_H
#define TESTS_CLI_DRIVERS_H

#include "cli/shell.h"

/* In place of a list of cards: no driver or, for OpenCL, no loader. */
#define NO_LIBRARY "none"

/* Runs `line` with the cards of drivers/stand_in.h, and no real driver. The vendor files are those
 * in ./vendors, which gets the stand-in's unless `opencl` is null. EGL's is ./vendor.json, the
 * cache is ./cache, and libraries are looked for in ./libraries first. */
outcome on_machine(const char *cuda, const char *opencl, const char *line);

#endif
