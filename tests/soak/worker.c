#include "soak/worker.h"

#include "base/checked.h"
#include "base/error.h"
#include "base/pixel_bytes.h"

#include <stdio.h>

/* Of one image, in flight or in a batch. */
#define COPIES 3

static void digest(uint64_t *sum, const void *data, size_t size)
{
    *sum += size;
    for (size_t at = 0; at < size; at += sizeof(uint64_t)) {
        uint64_t word = 0;
        memcpy(&word, (const uint8_t *)data + at, pxl_min(sizeof word, size - at));
        *sum = (*sum ^ *sum >> 29 ^ word) * 0x9e3779b97f4a7c15;
    }
}

static pxl_status copy_of(const pxl_image *image, pxl_device *device, pxl_memory memory,
                          pxl_image **copy)
{
    pxl_image_desc desc = {.struct_size = sizeof desc};
    PXL_TRY(pxl_image_describe(image, &desc));
    memset(desc.planes, 0, sizeof desc.planes);
    memset(desc.pitches, 0, sizeof desc.pitches);
    desc.slice_pitch = 0;
    desc.memory = memory;
    PXL_TRY(pxl_image_create(device, &desc, copy));
    return pxl_image_copy(*copy, image);
}

static pxl_status digest_image(uint64_t *sum, const pxl_image *image)
{
    pxl_image *copy = NULL;
    pxl_image_desc desc = {.struct_size = sizeof desc};
    pxl_status status = copy_of(image, NULL, PXL_MEMORY_HOST, &copy);
    if (status == PXL_OK && (status = pxl_image_describe(copy, &desc)) == PXL_OK)
        digest(sum, desc.planes[0], pxl_pixel_bytes(&desc));
    pxl_image_destroy(&copy);
    return status;
}

static pxl_status digest_table(uint64_t *sum, pxl_pipeline *pipeline)
{
    pxl_table *table;
    PXL_TRY(pxl_pipeline_take_table(pipeline, 0, &table));
    pxl_column column = {.struct_size = sizeof column};
    for (size_t i = 0; pxl_table_column(table, i, &column) == PXL_OK; i++)
        digest(sum, column.values, pxl_table_rows(table) * sizeof(double));
    pxl_table_destroy(&table);
    return PXL_OK;
}

static pxl_status digest_files(uint64_t *sum, const worker *self, pxl_image *image)
{
    pxl_jpeg_options options = {.struct_size = sizeof options, .optimize = self->load->optimizes};
    pxl_bytes files[COPIES];
    if (self->load->encoding == ONE_BY_ONE) {
        PXL_TRY(pxl_jpeg_encode(self->encoder, image, &options, files));
        digest(sum, files->data, files->size);
    } else if (self->load->encoding == IN_BATCHES) {
        pxl_image *const images[COPIES] = {image, image, image};
        PXL_TRY(pxl_jpeg_encode_batch(self->encoder, images, COPIES, &options, files));
        for (unsigned i = 0; i < COPIES; i++)
            digest(sum, files[i].data, files[i].size);
    } else {
        for (int i = 0; i < COPIES; i++) {
            options.quality = 75 + 10 * i;
            PXL_TRY(pxl_jpeg_submit(self->encoder, image, &options));
        }
        for (unsigned i = 0; i < COPIES; i++) {
            PXL_TRY(pxl_jpeg_receive(self->encoder, files));
            digest(sum, files->data, files->size);
        }
    }
    return PXL_OK;
}

static pxl_image *input_of(const worker *self, unsigned nth)
{
    if (self->on_device[nth])
        return self->on_device[nth];
    return self->load->size[2] ? self->volumes[nth].image : self->frames[nth].image;
}

static pxl_status digest_result(const worker *self, unsigned nth, uint64_t *sum)
{
    pxl_image *image = input_of(self, nth);
    pxl_image *uploaded = NULL;
    pxl_image *output = NULL;
    pxl_status status = PXL_OK;
    if (self->uploader) {
        status = pxl_upload(self->uploader, image, NULL, NULL, &uploaded);
        image = uploaded;
    }
    if (status == PXL_OK && self->pipeline) {
        status = pxl_pipeline_run(self->pipeline, image, &output, 1);
        image = output;
    }
    if (status == PXL_OK)
        status = self->encoder ? digest_files(sum, self, image)
                 : image       ? digest_image(sum, image)
                               : digest_table(sum, self->pipeline);
    pxl_image_destroy(&output);
    pxl_image_destroy(&uploaded);
    return status;
}

static pxl_status open_handles(worker *self, pxl_device *device, uint64_t memory_limit)
{
    const load *what = self->load;
    const pxl_jpeg_encoder_options encoder = {.struct_size = sizeof encoder,
                                              .max_in_flight = COPIES};
    const pxl_pipeline_options pipeline = {.struct_size = sizeof pipeline,
                                           .memory_limit = memory_limit};
    if (what->route == FROM_UPLOADER)
        PXL_TRY(pxl_uploader_create(device, NULL, &self->uploader));
    if (what->encoding != NOT_ENCODED)
        PXL_TRY(pxl_jpeg_encoder_create(device, &encoder, &self->encoder));
    if (what->steps[0])
        PXL_TRY(pxl_pipeline_create(device, &pipeline, &self->pipeline));
    for (size_t i = 0; i < PXL_COUNT(what->steps) && what->steps[i]; i++)
        PXL_TRY(pxl_pipeline_add_step(self->pipeline, what->steps[i]));
    return PXL_OK;
}

static void close_handles(worker *self)
{
    pxl_jpeg_encoder_destroy(&self->encoder);
    pxl_pipeline_destroy(&self->pipeline);
    pxl_uploader_destroy(&self->uploader);
}

static pxl_status make_pass(worker *self)
{
    if (!self->encoder && !self->pipeline && !self->uploader)
        PXL_TRY(open_handles(self, self->device,
                             self->load->memory_limit / self->shrink / self->shrink));
    for (unsigned nth = 0; nth < INPUTS; nth++, self->checked++) {
        uint64_t sum = 0;
        PXL_TRY(digest_result(self, nth, &sum));
        if (sum != self->expected[nth])
            return PXL_FAIL(PXL_ERROR_DEVICE, "the result for input %u is not the CPU's", nth);
    }
    if (self->load->starts_afresh)
        close_handles(self);
    return PXL_OK;
}

void *worker_run(void *argument)
{
    worker *self = argument;
    pxl_status status;
    do
        status = make_pass(self);
    while (status == PXL_OK && pxl_seconds() < self->deadline);
    if (status != PXL_OK)
        snprintf(self->failure, sizeof self->failure, "%s", pxl_last_error());
    return NULL;
}

static void make_input(worker *self, unsigned nth)
{
    const load *what = self->load;
    const uint32_t less = nth == INPUTS - 1 ? 6 : 0;
    const uint32_t width = what->size[0] / self->shrink - less;
    const uint32_t height = what->size[1] / self->shrink - less;
    const pxl_image_desc desc = {
        .width = width, .height = height, .depth = what->size[2], .format = what->format};
    if (what->size[2])
        self->volumes[nth] = volume_make(desc, VOLUME_BLOBS, 1000 * nth + 1);
    else
        self->frames[nth] = picture_make((picture_spec){width, height, what->format, .seed = nth});
}

void worker_prepare(worker *self, const load *what, unsigned shrink, pxl_device *device)
{
    *self = (worker){.load = what, .shrink = shrink, .device = device};
    assert_ok(open_handles(self, reference_cpu(), 0));
    for (unsigned nth = 0; nth < INPUTS; nth++) {
        make_input(self, nth);
        assert_ok(digest_result(self, nth, &self->expected[nth]));
        if (nth > 0)
            assert_int_not_equal(self->expected[nth], self->expected[nth - 1]);
    }
    close_handles(self);
    for (unsigned nth = 0; what->route == FROM_DEVICE && nth < INPUTS; nth++)
        assert_ok(copy_of(input_of(self, nth), device, PXL_MEMORY_DEVICE, &self->on_device[nth]));
}

void worker_free(worker *self)
{
    close_handles(self);
    for (unsigned nth = 0; nth < INPUTS; nth++) {
        pxl_image_destroy(&self->on_device[nth]);
        if (self->load->size[2])
            volume_free(&self->volumes[nth]);
        else
            picture_free(&self->frames[nth]);
    }
}
