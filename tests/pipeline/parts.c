/* Regions of results, thresholds from counts and sums of parts all equal the whole image's. */
#include "base/checked.h"
#include "ops/random_step.h"

#include <math.h>
#include <stdio.h>

static pxl_region draw_region(const pxl_image_desc *within, uint64_t *seed)
{
    const uint64_t sides[3] = {within->width, within->height, within->depth};
    pxl_region region;
    for (unsigned axis = 0; axis < 3; axis++) {
        region.origin[axis] = random_below(seed, sides[axis]);
        region.size[axis] = 1 + random_below(seed, pxl_min(sides[axis] - region.origin[axis], 20));
    }
    return region;
}

static pxl_image *view_of(const volume *of, const pxl_region *region)
{
    pxl_image *view;
    assert_ok(pxl_image_view(of->image, region, &view));
    return view;
}

static volume volume_like(pxl_image_desc desc, const pxl_region *region, volume_content content)
{
    desc.planes[0] = NULL;
    desc.pitches[0] = 0;
    desc.slice_pitch = 0;
    desc.width = region ? region->size[0] : desc.width;
    desc.height = region ? region->size[1] : desc.height;
    desc.depth = region ? region->size[2] : desc.depth;
    return volume_make(desc, content, 99);
}

static volume cut_out(const volume *from, const pxl_region *region)
{
    volume cut = volume_like(from->desc, region, VOLUME_ZEROS);
    pxl_image *view = view_of(from, region);
    assert_ok(pxl_image_copy(cut.image, view));
    pxl_image_destroy(&view);
    return cut;
}

/* Other pixels everywhere but in `kept`. */
static volume spoil_around(const volume *from, const pxl_region *kept)
{
    volume spoilt = volume_like(from->desc, NULL, VOLUME_EXTREMES);
    if (kept->size[0] == 0)
        return spoilt;
    pxl_image *views[2] = {view_of(&spoilt, kept), view_of(from, kept)};
    assert_ok(pxl_image_copy(views[0], views[1]));
    pxl_image_destroy(&views[0]);
    pxl_image_destroy(&views[1]);
    return spoilt;
}

/* False where a step must see the whole image, or the result cannot be cut. */
static bool check_region(const char *step, const volume *input, const volume *other,
                         const pxl_image_desc *result, uint64_t *seed)
{
    const run_options options = {.other = other, .gpu_kernels = random_below(seed, 2)};
    const pxl_region region = draw_region(result, seed);
    pxl_region needs[2] = {0};
    pxl_pipeline *pipeline = pipeline_of(step, options);
    assert_ok(pxl_pipeline_set_region(pipeline, &region));
    if (pxl_pipeline_needed_region(pipeline, input->image, NULL, &needs[0]) ==
        PXL_ERROR_UNSUPPORTED) {
        pxl_pipeline_destroy(&pipeline);
        return false;
    }
    const bool has_other = pxl_pipeline_wanted_image(pipeline, 0);
    if (has_other)
        assert_ok(pxl_pipeline_needed_region(pipeline, input->image, "other", &needs[1]));
    volume all[5] = {spoil_around(input, &needs[0]), spoil_around(other, &needs[1]),
                     volume_run(step, input, options)};
    all[3] = cut_out(&all[2], &region);
    all[4] = volume_like(all[3].desc, NULL, VOLUME_NOISE);
    if (has_other)
        assert_ok(pxl_pipeline_set_image(pipeline, "other", all[1].image));
    assert_ok(pxl_pipeline_run(pipeline, all[0].image, &all[4].image, 1));
    assert_same_volumes(&all[4], &all[3], step);
    for (size_t i = 0; i < PXL_COUNT(all); i++)
        volume_free(&all[i]);
    pxl_pipeline_destroy(&pipeline);
    return true;
}

static pxl_sample_type draw_type(uint64_t *seed)
{
    return PXL_SAMPLE_U8 + random_below(seed, PXL_SAMPLE_F32);
}

static bool try_random_region(size_t operation, uint64_t *seed)
{
    char step[STEP_TEXT_SIZE];
    bool is_kernel;
    draw_step(operation, seed, step, &is_kernel);
    const bool is_stack = random_below(seed, 2);
    pxl_image_desc desc = {.width = 70, .height = is_stack ? 18 : 60, .depth = is_stack ? 12 : 1};
    desc.format = pxl_format_of(random_below(seed, 6) ? 1 : 3, draw_type(seed));
    volume input = volume_make(desc, VOLUME_NOISE + random_below(seed, 3), random_next(seed));
    desc.format = pxl_format_of(1, draw_type(seed));
    volume other = volume_make(is_kernel ? GRAY_VOLUME(PXL_SAMPLE_U8, 4, 3, 1) : desc, VOLUME_BLOBS,
                               random_next(seed));
    pxl_image_desc result;
    const bool is_checked =
        describe_steps(step, &input, (run_options){.other = &other}, &result) == PXL_OK &&
        result.format && result.width * result.height * result.depth < 200000 &&
        check_region(step, &input, &other, &result, seed);
    volume_free(&input);
    volume_free(&other);
    return is_checked;
}

TEST(a_region_depends_only_on_what_it_needs)
{
    pxl_operation_info about = {.struct_size = sizeof about};
    uint64_t seed = 1;
    unsigned checked = 0;
    for (size_t i = 0; pxl_operation_describe(i, &about) == PXL_OK; i++)
        for (unsigned draw = 0; draw < effort(12); draw++)
            checked += try_random_region(i, &seed);
    assert_true(checked >= 25 * effort(12));
}

static pxl_status find_needed(const char *step, pxl_image_desc desc, pxl_region region,
                              pxl_region *needed)
{
    pxl_image *image;
    pxl_pipeline *pipeline;
    desc.struct_size = sizeof desc;
    assert_ok(pxl_image_wrap_external(&desc, &(pxl_external){.struct_size = sizeof(pxl_external)},
                                      &image));
    assert_ok(pxl_pipeline_create(NULL, NULL, &pipeline));
    assert_ok(pxl_pipeline_add_step(pipeline, step));
    pxl_status status = pxl_pipeline_set_region(pipeline, &region);
    if (status == PXL_OK)
        status = pxl_pipeline_needed_region(pipeline, image, NULL, needed);
    pxl_pipeline_destroy(&pipeline);
    pxl_image_destroy(&image);
    return status;
}

TEST(no_more_is_needed_than_a_step_reaches)
{
    static const struct {
        const char *step;
        pxl_region needed;
    } cases[] = {
        {"gaussian:sigma=2x1", {{995, 0, 0}, {26, 27, 1}}},
        {"opening:radius=3", {{997, 0, 0}, {22, 29, 7}}},
        {"flip:axis=x", {{98987, 3, 0}, {10, 20, 1}}},
        {"pad:origin=5000x0", {{0}, {0}}},
        {"project", {{1003, 3, 0}, {10, 20, 50000}}}, /* a whole run stores it part way */
    };
    const pxl_image_desc huge = GRAY_VOLUME(PXL_SAMPLE_U16, 100000, 100000, 50000);
    const pxl_region region = {{1003, 3, 0}, {10, 20, 1}};
    pxl_region needed;
    for (size_t i = 0; i < PXL_COUNT(cases); i++) {
        assert_ok(find_needed(cases[i].step, huge, region, &needed));
        assert_memory_equal(&needed, &cases[i].needed, sizeof needed);
    }
    assert_fails(find_needed("label", huge, region, &needed), PXL_ERROR_UNSUPPORTED, "whole image");
    assert_fails(find_needed("statistics", huge, region, &needed), PXL_ERROR_UNSUPPORTED, "whole");
    assert_fails(find_needed("crop:size=1010", huge, region, &needed), PXL_ERROR_ARGUMENT,
                 "along x, a region of 10 from 1003 reaches outside");
    assert_fails(find_needed("invert", huge, (pxl_region){.size = {1, 1}}, &needed),
                 PXL_ERROR_ARGUMENT, "at least 1");
    assert_fails(
        find_needed("convert:nv12", GRAY_VOLUME(PXL_SAMPLE_U8, 2000, 40, 1), region, &needed),
        PXL_ERROR_UNSUPPORTED, "convert it afterwards");
}

TEST(a_region_of_a_long_reduction_equals_the_stored_one)
{
    volume input = volume_make(GRAY_VOLUME(PXL_SAMPLE_F32, 20, 3, 20000), VOLUME_NOISE, 1);
    volume other = volume_make(GRAY_VOLUME(PXL_SAMPLE_U8, 1, 1, 1), VOLUME_ZEROS, 1);
    assert_true(check_region("project:sum", &input, &other, &GRAY_VOLUME(PXL_SAMPLE_F32, 20, 3, 1),
                             &(uint64_t){1}));
    volume_free(&input);
    volume_free(&other);
}

TEST(a_threshold_from_counts_gives_the_methods_mask)
{
    static const char *const methods[] = {"otsu", "yen", "triangle", "li", "isodata", "mean"};
    uint64_t counts[256];
    double value;
    for (unsigned i = 0; i < PXL_COUNT(methods) * PXL_SAMPLE_F32; i++) {
        const pxl_sample_type type = PXL_SAMPLE_U8 + i / PXL_COUNT(methods);
        const char *method = methods[i % PXL_COUNT(methods)];
        volume input = volume_make(GRAY_VOLUME(type, 50, 40, 1), VOLUME_NOISE, i);
        pxl_table *bins = table_run("histogram", &input, (run_options){0});
        for (unsigned bin = 0; bin < 256; bin++)
            counts[bin] = (uint64_t)table_cell(bins, "count", bin);
        assert_ok(pxl_threshold_value(method, type, table_cell(bins, "value", 0),
                                      table_cell(bins, "value", 255), counts, &value));
        char steps[2][64];
        snprintf(steps[0], sizeof steps[0], "threshold:value=%.17g", value);
        snprintf(steps[1], sizeof steps[1], "threshold:method=%s", method);
        volume got = volume_run(steps[0], &input, (run_options){0});
        volume expected = volume_run(steps[1], &input, (run_options){0});
        assert_same_volumes(&got, &expected, steps[1]);
        volume_free(&got);
        volume_free(&expected);
        volume_free(&input);
        pxl_table_destroy(&bins);
    }
    assert_fails(pxl_threshold_value("ots", PXL_SAMPLE_U8, 0, 9, counts, &value),
                 PXL_ERROR_ARGUMENT, "otsu|yen");
    assert_fails(pxl_threshold_value("li", PXL_SAMPLE_U8, 9, 0, counts, &value), PXL_ERROR_ARGUMENT,
                 "least and greatest");
}

#define MOST_LABELS 4096

/* From the whole image's table, for the labels that a part has. */
static size_t find_peaks(const pxl_table *whole, const volume *part, double *peaks)
{
    pxl_table *own = table_run("measure", part, (run_options){0});
    const size_t count = pxl_table_rows(own);
    assert_true(count <= MOST_LABELS);
    for (size_t i = 0, row = 0; i < count; i++) {
        while (table_cell(whole, "label", row) != table_cell(own, "label", i))
            row++;
        peaks[i] = fmax(fabs(table_cell(whole, "intensity_min", row)),
                        fabs(table_cell(whole, "intensity_max", row)));
    }
    pxl_table_destroy(&own);
    return count;
}

static pxl_status add_sums(pxl_sums **total, const pxl_sums *more)
{
    pxl_bytes bytes;
    assert_ok(pxl_sums_bytes(more, &bytes));
    return pxl_sums_add(total, bytes);
}

static void check_sums(const volume *labels, const volume *intensity)
{
    static double peaks[MOST_LABELS];
    static const uint64_t cuts[3][3] = {{0, 37, 61}, {0, 1, 23}, {0, 4, 9}};
    pxl_table *expected = table_run(intensity ? "measure:other" : "measure", labels,
                                    (run_options){.other = intensity});
    pxl_sums *total = NULL;
    for (unsigned nth = 8; nth-- > 0;) {
        pxl_sums_part part = {sizeof part, .whole_size = {61, 23, 9}, .peaks = peaks};
        pxl_region region;
        for (unsigned axis = 0; axis < 3; axis++) {
            part.origin[axis] = region.origin[axis] = cuts[axis][nth >> axis & 1];
            region.size[axis] = cuts[axis][(nth >> axis & 1) + 1] - region.origin[axis];
        }
        volume own[2] = {cut_out(labels, &region),
                         cut_out(intensity ? intensity : labels, &region)};
        part.labels = own[0].image;
        part.intensity = intensity ? own[1].image : NULL;
        part.peak_count = intensity ? find_peaks(expected, &own[0], peaks) : 0;
        pxl_sums *sums;
        assert_ok(pxl_sums_take(target, &part, &sums));
        assert_ok(add_sums(&total, sums));
        pxl_sums_destroy(&sums);
        volume_free(&own[0]);
        volume_free(&own[1]);
    }
    pxl_table *got;
    assert_ok(pxl_sums_tabulate(total, &got));
    assert_same_tables(got, expected, "the parts' sums");
    pxl_table_destroy(&got);
    pxl_table_destroy(&expected);
    pxl_sums_destroy(&total);
}

TEST(the_sums_of_parts_give_the_whole_table)
{
    for (pxl_sample_type type = PXL_SAMPLE_U8; type <= PXL_SAMPLE_F32; type++) {
        pxl_image_desc desc = GRAY_VOLUME(pxl_min(type, PXL_SAMPLE_I32), 61, 23, 9);
        desc.pixel_size[0] = desc.pixel_size[1] = desc.pixel_size[2] = 0.5;
        volume labels = volume_make(desc, VOLUME_BLOBS, type);
        volume_set(&labels, 5, -3);
        check_sums(&labels, NULL);
        for (volume_content content = VOLUME_NOISE; content <= VOLUME_EXTREMES; content++) {
            volume intensity = volume_make(GRAY_VOLUME(type, 61, 23, 9), content, 7);
            if (type == PXL_SAMPLE_F32)
                for (size_t i = 0; i < intensity.samples; i += 997)
                    volume_set(&intensity, i, ldexp(1.37, (int)i / 200));
            check_sums(&labels, &intensity);
            volume_free(&intensity);
        }
        volume_free(&labels);
    }
}

/* One pixel with label 1, in an image of two. */
static pxl_status take_pixel(uint64_t x, float sample, const double *peak, pxl_sums **sums)
{
    volume labels = volume_make(GRAY_VOLUME(PXL_SAMPLE_U8, 1, 1, 1), VOLUME_ZEROS, 0);
    volume intensity = volume_make(GRAY_VOLUME(PXL_SAMPLE_F32, 1, 1, 1), VOLUME_ZEROS, 0);
    volume_set(&labels, 0, 1);
    volume_set(&intensity, 0, sample);
    const pxl_sums_part part = {sizeof part, labels.image, intensity.image, {x},
                                {2, 1, 1},   peak,         peak != NULL};
    const pxl_status status = pxl_sums_take(target, &part, sums);
    volume_free(&labels);
    volume_free(&intensity);
    return status;
}

TEST(parts_that_do_not_make_the_image_are_refused)
{
    pxl_sums *left;
    pxl_sums *right;
    pxl_table *table;
    assert_fails(take_pixel(2, 1, &(double){1}, &left), PXL_ERROR_ARGUMENT, "reaches outside");
    assert_fails(take_pixel(0, 1, NULL, &left), PXL_ERROR_ARGUMENT, "need a peak");
    assert_fails(take_pixel(0, 4, &(double){1}, &left), PXL_ERROR_ARGUMENT, "greater magnitude");
    assert_ok(take_pixel(0, 1, &(double){64}, &left));
    assert_ok(take_pixel(1, 2, &(double){2}, &right));
    assert_fails(add_sums(&left, right), PXL_ERROR_ARGUMENT, "the peak of label 1");
    assert_fails(pxl_sums_tabulate(left, &table), PXL_ERROR_ARGUMENT, "1 of the image's 2 pixels");
    assert_ok(add_sums(&left, left));
    assert_fails(pxl_sums_tabulate(left, &table), PXL_ERROR_ARGUMENT, "the peak of label 1");
    assert_fails(add_sums(&left, right), PXL_ERROR_ARGUMENT, "just once");
    pxl_sums_destroy(&left);
    pxl_sums_destroy(&right);
}

/* The sanitizers watch over those that are taken. */
TEST(damaged_bytes_are_refused_or_harmless)
{
    pxl_sums *sums;
    pxl_bytes bytes;
    assert_ok(take_pixel(1, 3, &(double){3}, &sums));
    assert_ok(add_sums(&sums, sums));
    assert_ok(pxl_sums_bytes(sums, &bytes));
    const size_t size = bytes.size;
    uint8_t *copy = allocate_or_fail(size + 1);
    size_t refused = 0;
    for (size_t bit = 0; bit < 8 * size; bit++) {
        pxl_sums *read = NULL;
        pxl_table *table = NULL;
        memcpy(copy + 1, bytes.data, size);
        assert_int_equal(pxl_sums_add(&read, (pxl_bytes){copy + 1, bit / 8}), PXL_ERROR_ARGUMENT);
        copy[1 + bit / 8] ^= 1 << bit % 8;
        if (pxl_sums_add(&read, (pxl_bytes){copy + 1, size}) != PXL_OK ||
            pxl_sums_tabulate(read, &table) != PXL_OK)
            refused++;
        if (bit == 0)
            assert_contains(pxl_last_error(), "same version");
        pxl_table_destroy(&table);
        pxl_sums_destroy(&read);
    }
    assert_true(refused > 4 * size);
    free(copy);
    pxl_sums_destroy(&sums);
}

int main(int argc, char **argv)
{
    (void)argc;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_region_depends_only_on_what_it_needs),
        cmocka_unit_test(no_more_is_needed_than_a_step_reaches),
        cmocka_unit_test(a_region_of_a_long_reduction_equals_the_stored_one),
        cmocka_unit_test(a_threshold_from_counts_gives_the_methods_mask),
        cmocka_unit_test(the_sums_of_parts_give_the_whole_table),
        cmocka_unit_test(parts_that_do_not_make_the_image_are_refused),
        cmocka_unit_test(damaged_bytes_are_refused_or_harmless),
    };
    return RUN_ON_TARGET(tests, argv);
}
