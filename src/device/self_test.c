/* The test that a device must pass before it is given work. The host works out the answers by
 * itself, so a wrong compiler, copy or parameter layout shows too. */
#include "device/backend.h"

#include "base/checked.h"
#include "device/kernels/interface.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

extern const pxl_module pxl_self_test_module;

static const self_test_params params = {0x9e3779b97f4a7c15, 1.7F, -7};

typedef struct test_sheet {
    self_test_samples questions;
    self_test_results given;
    self_test_results right;
} test_sheet;

static void set_questions(self_test_samples *in)
{
    for (uint32_t i = 0; i < SELF_TEST_SAMPLES; i++) {
        const uint32_t bits = (i + 1) * 2654435761U;
        in->of_u8[i] = (u8)i;
        in->of_u16[i] = (u16)(bits >> 16);
        in->of_i16[i] = (i16)((int32_t)(bits >> 8 & 0xffff) - 32768);
        in->of_u32[i] = bits;
        in->of_i32[i] = (i32)((int64_t)bits + INT32_MIN);
        in->of_f32[i] = (float)in->of_i32[i] / 99991;
    }
}

static void work_out_answers(const self_test_samples *in, uint32_t lanes, self_test_results *out)
{
    uint32_t sum = 0;
    for (uint32_t i = 0; i < SELF_TEST_SAMPLES; i++) {
        const float product = in->of_f32[i] * params.factor;
        out->samples.of_u8[i] = (u8)((255 - i) / 2 + 100);
        out->samples.of_u16[i] = in->of_u16[i] / 3;
        out->samples.of_i16[i] = (i16)(in->of_i16[i] / params.divisor);
        out->samples.of_u32[i] = (u32)(in->of_u32[i] * params.wide_factor >> 32);
        out->samples.of_i32[i] = (i32)floor(ldexp(in->of_i32[i], -(int)(i % 32)));
        out->samples.of_f32[i] = product + (float)in->of_i16[i];
        out->fused[i] = fmaf(in->of_f32[i], params.factor, in->of_i16[i]);
        sum = i % lanes == 0 ? 0 : sum;
        out->scanned[i / lanes * lanes + lanes - 1 - i % lanes] = sum;
        sum += in->of_u16[i];
        out->total += lanes * in->of_u16[i];
    }
}

static pxl_status mark(const test_sheet *sheet)
{
#define PART(name, field)                                                   \
    {                                                                       \
        name, offsetof(self_test_results, field), sizeof sheet->right.field \
    }
    static const struct {
        const char *name;
        size_t offset;
        size_t size;
    } parts[] = {
        PART("u8", samples.of_u8),   PART("u16", samples.of_u16), PART("i16", samples.of_i16),
        PART("u32", samples.of_u32), PART("i32", samples.of_i32), PART("f32", samples.of_f32),
        PART("fma", fused),          PART("scan", scanned),       PART("atomic", total),
    };
#undef PART
    for (size_t i = 0; i < PXL_COUNT(parts); i++)
        if (memcmp((const char *)&sheet->given + parts[i].offset,
                   (const char *)&sheet->right + parts[i].offset, parts[i].size) != 0)
            return PXL_FAIL(PXL_ERROR_NO_DEVICE,
                            "it gave wrong %s answers in the self-test; update its driver, or "
                            "choose another device",
                            parts[i].name);
    return PXL_OK;
}

static pxl_status ask(pxl_queue *queue, pxl_buffer memory, test_sheet *sheet)
{
    pxl_kernel kernel;
    PXL_TRY(pxl_kernel_get(queue->device, &pxl_self_test_module, "self_test", &kernel));
    if (kernel.most_lanes == 0)
        return PXL_FAIL(PXL_ERROR_NO_DEVICE,
                        "its work-groups have fewer than %d lanes; choose another device",
                        KERNEL_LANE_STEP);
    set_questions(&sheet->questions);
    work_out_answers(&sheet->questions, kernel.most_lanes, &sheet->right);
    const pxl_buffer in = pxl_buffer_slice(memory, 0, sizeof sheet->questions);
    const pxl_buffer out = pxl_buffer_slice(memory, in.size, sizeof sheet->given);
    const pxl_launch launch = {.kernel = &kernel,
                               .groups = SELF_TEST_SAMPLES / kernel.most_lanes,
                               .lanes = kernel.most_lanes,
                               .group_bytes = sizeof(self_test_memory),
                               .params = &params,
                               .params_size = sizeof params,
                               .buffers = {in, out}};
    PXL_TRY(pxl_queue_copy(queue, in, pxl_host_buffer(&sheet->questions, in.size), in.size));
    PXL_TRY(pxl_queue_clear(queue, out));
    PXL_TRY(pxl_queue_launch(queue, &launch));
    PXL_TRY(pxl_queue_copy(queue, pxl_host_buffer(&sheet->given, out.size), out, out.size));
    PXL_TRY(pxl_queue_finish(queue));
    return mark(sheet);
}

pxl_status pxl_self_test(pxl_device *device)
{
    test_sheet *sheet = calloc(1, sizeof *sheet);
    if (!sheet)
        return PXL_OUT_OF_MEMORY("the self-test");
    pxl_buffer memory;
    pxl_queue queue = {0};
    pxl_status status = pxl_buffer_allocate(device, PXL_MEMORY_DEVICE,
                                            sizeof sheet->questions + sizeof sheet->given, &memory);
    if (status == PXL_OK)
        status = pxl_queue_create(device, &queue);
    if (status == PXL_OK)
        status = ask(&queue, memory, sheet);
    pxl_queue_destroy(&queue);
    pxl_buffer_free(device, &memory);
    free(sheet);
    return status;
}
