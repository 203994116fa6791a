/* pixlane/nvbuf.h, against the double. */
#define PXL_NVBUF_NEWER_FORMATS
#include <pixlane/nvbuf.h>

#include "base/checked.h"
#include "device/cuda/driver.h"
#include "support/reference.h"
#include "support/target.h"

#define WIDTH 322
#define HEIGHT 242

#define DESCRIBE(name, layout) {#name, layout},
static const struct {
    const char *name;
    const char *layout;
} formats[] = {DOUBLE_FORMATS(DESCRIBE)};

static NvBufSurface *create_surface(NvBufSurfaceColorFormat format, NvBufSurfaceMemType type)
{
    NvBufSurface *surface = NULL;
    NvBufSurfaceCreateParams wanted = {WIDTH, HEIGHT, format, NVBUF_LAYOUT_PITCH, type};
    if (NvBufSurfaceCreate(&surface, 2, &wanted) != 0)
        FAIL("cannot create a surface");
    return surface;
}

/* Has the camera write a picture, whose colour is what the format's name says. */
static picture shoot(NvBufSurfaceParams *buffer, uint64_t seed)
{
    const char *name = formats[buffer->colorFormat].name;
    picture_spec spec = {WIDTH, HEIGHT, .seed = seed};
    assert_ok(pxl_format_parse(formats[buffer->colorFormat].layout, &spec.format, NULL));
    const bool is_rgb = pxl_format_describe(spec.format)->model == PXL_MODEL_RGB;
    spec.range = is_rgb || strstr(name, "_ER") ? PXL_RANGE_FULL : PXL_RANGE_LIMITED;
    spec.matrix = strstr(name, "_709")    ? PXL_MATRIX_BT709
                  : strstr(name, "_2020") ? PXL_MATRIX_BT2020
                                          : PXL_MATRIX_BT601;
    picture made = picture_make(spec);
    const NvBufSurfacePlaneParams *planes = &buffer->planeParams;
    for (unsigned i = 0; i < planes->num_planes; i++) {
        const unsigned from = strstr(name, "YVU420")  ? (3 - i) % 3
                              : strstr(name, "B8_G8") ? 2 - i
                                                      : i;
        for (int64_t y = 0; y < (int64_t)pxl_format_rows(spec.format, i, HEIGHT); y++)
            memcpy(buffer->written + planes->offset[i] + y * planes->pitch[i],
                   (const uint8_t *)made.desc.planes[from] + y * made.desc.pitches[from],
                   pxl_format_row_bytes(spec.format, i, WIDTH));
    }
    return made;
}

static void assert_shows(pxl_nvbuf *buffer, picture made, pxl_upload_path path)
{
    const pxl_image *image;
    pxl_bytes file;
    pxl_jpeg_encoder *encoder = create_encoder(target, NULL);
    assert_ok(pxl_nvbuf_acquire(buffer, &image));
    assert_int_equal(pxl_upload_path_of(image, target, NULL),
                     target_is("cpu") ? PXL_UPLOAD_NONE : path);
    assert_ok(pxl_jpeg_encode(encoder, image, NULL, &file));
    assert_file_is_right(file, &made, NULL);
    pxl_jpeg_encoder_destroy(&encoder);
    picture_free(&made);
}

static void assert_nothing_is_registered(void)
{
    assert_null(target->registrations);
}

TEST(a_surface_is_mapped_once_and_synced_for_each_frame)
{
    for (int type = NVBUF_MEM_SURFACE_ARRAY; type <= NVBUF_MEM_DEFAULT; type++) {
        NvBufSurface *surface = create_surface(NVBUF_COLOR_FORMAT_NV12, type);
        surface->before_unmap = assert_nothing_is_registered;
        pxl_nvbuf *buffer;
        assert_ok(pxl_nvbuf_open(target, surface, 1, NULL, &buffer));
        for (uint64_t seed = 0; seed < 3; seed++)
            assert_shows(buffer, shoot(&surface->surfaceList[1], seed), PXL_UPLOAD_REGISTERED);
        pxl_nvbuf_close(&buffer);
        assert_string_equal(surface->calls, "M1S1S1S1U1");
        assert_int_equal(NvBufSurfaceDestroy(surface), 0);
    }
}

TEST(every_format_has_the_colour_of_its_name)
{
    for (size_t format = 0; format < PXL_COUNT(formats); format++) {
        NvBufSurface *surface = create_surface(format, NVBUF_MEM_SURFACE_ARRAY);
        pxl_nvbuf *buffer;
        assert_ok(pxl_nvbuf_open(target, surface, 0, NULL, &buffer));
        assert_shows(buffer, shoot(surface->surfaceList, format), PXL_UPLOAD_REGISTERED);
        pxl_nvbuf_close(&buffer);
        assert_int_equal(NvBufSurfaceDestroy(surface), 0);
    }
}

TEST(a_mapping_of_the_callers_is_used_and_left)
{
    NvBufSurface *surface = create_surface(NVBUF_COLOR_FORMAT_UYVY, NVBUF_MEM_SURFACE_ARRAY);
    pxl_nvbuf *buffer;
    assert_int_equal(NvBufSurfaceMap(surface, 0, -1, NVBUF_MAP_READ), 0);
    assert_ok(pxl_nvbuf_open(target, surface, 0, NULL, &buffer));
    assert_shows(buffer, shoot(surface->surfaceList, 1), PXL_UPLOAD_REGISTERED);
    pxl_nvbuf_close(&buffer);
    assert_string_equal(surface->calls, "M0S0");
    assert_int_equal(NvBufSurfaceUnMap(surface, 0, -1), 0);
    assert_int_equal(NvBufSurfaceDestroy(surface), 0);
}

/* With `memory` behind dataPtr, or null for the double's own. */
static void check_pointer_type(NvBufSurfaceMemType type, void *memory, pxl_upload_path path)
{
    NvBufSurface *surface = create_surface(NVBUF_COLOR_FORMAT_NV12_709, type);
    NvBufSurfaceParams *params = surface->surfaceList;
    params->dataPtr = memory ? memory : params->written;
    pxl_nvbuf *buffer;
    assert_ok(pxl_nvbuf_open(target, surface, 0, NULL, &buffer));
    for (uint64_t seed = 0; seed < 2; seed++) {
        const picture made = shoot(params, seed);
        if (memory) {
            assert_int_equal(pxl_cuda.cuMemcpyAsync((uintptr_t)memory, (uintptr_t)params->written,
                                                    params->dataSize, NULL),
                             0);
            assert_int_equal(pxl_cuda.cuStreamSynchronize(NULL), 0);
        }
        assert_shows(buffer, made, path);
    }
    pxl_nvbuf_close(&buffer);
    assert_string_equal(surface->calls, "");
    assert_int_equal(NvBufSurfaceDestroy(surface), 0);
}

TEST(host_memory_is_read_through_its_pointer)
{
    check_pointer_type(NVBUF_MEM_SYSTEM, NULL, PXL_UPLOAD_REGISTERED);
    if (target_is("cuda"))
        return;
    check_pointer_type(NVBUF_MEM_CUDA_PINNED, NULL, PXL_UPLOAD_STAGED);
    check_pointer_type(NVBUF_MEM_CUDA_UNIFIED, NULL, PXL_UPLOAD_STAGED);
}

TEST(cuda_memory_is_used_where_it_is)
{
    if (!target_is("cuda"))
        skip();
    int (*allocate_managed)(cuda_address * address, size_t size, unsigned flags);
    char why[256];
    void *symbol =
        pxl_library_symbol(pxl_library_open("libcuda.so.1", why, sizeof why), "cuMemAllocManaged");
    memcpy(&allocate_managed, &symbol, sizeof symbol);
    const size_t size = 1 << 20;
    void *pinned;
    cuda_address on_device;
    cuda_address unified;
    assert_int_equal(pxl_cuda.cuCtxPushCurrent(target->state), 0);
    assert_int_equal(pxl_cuda.cuMemHostAlloc(&pinned, size, 0), 0);
    assert_int_equal(pxl_cuda.cuMemAlloc(&on_device, size), 0);
    assert_int_equal(allocate_managed(&unified, size, 1), 0);
    check_pointer_type(NVBUF_MEM_CUDA_PINNED, pinned, PXL_UPLOAD_PINNED);
    check_pointer_type(NVBUF_MEM_CUDA_DEVICE, (void *)(uintptr_t)on_device, PXL_UPLOAD_NONE);
    check_pointer_type(NVBUF_MEM_DEFAULT, (void *)(uintptr_t)on_device, PXL_UPLOAD_NONE);
    check_pointer_type(NVBUF_MEM_CUDA_UNIFIED, (void *)(uintptr_t)unified, PXL_UPLOAD_NONE);
    pxl_cuda.cuMemFreeHost(pinned);
    pxl_cuda.cuMemFree(on_device);
    pxl_cuda.cuMemFree(unified);
    pxl_cuda.cuCtxPopCurrent(&pinned);
}

static void assert_not_opened(NvBufSurface *surface, uint32_t index, pxl_status status,
                              const char *words)
{
    pxl_nvbuf *buffer;
    assert_fails(pxl_nvbuf_open(target, surface, index, NULL, &buffer), status, words);
    pxl_nvbuf_close(&buffer);
}

TEST(what_cannot_be_read_is_refused_with_its_fix)
{
    NvBufSurface *surface = create_surface(NVBUF_COLOR_FORMAT_NV12, NVBUF_MEM_CUDA_ARRAY);
    NvBufSurfaceParams *params = surface->surfaceList;
    const NvBufSurfaceParams sound = *params;
    assert_not_opened(surface, 0, PXL_ERROR_UNSUPPORTED, "as NVBUF_MEM_SURFACE_ARRAY");
    surface->memType = NVBUF_MEM_CUDA_DEVICE;
    assert_not_opened(surface, 0, PXL_ERROR_ARGUMENT, "CUDA");
    surface->memType = NVBUF_MEM_SURFACE_ARRAY;
    assert_not_opened(surface, 2, PXL_ERROR_ARGUMENT, "below its batchSize");
    params->layout = NVBUF_LAYOUT_BLOCK_LINEAR;
    assert_not_opened(surface, 0, PXL_ERROR_UNSUPPORTED, "allocate it with NVBUF_LAYOUT_PITCH");
    *params = sound;
    params->colorFormat = NVBUF_COLOR_FORMAT_LAST;
    assert_not_opened(surface, 0, PXL_ERROR_UNSUPPORTED, "convert it to NV12");
    params->colorFormat = NVBUF_COLOR_FORMAT_UYVY;
    assert_not_opened(surface, 0, PXL_ERROR_ARGUMENT, "has 2 planes, and uyvy422 has 1");
    *params = sound;
    params->height *= 4;
    assert_not_opened(surface, 0, PXL_ERROR_ARGUMENT, "runs past");
    assert_string_equal(surface->calls, "");
    *params = sound;
    params->mappedAddr.addr[0] = params->written;
    assert_not_opened(surface, 0, PXL_ERROR_ARGUMENT, "plane 1 of the surface is not mapped");
    *params = sound;
    params->bufferDesc = INT32_MAX;
    assert_not_opened(surface, 0, PXL_ERROR_IO, "NvBufSurfaceMap failed");
    *params = sound;

    pxl_nvbuf *buffer;
    const pxl_image *image;
    assert_ok(pxl_nvbuf_open(target, surface, 0, NULL, &buffer));
    params->bufferDesc++;
    assert_fails(pxl_nvbuf_acquire(buffer, &image), PXL_ERROR_ARGUMENT, "open it again");
    params->bufferDesc--;
    void *mapped = params->mappedAddr.addr[0];
    params->mappedAddr.addr[0] = params->written;
    assert_fails(pxl_nvbuf_acquire(buffer, &image), PXL_ERROR_ARGUMENT, "open it again");
    params->mappedAddr.addr[0] = mapped;
    pxl_nvbuf_close(&buffer);
    assert_string_equal(surface->calls, "M0M0U0");
    assert_int_equal(NvBufSurfaceDestroy(surface), 0);
}

int main(int argc, char **argv)
{
    (void)argc;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_surface_is_mapped_once_and_synced_for_each_frame),
        cmocka_unit_test(every_format_has_the_colour_of_its_name),
        cmocka_unit_test(a_mapping_of_the_callers_is_used_and_left),
        cmocka_unit_test(host_memory_is_read_through_its_pointer),
        cmocka_unit_test(cuda_memory_is_used_where_it_is),
        cmocka_unit_test(what_cannot_be_read_is_refused_with_its_fix),
    };
    return RUN_ON_TARGET(tests, argv);
}
