/* Drivers that refuse, and devices that are lost. */
#include "device/stand_ins.h"

#include "device/cuda/driver.h"
#include "device/opencl/driver.h"
#include "support/reference.h"
#include "support/target.h"

static const picture_spec scene = {100, 70, .format = PXL_FORMAT_RGB8, .padding = 99};
static const pxl_jpeg_options optimised = {.struct_size = sizeof optimised, .optimize = true};

static pxl_status encode_and_check(pxl_jpeg_encoder *encoder, const picture *made)
{
    pxl_bytes file;
    PXL_TRY(pxl_jpeg_encode(encoder, made->image, &optimised, &file));
    assert_file_is_right(file, made, &optimised);
    return PXL_OK;
}

static pxl_status expect_lack_of_memory(pxl_status status)
{
    if (status != PXL_OK) {
        assert_int_equal(status, PXL_ERROR_MEMORY);
        assert_contains(pxl_last_error(), "close other GPU programs");
    }
    return status;
}

/* Each step that fails is tried again on the same handles. Returns whether the job met the fault.
 */
static bool run_job_through_fault(const char *name, stand_in_state *driver, const picture *made)
{
    pxl_device *device;
    pxl_jpeg_encoder *encoder;
    if (expect_lack_of_memory(pxl_device_open(name, NULL, &device)) != PXL_OK)
        assert_ok(pxl_device_open(name, NULL, &device));
    if (expect_lack_of_memory(pxl_jpeg_encoder_create(device, NULL, &encoder)) != PXL_OK)
        assert_ok(pxl_jpeg_encoder_create(device, NULL, &encoder));
    if (expect_lack_of_memory(encode_and_check(encoder, made)) != PXL_OK)
        assert_ok(encode_and_check(encoder, made));
    pxl_jpeg_encoder_destroy(&encoder);
    pxl_device_close(&device);
    assert_int_equal(driver->objects, 0);
    return driver->fault.has_fired;
}

static void fail_each_call(const char *name, stand_in_state *driver, int out_of_memory)
{
    picture made = picture_make(scene);
    assert_false(run_job_through_fault(name, driver, &made));
    unsigned spared = 0;
    do
        driver->fault = (struct fault){"*", out_of_memory, .spared = spared++};
    while (run_job_through_fault(name, driver, &made));
    assert_true(spared > 20);
    picture_free(&made);
}

TEST(each_cuda_call_may_run_out_of_memory)
{
    fail_each_call("cuda", cuda_stand_in, CUDA_OUT_OF_MEMORY);
}

TEST(each_opencl_call_may_run_out_of_memory)
{
    fail_each_call("opencl", opencl_stand_in, -4);
}

static void count_release(void *count)
{
    ++*(unsigned *)count;
}

static pxl_status upload_and_check(pxl_device *device, const picture *made, const char *why)
{
    pxl_image *lent = NULL;
    pxl_image *arrived = NULL;
    pxl_uploader *uploader = NULL;
    pxl_jpeg_encoder *encoder = NULL;
    unsigned releases = 0;
    pxl_bytes file = {0};
    pxl_status status = pxl_image_lend(device, &made->desc, NULL, &lent);
    const char *given;
    if (why && pxl_upload_path_of(lent, device, &given) != PXL_UPLOAD_STAGED)
        FAIL("it is not staged");
    if (why)
        assert_contains(given, why);
    status = status ? status : pxl_uploader_create(device, NULL, &uploader);
    status = status ? status : pxl_upload(uploader, lent, count_release, &releases, &arrived);
    status = status ? status : pxl_jpeg_encoder_create(device, NULL, &encoder);
    status = status ? status : pxl_jpeg_encode(encoder, arrived, NULL, &file);
    if (status == PXL_OK)
        assert_file_is_right(file, made, NULL);
    pxl_jpeg_encoder_destroy(&encoder);
    pxl_uploader_destroy(&uploader);
    assert_int_equal(releases, arrived != NULL);
    pxl_image_destroy(&arrived);
    pxl_image_destroy(&lent);
    return status;
}

TEST(memory_that_cannot_be_registered_is_staged_and_says_why)
{
    picture made = picture_make((picture_spec){1280, 720, .format = PXL_FORMAT_NV12});
    pxl_device *device;
    assert_ok(pxl_device_open("cuda", NULL, &device));
    cuda_stand_in->fault = (struct fault){"cuMemHostRegister_v2", 1, .repeats = true};
    assert_ok(upload_and_check(device, &made, "cannot pin this kind of mapping"));
    cuda_stand_in->fault = (struct fault){"cuMemHostRegister_v2", 2, .repeats = true};
    assert_ok(upload_and_check(device, &made, "(CUDA error 2)"));
    pxl_device_close(&device);
    assert_ok(pxl_device_open("opencl", NULL, &device));
    opencl_stand_in->fault = (struct fault){"map", .result = -12};
    assert_ok(upload_and_check(device, &made, "check ulimit -l"));
    pxl_device_close(&device);
    picture_free(&made);
}

/* Lending the picture twice makes the second loan a staged one. */
static void fail_each_call_of_an_upload(const char *name, stand_in_state *driver, int result,
                                        bool is_staged)
{
    picture made = picture_make((picture_spec){200, 100, .format = PXL_FORMAT_RGB8});
    bool has_fired = true;
    for (unsigned spared = 0; has_fired; spared++) {
        pxl_device *device;
        pxl_image *first = NULL;
        assert_ok(pxl_device_open(name, NULL, &device));
        if (is_staged)
            assert_ok(pxl_image_lend(device, &made.desc, NULL, &first));
        driver->fault = (struct fault){"*", result, .spared = spared};
        (void)expect_lack_of_memory(upload_and_check(device, &made, NULL));
        has_fired = driver->fault.has_fired;
        driver->fault = (struct fault){0};
        assert_ok(upload_and_check(device, &made, is_staged ? "another lent image" : NULL));
        pxl_image_destroy(&first);
        pxl_device_close(&device);
        assert_int_equal(driver->objects, 0);
    }
    picture_free(&made);
}

TEST(each_call_of_an_upload_may_run_out_of_memory)
{
    for (int is_staged = 0; is_staged < 2; is_staged++) {
        fail_each_call_of_an_upload("cuda", cuda_stand_in, CUDA_OUT_OF_MEMORY, is_staged);
        fail_each_call_of_an_upload("opencl", opencl_stand_in, -4, is_staged);
    }
}

/* The driver goes wrong once and then acts as if nothing had happened, which real ones do too. */
static void lose_device(const char *name, stand_in_state *driver, struct fault fault,
                        const char *words)
{
    picture made = picture_make(scene);
    pxl_device *device;
    assert_ok(pxl_device_open(name, NULL, &device));
    pxl_jpeg_encoder *encoder = create_encoder(device, NULL);
    assert_ok(pxl_jpeg_submit(encoder, made.image, NULL));
    assert_ok(pxl_jpeg_submit(encoder, made.image, NULL));
    driver->fault = fault;
    pxl_bytes file;
    assert_fails(pxl_jpeg_receive(encoder, &file), PXL_ERROR_DEVICE_LOST, words);
    assert_fails(pxl_jpeg_receive(encoder, &file), PXL_ERROR_DEVICE_LOST, words);
    assert_fails(encode_and_check(encoder, &made), PXL_ERROR_DEVICE_LOST, words);
    pxl_jpeg_encoder_destroy(&encoder);
    assert_fails(pxl_jpeg_encoder_create(device, NULL, &encoder), PXL_ERROR_DEVICE_LOST, words);
    pxl_device_close(&device);

    assert_ok(pxl_device_open(name, NULL, &device));
    encoder = create_encoder(device, NULL);
    assert_ok(encode_and_check(encoder, &made));
    pxl_jpeg_encoder_destroy(&encoder);
    pxl_device_close(&device);
    picture_free(&made);
}

TEST(a_lost_device_stays_lost_until_it_is_opened_again)
{
    lose_device("opencl", opencl_stand_in, (struct fault){"finish", .result = -5},
                "close the device and open it again");
    lose_device("opencl", opencl_stand_in, (struct fault){"event_status", .result = -9999},
                "(OpenCL error -9999)");
    lose_device("cuda", cuda_stand_in, (struct fault){"cuStreamSynchronize", .result = 709},
                "close the device and open it again (CUDA error 709)");
}

TEST(where_cuda_cannot_recover_the_message_says_to_restart)
{
    static const int results[] = {700, 702, 719, 999};
    picture made = picture_make(scene);
    for (size_t i = 0; i < sizeof results / sizeof *results; i++) {
        pxl_device *device;
        cuda_stand_in->fault = (struct fault){0};
        assert_ok(pxl_device_open("cuda", NULL, &device));
        pxl_jpeg_encoder *encoder = create_encoder(device, NULL);
        cuda_stand_in->fault = (struct fault){"*", results[i], .spared = 8, .repeats = true};
        assert_fails(encode_and_check(encoder, &made), PXL_ERROR_DEVICE_LOST,
                     "restart the process");
        pxl_jpeg_encoder_destroy(&encoder);
        pxl_device_close(&device);
        assert_fails(pxl_device_open("cuda", NULL, &device), PXL_ERROR_DEVICE_LOST,
                     "restart the process");
    }
    picture_free(&made);
}

static void assert_explained(pxl_status status, const char *driver, int result)
{
    char ending[64];
    snprintf(ending, sizeof ending, "(%s error %d)", driver, result);
    const char *message = pxl_last_error();
    assert_true(status >= PXL_ERROR_ARGUMENT);
    assert_contains(message, "the work failed: ");
    assert_contains(message, "; ");
    assert_string_equal(message + strlen(message) - strlen(ending), ending);
}

TEST(every_driver_result_has_a_cause_a_fix_and_its_code)
{
    for (int result = 1; result <= 10000; result++) {
        assert_explained(pxl_cuda_status(result, "the work"), "CUDA", result);
        assert_explained(pxl_opencl_status(-result, "the work"), "OpenCL", -result);
        assert_explained(pxl_opencl_queue_status(-result, "the work"), "OpenCL", -result);
    }
}

TEST(a_compilers_first_error_is_quoted)
{
    pxl_device *device;
    pxl_jpeg_encoder *encoder;
    assert_ok(pxl_device_open("opencl", NULL, &device));
    opencl_stand_in->fault = (struct fault){"build_program", .result = OPENCL_BUILD_FAILURE};
    assert_fails(pxl_jpeg_encoder_create(device, NULL, &encoder), PXL_ERROR_NO_DEVICE,
                 "(\"error: out of patience\") failed: the driver cannot compile");
    pxl_device_close(&device);
}

static void encode_within(const char *name, stand_in_state *driver, uint64_t lanes, uint64_t local,
                          uint64_t largest)
{
    static const pxl_format formats[] = {PXL_FORMAT_RGB8, PXL_FORMAT_YUV420P, PXL_FORMAT_GRAY8};
    driver->cards[0].lanes = lanes;
    driver->cards[0].local = local;
    driver->cards[0].largest = largest;
    pxl_device *device;
    assert_ok(pxl_device_open(name, NULL, &device));
    pxl_jpeg_encoder *encoder = create_encoder(device, NULL);
    for (size_t i = 0; i < 6; i++) {
        picture made = picture_make(
            (picture_spec){701, 403, .format = formats[i / 2], .content = i % 3, .padding = 300});
        assert_encodes_right(encoder, &made,
                             OPTIONS(.optimize = i % 2, .restart_interval = i % 3 * 7));
        picture_free(&made);
    }
    pxl_jpeg_encoder_destroy(&encoder);
    pxl_device_close(&device);
}

TEST(small_limits_give_the_same_bytes)
{
    encode_within("opencl", opencl_stand_in, 256, 32 << 10, 1 << 30);
    encode_within("opencl", opencl_stand_in, 64, 32 << 10, 1 << 30);
    encode_within("opencl", opencl_stand_in, 100, 16 << 10, 1 << 20);
    encode_within("cuda", cuda_stand_in, 64, 48 << 10, 1 << 30);
}

TEST(limits_that_are_too_small_are_named)
{
    pxl_device *device;
    pxl_jpeg_encoder *encoder;
    opencl_stand_in->cards[0].local = 1024;
    assert_ok(pxl_device_open("opencl", NULL, &device));
    assert_fails(pxl_jpeg_encoder_create(device, NULL, &encoder), PXL_ERROR_UNSUPPORTED,
                 "bytes of local memory");
    pxl_device_close(&device);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        STAND_IN_TEST(each_cuda_call_may_run_out_of_memory),
        STAND_IN_TEST(each_opencl_call_may_run_out_of_memory),
        STAND_IN_TEST(memory_that_cannot_be_registered_is_staged_and_says_why),
        STAND_IN_TEST(each_call_of_an_upload_may_run_out_of_memory),
        STAND_IN_TEST(a_lost_device_stays_lost_until_it_is_opened_again),
        STAND_IN_TEST(where_cuda_cannot_recover_the_message_says_to_restart),
        STAND_IN_TEST(every_driver_result_has_a_cause_a_fix_and_its_code),
        STAND_IN_TEST(a_compilers_first_error_is_quoted),
        STAND_IN_TEST(small_limits_give_the_same_bytes),
        STAND_IN_TEST(limits_that_are_too_small_are_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
