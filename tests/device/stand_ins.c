#include "device/stand_ins.h"

#include "support/target.h"

#include <dlfcn.h>
#include <ftw.h>
#include <stdio.h>

#define FOLDER_PATTERN "/tmp/pixlane-cache-XXXXXX"

stand_in_state *cuda_stand_in;
stand_in_state *opencl_stand_in;
char cache_folder[sizeof FOLDER_PATTERN];
static card usual_card;

/* A library that is already loaded is the one that a later dlopen() of its name finds. */
static stand_in_state *load(const char *relative)
{
    char path[4096];
    path_beside_test(relative, path, sizeof path);
    void *library = dlopen(path, RTLD_NOW);
    if (!library)
        FAIL("%s", dlerror());
    return dlsym(library, "stand_in");
}

static void load_both(void)
{
    char vendors[4096];
    path_beside_test("drivers/opencl/", vendors, sizeof vendors);
    setenv("OCL_ICD_VENDORS", vendors, true);
    unsetenv("OCL_ICD_FILENAMES");
    setenv("STAND_IN_CUDA", "gb=8", true);
    setenv("STAND_IN_OPENCL", "gb=8", true);
    cuda_stand_in = load("drivers/cuda/libcuda.so.1");
    opencl_stand_in = load("drivers/opencl/libstand-in-opencl.so");
    usual_card = cuda_stand_in->cards[0];
}

int reset_stand_ins(void **state)
{
    (void)state;
    if (!cuda_stand_in)
        load_both();
    cuda_stand_in->cards[0] = opencl_stand_in->cards[0] = usual_card;
    cuda_stand_in->fault = opencl_stand_in->fault = (struct fault){0};
    cuda_stand_in->objects = opencl_stand_in->objects = 0;
    memcpy(cache_folder, FOLDER_PATTERN, sizeof cache_folder);
    assert_non_null(mkdtemp(cache_folder));
    return setenv("PIXLANE_CACHE", cache_folder, true);
}

static int remove_entry(const char *path, const struct stat *about, int type, struct FTW *place)
{
    (void)about;
    (void)type;
    (void)place;
    return remove(path);
}

int check_stand_ins(void **state)
{
    (void)state;
    assert_int_equal(cuda_stand_in->objects, 0);
    assert_int_equal(opencl_stand_in->objects, 0);
    return nftw(cache_folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}
