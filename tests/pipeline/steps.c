/* The syntax of steps, and how their results are named, shared and given out. */
#include "base/checked.h"
#include "pipeline/step_text.h"
#include "support/volume.h"

#include <locale.h>
#include <stdio.h>

static pxl_parsed_step parsed(const char *text)
{
    pxl_parsed_step step;
    assert_ok(pxl_parse_step(text, &step));
    return step;
}

TEST(numbers_may_be_written_in_many_ways)
{
    static const char *const texts[] = {"gaussian:2",           "gaussian:sigma=2", "gaussian:2.0",
                                        "gaussian:sigma=+.2e1", "gaussian:200E-2",  "gaussian:2."};
    /* Where it is installed, its point is a comma. */
    setlocale(LC_NUMERIC, "de_DE.UTF-8");
    for (size_t i = 0; i < PXL_COUNT(texts); i++) {
        pxl_parsed_step step = parsed(texts[i]);
        assert_int_equal(step.values[0].count, 1);
        assert_true(step.values[0].numbers[0] == 2);
        pxl_parsed_step_clear(&step);
    }
    setlocale(LC_NUMERIC, "C");
    pxl_parsed_step step = parsed("gaussian:0x0.1x5,type=F32,as=@soft");
    assert_int_equal(step.values[0].count, 3);
    assert_true(step.values[0].numbers[0] == 0 && step.values[0].numbers[1] == 0.1);
    assert_int_equal(step.type, PXL_SAMPLE_F32);
    assert_string_equal(step.as, "soft");
    pxl_parsed_step_clear(&step);
}

TEST(a_word_needs_no_name_where_the_first_option_is_a_number)
{
    pxl_parsed_step step = parsed("threshold:yen");
    assert_false(step.values[0].is_given);
    assert_string_equal(step.values[1].text, "yen");
    pxl_parsed_step_clear(&step);
}

TEST(what_does_not_read_as_a_number_is_an_image)
{
    static const char *const cases[][2] = {
        {"subtract:5", NULL},
        {"subtract:./5", "./5"},
        {"subtract:with=C:/a\\,b.tif", "C:/a,b.tif"},
        {"subtract:runs/n=5.tif", "runs/n=5.tif"},
        {"subtract:with=a=b", "a=b"},
        {"subtract:nan", "nan"},
    };
    for (size_t i = 0; i < PXL_COUNT(cases); i++) {
        pxl_parsed_step step = parsed(cases[i][0]);
        if (cases[i][1])
            assert_string_equal(pxl_image_named_by(&step, 0), cases[i][1]);
        else
            assert_null(pxl_image_named_by(&step, 0));
        pxl_parsed_step_clear(&step);
    }
}

TEST(a_wrong_step_is_explained_and_leaves_the_pipeline_as_it_was)
{
    static const char *const cases[][2] = {
        {"gausian:2", "unknown step 'gausian'; did you mean 'gaussian'?"},
        {"", "'pixlane ops' lists them"},
        {"gaussian:sgima=2", "gaussian: it has no option 'sgima'; did you mean 'sigma'?"},
        {"label:colour=red", "it takes connectivity, type, as, from"},
        {"gaussian:2,sigma=3", "sigma is given twice"},
        {"gaussian:2,2,1", "lists use x"},
        {"gaussian:2,", "is not of the form option=value"},
        {"gaussian:sigma=", "sigma has no value"},
        {"gaussian:-1", "sigma is from 0 to"},
        {"gaussian:1x1x1x1", "XxYxZ"},
        {"gaussian:1e999", "sigma is a number"},
        {"gaussian:2px", "sigma is a number"},
        {"median:1.5", "radius takes whole numbers"},
        {"median:1,shape=disc", "shape is box or sphere, not 'disc'"},
        {"label:type=f64", "type is u8, u16, i16, u32, i32 or f32"},
        {"label:as=c1", "@c1 has a meaning already"},
        {"watershed", "it needs seeds"},
        {"watershed:seeds=5", "write ./5"},
        {"watershed:seeds=a.tif,mask=@smoth", "there is no @smoth; did you mean @smooth?"},
        {"label:from=@later", "give an earlier step as=later"},
    };
    pxl_pipeline *pipeline;
    assert_ok(pxl_pipeline_create(NULL, NULL, &pipeline));
    assert_ok(pxl_pipeline_add_step(pipeline, "gaussian:1,as=smooth"));
    for (size_t i = 0; i < PXL_COUNT(cases); i++)
        assert_fails(pxl_pipeline_add_step(pipeline, cases[i][0]), PXL_ERROR_ARGUMENT, cases[i][1]);
    assert_null(pxl_pipeline_wanted_image(pipeline, 0));
    for (unsigned i = 1; i < PXL_PIPELINE_MAX_STEPS; i++)
        assert_ok(pxl_pipeline_add_step(pipeline, i % 2 ? "add:@c2" : "add:flat.tif"));
    assert_fails(pxl_pipeline_add_step(pipeline, "invert"), PXL_ERROR_UNSUPPORTED,
                 "at most 256 steps");
    assert_string_equal(pxl_pipeline_wanted_image(pipeline, 0), "@c2");
    assert_string_equal(pxl_pipeline_wanted_image(pipeline, 1), "flat.tif");
    assert_null(pxl_pipeline_wanted_image(pipeline, 2));
    pxl_pipeline_destroy(&pipeline);
}

static double first_sample(const pxl_image *image)
{
    volume view = {.desc.struct_size = sizeof view.desc};
    assert_ok(pxl_image_describe(image, &view.desc));
    return volume_get(&view, 0);
}

TEST(results_are_named_and_used_again_and_tables_pass_their_image_on)
{
    volume input = volume_make(GRAY_VOLUME(PXL_SAMPLE_U16, 1, 1, 1), VOLUME_ZEROS, 0);
    volume_set(&input, 0, 10);
    pxl_pipeline *pipeline =
        pipeline_of("-o add:1,as=a multiply:3 -o statistics -o -o subtract:@a -o "
                    "add:100,from=@input,as=a add:@a -o",
                    (run_options){0});
    pxl_image *outputs[6] = {0};
    assert_fails(pxl_pipeline_run(pipeline, input.image, outputs, 5), PXL_ERROR_ARGUMENT,
                 "has 6 outputs");
    assert_ok(pxl_pipeline_run(pipeline, input.image, outputs, 6));
    const double expected[] = {10, 33, 33, 33, 22, 220};
    for (size_t i = 0; i < PXL_COUNT(expected); i++) {
        pxl_table *table = NULL;
        if (!outputs[i])
            assert_ok(pxl_pipeline_take_table(pipeline, i, &table));
        assert_int_equal(table ? table_cell(table, "mean", 0) : first_sample(outputs[i]),
                         expected[i]);
        assert_int_equal(table != NULL, i == 2 || i == 3);
        pxl_table_destroy(&table);
        assert_fails(pxl_pipeline_take_table(pipeline, i, &table), PXL_ERROR_ARGUMENT, "no table");
        pxl_image_destroy(&outputs[i]);
    }
    pxl_pipeline_destroy(&pipeline);
    volume_free(&input);
}

static volume one_rgba_pixel(void)
{
    const volume pixel = volume_make(
        (pxl_image_desc){.width = 1, .height = 1, .format = PXL_FORMAT_RGBA8}, VOLUME_ZEROS, 0);
    memcpy(pixel.desc.planes[0], (const uint8_t[]){10, 20, 70, 51}, 4);
    return pixel;
}

TEST(components_stand_in_for_channels)
{
    volume pixel = one_rgba_pixel();
    pxl_pipeline *pipeline = pipeline_of("subtract:@c0", (run_options){0});
    pxl_image *output = NULL;
    assert_ok(pxl_pipeline_set_component(pipeline, 2));
    assert_ok(pxl_pipeline_run(pipeline, pixel.image, &output, 1));
    assert_int_equal(first_sample(output), 60);
    assert_ok(pxl_pipeline_set_component(pipeline, 4));
    assert_fails(pxl_pipeline_run(pipeline, pixel.image, &output, 1), PXL_ERROR_ARGUMENT,
                 "there is no channel 4; the image has 4");
    pxl_image_destroy(&output);
    pxl_pipeline_destroy(&pipeline);
    volume_free(&pixel);
}

static double estimate_for(const char *step, uint64_t height)
{
    const pxl_image_desc desc = {
        .struct_size = sizeof desc, .width = 100, .height = height, .format = PXL_FORMAT_GRAY16};
    pxl_image *image;
    pxl_pipeline *pipeline;
    double seconds = 0;
    assert_ok(pxl_image_create(NULL, &desc, &image));
    assert_ok(pxl_pipeline_create(NULL, NULL, &pipeline));
    assert_ok(pxl_pipeline_add_step(pipeline, step));
    assert_ok(pxl_pipeline_estimate(pipeline, image, &seconds));
    pxl_pipeline_destroy(&pipeline);
    pxl_image_destroy(&image);
    return seconds;
}

TEST(an_estimate_grows_with_the_image_and_with_the_window)
{
    static const char *const cases[][2] = {{"gaussian:1", "gaussian:20"},
                                           {"median:1", "median:3"},
                                           {"median:3", "median:10"},
                                           {"median:10", "median:1000"},
                                           {"mean:1", "mean:20,shape=sphere"},
                                           {"label", "distance"},
                                           {"resize:factor=2", "resize:factor=5"}};
    for (size_t i = 0; i < PXL_COUNT(cases); i++) {
        const double light = estimate_for(cases[i][0], 100);
        assert_true(light > 0);
        assert_true(estimate_for(cases[i][1], 100) > 2 * light);
        assert_float_equal(estimate_for(cases[i][0], 1000) / light, 10, 0.01);
    }
}

TEST(alpha_is_a_channel_unless_it_is_kept)
{
    volume pixel = one_rgba_pixel();
    volume plain = volume_run("add:5", &pixel, (run_options){0});
    volume kept = volume_run("add:5,type=u16", &pixel, (run_options){.keep_alpha = true});
    assert_int_equal(volume_get(&plain, 3), 56);
    assert_int_equal(volume_get(&kept, 2), 75);
    assert_int_equal(volume_get(&kept, 3), 51 * 257);
    volume_free(&plain);
    volume_free(&kept);
    volume_free(&pixel);
}

TEST(wrong_calls_are_refused)
{
    volume input = volume_make(GRAY_VOLUME(PXL_SAMPLE_U8, 8, 4, 2), VOLUME_NOISE, 0);
    volume other = volume_make(GRAY_VOLUME(PXL_SAMPLE_U8, 8, 4, 1), VOLUME_NOISE, 0);
    pxl_image *output = NULL;
    assert_fails(apply_into("invert", input.image, other.image), PXL_ERROR_ARGUMENT,
                 "output 0 is 8x4x2 gray, and the image for it is 8x4 gray");
    assert_fails(apply_into("invert", input.image, input.image), PXL_ERROR_ARGUMENT, "in place");
    assert_fails(pxl_apply(target, "statistics", input.image, &output), PXL_ERROR_ARGUMENT,
                 "gives a table");
    assert_fails(pxl_apply(target, "add:flat.tif", input.image, &output), PXL_ERROR_ARGUMENT,
                 "'flat.tif' has not been supplied");
    assert_fails(try_steps("add:other", &input, (run_options){.other = &other}), PXL_ERROR_ARGUMENT,
                 "add: the image is 8x4x2 and 'with' is 8x4");
    assert_null(output);
    volume limited = volume_make(
        (pxl_image_desc){.width = 8, .height = 4, .format = PXL_FORMAT_YUV420P}, VOLUME_ZEROS, 0);
    assert_fails(apply_into("convert:format=yuvj420p", other.image, limited.image),
                 PXL_ERROR_ARGUMENT, "another range or matrix");
    volume_free(&limited);
    volume_free(&input);
    volume_free(&other);
}

TEST(a_callers_output_takes_on_the_results_kind_and_serves_only_once)
{
    pxl_image_desc desc = GRAY_VOLUME(PXL_SAMPLE_U8, 8, 4, 1);
    volume output = volume_make(desc, VOLUME_ZEROS, 0);
    desc.pixel_size[0] = desc.pixel_size[1] = 0.5;
    volume input = volume_make(desc, VOLUME_NOISE, 0);
    assert_ok(apply_into("threshold:100", input.image, output.image));
    desc = (pxl_image_desc){.struct_size = sizeof desc};
    assert_ok(pxl_image_describe(output.image, &desc));
    assert_int_equal(desc.kind, PXL_KIND_MASK);
    assert_true(desc.pixel_size[1] == 0.5);

    pxl_pipeline *pipeline = pipeline_of("invert", (run_options){0});
    assert_ok(pxl_pipeline_add_output(pipeline));
    assert_ok(pxl_pipeline_add_output(pipeline));
    assert_fails(
        pxl_pipeline_run(pipeline, input.image, (pxl_image *[]){output.image, output.image}, 2),
        PXL_ERROR_ARGUMENT, "outputs 0 and 1 are one image");
    pxl_pipeline_destroy(&pipeline);
    volume_free(&input);
    volume_free(&output);
}

TEST(one_pipeline_follows_images_of_changing_shapes)
{
    static const char steps[] = "gaussian:1.5 threshold:method=otsu label";
    pxl_pipeline *pipeline = pipeline_of(steps, (run_options){0});
    for (unsigned i = 0; i < 6; i++) {
        volume input =
            volume_make(GRAY_VOLUME(PXL_SAMPLE_U8 + i / 4, 40 + i / 2, 30, 1), VOLUME_NOISE, i);
        volume expected = volume_run(steps, &input, (run_options){.device = reference_cpu()});
        volume got = volume_run("label", &input, (run_options){0});
        assert_ok(pxl_pipeline_run(pipeline, input.image, &got.image, 1));
        assert_same_volumes(&got, &expected, steps);
        volume_free(&got);
        volume_free(&expected);
        volume_free(&input);
    }
    pxl_pipeline_destroy(&pipeline);
}

int main(int argc, char **argv)
{
    (void)argc;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_may_be_written_in_many_ways),
        cmocka_unit_test(a_word_needs_no_name_where_the_first_option_is_a_number),
        cmocka_unit_test(what_does_not_read_as_a_number_is_an_image),
        cmocka_unit_test(a_wrong_step_is_explained_and_leaves_the_pipeline_as_it_was),
        cmocka_unit_test(results_are_named_and_used_again_and_tables_pass_their_image_on),
        cmocka_unit_test(components_stand_in_for_channels),
        cmocka_unit_test(an_estimate_grows_with_the_image_and_with_the_window),
        cmocka_unit_test(alpha_is_a_channel_unless_it_is_kept),
        cmocka_unit_test(wrong_calls_are_refused),
        cmocka_unit_test(a_callers_output_takes_on_the_results_kind_and_serves_only_once),
        cmocka_unit_test(one_pipeline_follows_images_of_changing_shapes),
    };
    return RUN_ON_TARGET(tests, argv);
}
