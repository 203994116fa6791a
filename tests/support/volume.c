#include "support/volume.h"

#include "pipeline/pipeline.h"

#include <float.h>
#include <math.h>
#include <stdio.h>

static const struct {
    double least;
    double most;
} ranges[] = {
    [PXL_SAMPLE_U8] = {0, UINT8_MAX},          [PXL_SAMPLE_U16] = {0, UINT16_MAX},
    [PXL_SAMPLE_I16] = {INT16_MIN, INT16_MAX}, [PXL_SAMPLE_U32] = {0, UINT32_MAX},
    [PXL_SAMPLE_I32] = {INT32_MIN, INT32_MAX}, [PXL_SAMPLE_F32] = {-1000, 1000},
};

static pxl_sample_type type_of(const volume *of)
{
    return pxl_format_describe(of->desc.format)->sample_type;
}

double volume_get(const volume *of, size_t index)
{
    const void *samples = of->desc.planes[0];
    switch (type_of(of)) {
    case PXL_SAMPLE_U8:
        return ((const uint8_t *)samples)[index];
    case PXL_SAMPLE_U16:
        return ((const uint16_t *)samples)[index];
    case PXL_SAMPLE_I16:
        return ((const int16_t *)samples)[index];
    case PXL_SAMPLE_U32:
        return ((const uint32_t *)samples)[index];
    case PXL_SAMPLE_I32:
        return ((const int32_t *)samples)[index];
    default:
        return ((const float *)samples)[index];
    }
}

void volume_set(volume *of, size_t index, double value)
{
    const size_t size = of->bytes / of->samples;
    uint8_t *sample = (uint8_t *)of->desc.planes[0] + index * size;
    if (type_of(of) == PXL_SAMPLE_F32)
        memcpy(sample, &(float){(float)value}, size);
    else
        memcpy(sample, &(int64_t){(int64_t)value}, size);
}

static double blob_at(const volume *of, size_t index, uint64_t seed)
{
    const size_t pixel = index / pxl_format_describe(of->desc.format)->component_count;
    const size_t x = pixel % of->desc.width;
    const size_t y = pixel / of->desc.width % of->desc.height;
    const size_t z = pixel / of->desc.width / of->desc.height;
    /* Each row is shifted, so that the patches have ragged edges. */
    uint64_t row = seed + y * 977 + z * 131071;
    uint64_t patch = seed + (x + random_below(&row, 3)) / 7 + y / 5 * 4099 + z / 3 * 1000003;
    const uint32_t drawn = random_below(&patch, 16);
    return drawn < 9 ? 0 : drawn - 8;
}

static double drawn_sample(pxl_sample_type type, volume_content content, uint64_t *seed)
{
    static const double odd_floats[] = {NAN,     -NAN,     INFINITY, -INFINITY, -0.0,   0,
                                        FLT_MAX, -FLT_MAX, FLT_MIN,  1e-40,     -1e-42, 0.5};
    const double least = ranges[type].least;
    const double most = ranges[type].most;
    if (content == VOLUME_EXTREMES && type == PXL_SAMPLE_F32 && random_below(seed, 200) == 0)
        return odd_floats[random_below(seed, sizeof odd_floats / sizeof odd_floats[0])];
    if (content == VOLUME_EXTREMES && random_below(seed, 2))
        return random_below(seed, 2) ? least : most;
    return least + (double)(random_next(seed) >> 11) / 0x1p53 * (most - least + 0.999);
}

static volume volume_of(pxl_image *image)
{
    volume made = {.image = image, .desc.struct_size = sizeof made.desc};
    assert_ok(pxl_image_describe(image, &made.desc));
    const pxl_format_info *format = pxl_format_describe(made.desc.format);
    for (unsigned i = 0; i < format->plane_count; i++)
        made.bytes += (size_t)made.desc.pitches[i] * made.desc.depth *
                      pxl_format_rows(made.desc.format, i, made.desc.height);
    made.samples = made.bytes / format->sample_bytes;
    return made;
}

volume volume_make(pxl_image_desc desc, volume_content content, uint64_t seed)
{
    pxl_image *image;
    desc.struct_size = sizeof desc;
    assert_ok(pxl_image_create(NULL, &desc, &image));
    volume made = volume_of(image);
    memset(made.desc.planes[0], 0, made.bytes);
    uint64_t state = seed;
    for (size_t i = 0; i < made.samples && content != VOLUME_ZEROS; i++)
        volume_set(&made, i,
                   content == VOLUME_BLOBS ? blob_at(&made, i, seed)
                                           : drawn_sample(type_of(&made), content, &state));
    return made;
}

void volume_free(volume *made)
{
    pxl_image_destroy(&made->image);
}

static pxl_status add_steps(pxl_pipeline *pipeline, const char *steps, const volume *other)
{
    pxl_status status = PXL_OK;
    for (const char *next = steps; *next && status == PXL_OK; next += *next == ' ') {
        char step[1024];
        next += snprintf(step, sizeof step, "%.*s", (int)strcspn(next, " "), next);
        status = strcmp(step, "-o") == 0 ? pxl_pipeline_add_output(pipeline)
                                         : pxl_pipeline_add_step(pipeline, step);
    }
    const char *name;
    for (size_t i = 0; other && (name = pxl_pipeline_wanted_image(pipeline, i)); i++)
        if (strcmp(name, "other") == 0)
            assert_ok(pxl_pipeline_set_image(pipeline, name, other->image));
    return status;
}

static pxl_pipeline *empty_pipeline(run_options options)
{
    const pxl_pipeline_options own = {.struct_size = sizeof own,
                                      .memory_limit = options.memory_limit,
                                      .keep_alpha = options.keep_alpha};
    pxl_pipeline *pipeline;
    assert_ok(pxl_pipeline_create(options.device ? options.device : target, &own, &pipeline));
    if (options.gpu_kernels)
        pxl_pipeline_use_gpu_kernels(pipeline);
    return pipeline;
}

pxl_pipeline *pipeline_of(const char *steps, run_options options)
{
    pxl_pipeline *pipeline = empty_pipeline(options);
    assert_ok(add_steps(pipeline, steps, options.other));
    return pipeline;
}

/* Gives an image or a table. */
static void run_or_fail(const char *steps, const volume *input, run_options options, volume *image,
                        pxl_table **table)
{
    pxl_pipeline *pipeline = pipeline_of(steps, options);
    pxl_image *output = NULL;
    if (pxl_pipeline_run(pipeline, input->image, &output, 1) != PXL_OK)
        FAIL("%s: %s", steps, pxl_last_error());
    *image = output ? volume_of(output) : (volume){0};
    *table = NULL;
    if (!output)
        assert_ok(pxl_pipeline_take_table(pipeline, 0, table));
    pxl_pipeline_destroy(&pipeline);
}

volume volume_run(const char *steps, const volume *input, run_options options)
{
    volume image;
    pxl_table *table;
    run_or_fail(steps, input, options, &image, &table);
    assert_null(table);
    return image;
}

pxl_table *table_run(const char *steps, const volume *input, run_options options)
{
    volume image;
    pxl_table *table;
    run_or_fail(steps, input, options, &image, &table);
    assert_non_null(table);
    return table;
}

pxl_status apply_into(const char *step, const pxl_image *input, pxl_image *output)
{
    pxl_pipeline *pipeline = pipeline_of(step, (run_options){0});
    const pxl_status status = pxl_pipeline_run(pipeline, input, &output, 1);
    pxl_pipeline_destroy(&pipeline);
    return status;
}

pxl_status try_steps(const char *steps, const volume *input, run_options options)
{
    pxl_pipeline *pipeline = empty_pipeline(options);
    pxl_image *output = NULL;
    pxl_status status = add_steps(pipeline, steps, options.other);
    if (status == PXL_OK)
        status = pxl_pipeline_run(pipeline, input->image, &output, 1);
    pxl_image_destroy(&output);
    pxl_pipeline_destroy(&pipeline);
    return status;
}

pxl_status describe_steps(const char *steps, const volume *input, run_options options,
                          pxl_image_desc *output)
{
    pxl_pipeline *pipeline = empty_pipeline(options);
    *output = (pxl_image_desc){.struct_size = sizeof *output};
    pxl_status status = add_steps(pipeline, steps, options.other);
    if (status == PXL_OK)
        status = pxl_pipeline_describe_output(pipeline, input->image, 0, output);
    pxl_pipeline_destroy(&pipeline);
    return status;
}

uint64_t least_memory_in(const char *message)
{
    assert_contains(message, "need at least ");
    return strtoull(strstr(message, "need at least ") + strlen("need at least "), NULL, 10);
}

static double cell_of(const pxl_column *column, uint64_t row)
{
    return column->type == PXL_COLUMN_DOUBLE ? ((const double *)column->values)[row]
                                             : (double)((const int64_t *)column->values)[row];
}

double table_cell(const pxl_table *table, const char *column, uint64_t row)
{
    pxl_column found = {.struct_size = sizeof found};
    for (size_t i = 0; pxl_table_column(table, i, &found) == PXL_OK; i++)
        if (strcmp(found.name, column) == 0 && row < pxl_table_rows(table))
            return cell_of(&found, row);
    FAIL("the table has no %s in row %zu", column, (size_t)row);
}

void assert_same_volumes(const volume *got, const volume *expected, const char *what)
{
    const pxl_image_desc *a = &got->desc;
    const pxl_image_desc *b = &expected->desc;
    if (a->width != b->width || a->height != b->height || a->depth != b->depth ||
        a->format != b->format || a->kind != b->kind)
        FAIL("%s: the sizes, formats or kinds differ", what);
    if (memcmp(a->planes[0], b->planes[0], got->bytes) == 0)
        return;
    size_t byte = 0;
    while (((const uint8_t *)a->planes[0])[byte] == ((const uint8_t *)b->planes[0])[byte])
        byte++;
    const size_t i = byte / (got->bytes / got->samples);
    const size_t pixel = i / pxl_format_describe(a->format)->component_count;
    FAIL("%s: at %zu, %zu, %zu of %zux%zux%zu %s, %.9g is not %.9g", what,
         (size_t)(pixel % a->width), (size_t)(pixel / a->width % a->height),
         (size_t)(pixel / a->width / a->height), (size_t)a->width, (size_t)a->height,
         (size_t)a->depth, pxl_format_describe(a->format)->name, volume_get(got, i),
         volume_get(expected, i));
}

void assert_same_tables(const pxl_table *got, const pxl_table *expected, const char *what)
{
    pxl_column a = {.struct_size = sizeof a};
    pxl_column b = a;
    if (pxl_table_rows(got) != pxl_table_rows(expected))
        FAIL("%s: %zu rows are not %zu", what, (size_t)pxl_table_rows(got),
             (size_t)pxl_table_rows(expected));
    size_t i = 0;
    for (; pxl_table_column(expected, i, &b) == PXL_OK; i++) {
        assert_ok(pxl_table_column(got, i, &a));
        assert_string_equal(a.name, b.name);
        for (uint64_t row = 0; row < pxl_table_rows(got); row++)
            if (((const uint64_t *)a.values)[row] != ((const uint64_t *)b.values)[row])
                FAIL("%s: in row %zu, %s %.17g is not %.17g", what, (size_t)row, a.name,
                     cell_of(&a, row), cell_of(&b, row));
    }
    assert_int_equal(pxl_table_column(got, i, &a), PXL_END);
}

void assert_devices_agree(const char *steps, const volume *input, run_options options)
{
    volume images[2];
    pxl_table *tables[2];
    run_or_fail(
        steps, input,
        (run_options){reference_cpu(), .keep_alpha = options.keep_alpha, .other = options.other},
        &images[0], &tables[0]);
    options.gpu_kernels = true;
    run_or_fail(steps, input, options, &images[1], &tables[1]);
    if (images[0].image && images[1].image)
        assert_same_volumes(&images[1], &images[0], steps);
    else
        assert_same_tables(tables[1], tables[0], steps);
    for (size_t i = 0; i < 2; i++) {
        volume_free(&images[i]);
        pxl_table_destroy(&tables[i]);
    }
}

pxl_device *reference_cpu(void)
{
    static pxl_device *cpu;
    if (!cpu)
        assert_ok(pxl_device_open("cpu", NULL, &cpu));
    return cpu;
}
