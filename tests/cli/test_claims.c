/* The record of output names, over a run of any length. */
#include "claims.h"

#include "io/scratch.h"

#include <stdio.h>

static void a_long_run_remembers_few_names_and_still_finds_a_clash(void **state)
{
    (void)state;
    claims all = CLAIMS_INIT;
    forget_outputs(&all);
    assert_ok(claim_output(&all, "first.jpg"));
    write_file("first.jpg", LITERAL("a"));
    assert_ok(claim_output(&all, "second.jpg"));
    write_file("second.jpg", LITERAL("b"));
    for (unsigned i = 0; i < 100000; i++) {
        char name[32];
        snprintf(name, sizeof name, "%u.jpg", i);
        assert_ok(claim_output(&all, name));
    }
    assert_in_range((all.outputs.capacity + all.older.capacity) * sizeof(file_key), 1, 1 << 20);
    assert_fails(claim_output(&all, "99999.jpg"), PXL_ERROR_ARGUMENT, "two results");
    assert_fails(claim_output(&all, "./second.jpg"), PXL_ERROR_ARGUMENT, "two results");
    /* A file from before the run may be replaced. */
    assert_ok(claim_output(&all, "/bin/sh"));
    clear_claims(&all);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(a_long_run_remembers_few_names_and_still_finds_a_clash),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
