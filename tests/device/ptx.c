/* The PTX that serves old cards and drivers. A build without clang has none. */
#include "device/module.h"
#include "support/check.h"

#include <stdio.h>

#define MODULE(name) extern const pxl_module pxl_##name##_module;
#include "kernel_modules.h"
#undef MODULE

static void check_module(const pxl_module *module)
{
    const char *ptx = module->cuda_ptx;
    if (!ptx)
        FAIL("module %s has no PTX", module->name);
    assert_contains(ptx, "\n.version 6.0\n");
    /* PTX runs on its target and every later one, the Tesla P4's sm_61 among them. */
    assert_contains(ptx, "\n.target sm_50\n");
    if (strstr(ptx, ".extern .func"))
        FAIL("module %s calls a library that the driver does not have", module->name);
    for (size_t i = 0; i < module->kernel_count; i++) {
        char entry[128];
        snprintf(entry, sizeof entry, ".entry %s(", module->kernels[i].name);
        assert_contains(ptx, entry);
    }
}

TEST(every_module_has_ptx_6_for_maxwell_and_later)
{
    if (!BUILT_WITH_CLANG)
        skip();
#define MODULE(name) check_module(&pxl_##name##_module);
#include "kernel_modules.h" /* NOLINT(readability-duplicate-include) */
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_module_has_ptx_6_for_maxwell_and_later),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
