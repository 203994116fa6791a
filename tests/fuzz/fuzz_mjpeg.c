#include "fuzz.h"

#include "io/camera/mjpeg.h"

#include <string.h>

void make_seeds(void)
{
    add_written_seed("jpg", PXL_FORMAT_YUYV);
    add_seed(LITERAL("\xFF\xD8\xFF\xC0\0\x0B\x08\0\x08\0\x08\1\1\x11\0"
                     "\xFF\xDA\0\x08\1\1\0\0\x3F\0"
                     "\x12\xFF\0\xFF\xD0\x34\xFF\xFF\xD9\0\0"));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    pxl_bytes file;
    pxl_bytes again;
    pxl_image_desc shape;
    if (pxl_mjpeg_complete((pxl_bytes){data, size}, &file, &shape) != PXL_OK)
        return 0;
    CHECK(shape.width > 0 && shape.height > 0);
    /* A whole file needs nothing more. */
    CHECK(pxl_mjpeg_complete(file, &again, &shape) == PXL_OK);
    CHECK(again.size == file.size && memcmp(again.data, file.data, file.size) == 0);
    free((void *)file.data);
    free((void *)again.data);
    return 0;
}
