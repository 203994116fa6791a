/* Checking the filter benchmark's results against the CPU. With a crop after the steps, the CPU
 * works out only that part, wherever the steps allow. */
#include "bench/trial.h"

#include "base/checked.h"
#include "bench/bench.h"
#include "report.h"

#include <pixlane/operations.h>

#include <inttypes.h>
#include <string.h>

static const uint64_t corner_sides[3] = {300, 150, 6};

typedef struct reference {
    pxl_device *cpu;
    pxl_pipeline *pipeline;
    pxl_image *input;
    pxl_image *output;
} reference;

static pxl_status differs(void)
{
    return FAIL(PXL_ERROR_DEVICE, "the device's result differs from the CPU's, so its speed would "
                                  "mean nothing; please report this");
}

static pxl_status copy_region(pxl_image *to, const pxl_image *from, const pxl_region *region)
{
    pxl_image *view;
    TRY(pxl_image_view(from, region, &view));
    const pxl_status status = pxl_image_copy(to, view);
    pxl_image_destroy(&view);
    return status;
}

static pxl_status fetch(void *image, const pxl_region *region, const pxl_image_desc *part)
{
    pxl_image *wrapped;
    TRY(pxl_image_wrap(part, &wrapped));
    const pxl_status status = copy_region(wrapped, image, region);
    pxl_image_destroy(&wrapped);
    return status;
}

static pxl_status open_reference(const trial *plan, const pxl_image *input, reference *self)
{
    TRY(pxl_device_open("cpu", NULL, &self->cpu));
    TRY(open_steps(self->cpu, plan->steps, plan->step_count, 0, &self->pipeline));
    pxl_image_desc desc = {.struct_size = sizeof desc};
    TRY(pxl_image_describe(input, &desc));
    const pxl_format_info *format = pxl_format_describe(desc.format);
    if (desc.format != pxl_format_of(format->component_count, format->sample_type))
        return duplicate_image(NULL, input, PXL_MEMORY_HOST, &self->input);
    const pxl_image_desc outline = {sizeof desc,           desc.width,          desc.height,
                                    .format = desc.format, .depth = desc.depth, .kind = desc.kind};
    const pxl_external reader = {sizeof reader, .read = fetch, .user = (void *)input};
    return pxl_image_wrap_external(&outline, &reader, &self->input);
}

static void close_reference(reference *self)
{
    pxl_pipeline_destroy(&self->pipeline);
    pxl_image_destroy(&self->input);
    pxl_image_destroy(&self->output);
    pxl_device_close(&self->cpu);
}

/* Other formats than the plain ones might not come out of a crop as they went in. */
static pxl_status choose_corner(reference *self, const pxl_image_desc *desc, pxl_region *corner)
{
    *corner = (pxl_region){.size = {desc->width, desc->height, desc->depth}};
    const pxl_format_info *format = pxl_format_describe(desc->format);
    size_t index;
    if (desc->format != pxl_format_of(format->component_count, format->sample_type) ||
        pxl_operation_find("crop", &index) != PXL_OK)
        return PXL_OK;
    for (unsigned axis = 0; axis < 3; axis++) {
        corner->origin[axis] = corner->size[axis] - pxl_min(corner->size[axis], corner_sides[axis]);
        corner->size[axis] -= corner->origin[axis];
    }
    char crop[160];
    snprintf(crop, sizeof crop,
             "crop:size=%" PRIu64 "x%" PRIu64 "x%" PRIu64 ",origin=%" PRIu64 "x%" PRIu64
             "x%" PRIu64,
             corner->size[0], corner->size[1], corner->size[2], corner->origin[0],
             corner->origin[1], corner->origin[2]);
    return pxl_pipeline_add_step(self->pipeline, crop);
}

static bool are_equal(const pxl_image *a, const pxl_image *b)
{
    pxl_image_desc first = {.struct_size = sizeof first};
    pxl_image_desc second = first;
    pxl_image_describe(a, &first);
    pxl_image_describe(b, &second);
    for (unsigned plane = 0; plane < PXL_MAX_PLANES; plane++) {
        const uint64_t rows = pxl_format_rows(first.format, plane, first.height);
        for (uint64_t row = 0; row < rows * first.depth; row++) {
            const uint64_t at = row / rows * first.slice_pitch + row % rows * first.pitches[plane];
            if (memcmp((uint8_t *)first.planes[plane] + at, (uint8_t *)second.planes[plane] + at,
                       pxl_format_row_bytes(first.format, plane, first.width)) != 0)
                return false;
        }
    }
    return true;
}

static pxl_status compare_corner(reference *self, const pxl_image *output, pxl_image **copy)
{
    pxl_image_desc desc = {.struct_size = sizeof desc};
    pxl_region corner;
    TRY(pxl_image_describe(output, &desc));
    TRY(choose_corner(self, &desc, &corner));
    TRY(pxl_pipeline_describe_output(self->pipeline, self->input, 0, &desc));
    TRY(pxl_image_create(NULL, &desc, &self->output));
    TRY(pxl_image_create(NULL, &desc, copy));
    TRY(pxl_pipeline_run(self->pipeline, self->input, &self->output, 1));
    TRY(copy_region(*copy, output, &corner));
    return are_equal(*copy, self->output) ? PXL_OK : differs();
}

pxl_status verify_image(const trial *plan, const pxl_image *input, const pxl_image *output)
{
    reference self = {0};
    pxl_image *copy = NULL;
    pxl_status status = open_reference(plan, input, &self);
    if (status == PXL_OK)
        status = compare_corner(&self, output, &copy);
    pxl_image_destroy(&copy);
    close_reference(&self);
    return status;
}

static pxl_status compare_table(reference *self, const pxl_table *table, pxl_table **right)
{
    TRY(pxl_pipeline_run(self->pipeline, self->input, &self->output, 1));
    TRY(pxl_pipeline_take_table(self->pipeline, 0, right));
    const uint64_t rows = pxl_table_rows(table);
    if (rows != pxl_table_rows(*right))
        return differs();
    pxl_column ours = {.struct_size = sizeof ours};
    pxl_column theirs = ours;
    for (size_t i = 0; rows > 0 && pxl_table_column(table, i, &ours) == PXL_OK; i++)
        if (pxl_table_column(*right, i, &theirs) != PXL_OK ||
            memcmp(ours.values, theirs.values, rows * sizeof(int64_t)) != 0)
            return differs();
    return PXL_OK;
}

pxl_status verify_table(const trial *plan, const pxl_image *input, const pxl_table *table)
{
    reference self = {0};
    pxl_table *right = NULL;
    pxl_status status = open_reference(plan, input, &self);
    if (status == PXL_OK)
        status = compare_table(&self, table, &right);
    pxl_table_destroy(&right);
    close_reference(&self);
    return status;
}
