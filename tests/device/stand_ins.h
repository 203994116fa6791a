/* The stand-in drivers, loaded into a test's own process in place of any real ones. */
#ifndef TESTS_DEVICE_STAND_INS_H
#define TESTS_DEVICE_STAND_INS_H

#include "drivers/stand_in.h"
#include "support/check.h"

/* Each has one card, which tests may change while no device is open. */
extern stand_in_state *cuda_stand_in;
extern stand_in_state *opencl_stand_in;

/* An empty folder, which PIXLANE_CACHE names. */
extern char cache_folder[];

/* Set-up and tear-down for each test. The second fails the test if it left the driver an object. */
int reset_stand_ins(void **state);
int check_stand_ins(void **state);

#define STAND_IN_TEST(test) cmocka_unit_test_setup_teardown(test, reset_stand_ins, check_stand_ins)

#endif
