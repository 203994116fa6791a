/* The encoder's public calls: a queue of jobs, each handed to an engine. */
#include "jpeg/job.h"

#include "base/checked.h"
#include "base/sized_struct.h"
#include "base/usual_depth.h"
#include "device/cpu/pool.h"
#include "jpeg/header.h"

#include <stdlib.h>
#include <string.h>

/* Kept out of the jobs' shares, for the kernels' constants. */
#define ENCODER_MEMORY (64 << 10)

struct pxl_jpeg_encoder {
    pxl_jpeg_context context;
    bool prefers_libjpeg;
    size_t max_in_flight;
    pxl_jpeg_job *queue[PXL_JPEG_MAX_IN_FLIGHT]; /* oldest first */
    size_t in_flight;
    pxl_jpeg_job *received; /* whose files the caller may be reading */
    pxl_jpeg_job jobs[];    /* one more than may be in flight */
};

static size_t default_in_flight(const pxl_device *device, uint64_t memory_limit)
{
    if (!pxl_device_pool(device))
        return pxl_usual_gpu_depth(memory_limit);
    const uint64_t busy = pxl_min(2 * (uint64_t)device->info.compute_units, PXL_JPEG_MAX_IN_FLIGHT);
    return pxl_affordable_depth(busy, memory_limit);
}

pxl_status pxl_jpeg_encoder_use_kernels(pxl_jpeg_encoder *encoder)
{
    encoder->prefers_libjpeg = false;
    return pxl_jpeg_kernels_load(&encoder->context);
}

pxl_status pxl_jpeg_encoder_create(pxl_device *device, const pxl_jpeg_encoder_options *options,
                                   pxl_jpeg_encoder **encoder)
{
    PXL_REQUIRE(encoder);
    *encoder = NULL;
    PXL_REQUIRE(device);
    pxl_jpeg_encoder_options given;
    PXL_TRY(pxl_struct_read(&given, sizeof given, options, "pxl_jpeg_encoder_options"));
    if (given.max_in_flight > PXL_JPEG_MAX_IN_FLIGHT)
        return PXL_FAIL(PXL_ERROR_ARGUMENT, "max_in_flight is at most %d, not %u",
                        PXL_JPEG_MAX_IN_FLIGHT, given.max_in_flight);
    const uint64_t limit =
        pxl_min(given.memory_limit ? given.memory_limit : UINT64_MAX, device->options.memory_limit);
    const size_t depth =
        given.max_in_flight ? given.max_in_flight : default_in_flight(device, limit);
    pxl_jpeg_encoder *fresh = calloc(1, sizeof *fresh + (depth + 1) * sizeof(pxl_jpeg_job));
    if (!fresh)
        return PXL_OUT_OF_MEMORY("a JPEG encoder");
    fresh->context = (pxl_jpeg_context){
        .device = pxl_device_retain(device),
        .job_memory = (limit - pxl_min(limit, ENCODER_MEMORY)) / (depth + 1),
        .progress = given.progress,
        .progress_user = given.progress_user,
    };
    fresh->max_in_flight = depth;
    fresh->prefers_libjpeg = true;
    for (size_t i = 0; i <= depth; i++)
        fresh->jobs[i].context = &fresh->context;
    const pxl_status status =
        pxl_device_pool(device) ? PXL_OK : pxl_jpeg_encoder_use_kernels(fresh);
    if (status != PXL_OK)
        pxl_jpeg_encoder_destroy(&fresh);
    *encoder = fresh;
    return status;
}

void pxl_jpeg_encoder_destroy(pxl_jpeg_encoder **encoder)
{
    if (!encoder || !*encoder)
        return;
    for (size_t i = 0; i <= (*encoder)->max_in_flight; i++) {
        pxl_jpeg_job *job = &(*encoder)->jobs[i];
        pxl_kernel_engine.release(job);
        pxl_libjpeg_engine.release(job);
        free(job->settings.metadata);
        free(job->frames);
    }
    pxl_jpeg_kernels_free(&(*encoder)->context);
    pxl_device_close(&(*encoder)->context.device);
    free(*encoder);
    *encoder = NULL;
}

static pxl_status describe_job(pxl_jpeg_job *job, const pxl_image *const *images, size_t count,
                               const pxl_jpeg_options *options)
{
    PXL_TRY(pxl_jpeg_settings_read(&job->settings, options));
    if (count > job->frame_capacity) {
        free(job->frames);
        job->frames = calloc(count, sizeof *job->frames);
        job->frame_capacity = job->frames ? count : 0;
        if (!job->frames)
            return PXL_OUT_OF_MEMORY("a batch of images");
    }
    for (size_t i = 0; i < count; i++) {
        pxl_status status = pxl_jpeg_frame_init(&job->frames[i], images[i], &job->settings);
        if (status == PXL_OK)
            status = pxl_image_check_reach(images[i], job->context->device);
        if (status != PXL_OK)
            return count == 1 ? status
                              : PXL_FAIL(status, "image %zu of the batch: %s", i, pxl_last_error());
    }
    job->frame_count = count;
    return PXL_OK;
}

static pxl_status submit(pxl_jpeg_encoder *encoder, const pxl_image *const *images, size_t count,
                         const pxl_jpeg_options *options, bool is_awaited)
{
    if (encoder->in_flight == encoder->max_in_flight)
        return PXL_FAIL(PXL_FULL, "%zu submissions are in flight; receive one first",
                        encoder->in_flight);
    /* The first free job, so that the others never take memory they do not need. */
    pxl_jpeg_job *job = encoder->jobs;
    while (job->is_taken)
        job++;
    PXL_TRY(describe_job(job, images, count, options));
    job->is_awaited = is_awaited;
    job->is_finished = count == 0;
    job->engine = encoder->prefers_libjpeg && pxl_libjpeg_can_encode(job) ? &pxl_libjpeg_engine
                                                                          : &pxl_kernel_engine;
    if (!job->is_finished)
        PXL_TRY(job->engine->start(job));
    job->is_taken = true;
    encoder->queue[encoder->in_flight++] = job;
    return PXL_OK;
}

static void forget_received(pxl_jpeg_encoder *encoder)
{
    if (encoder->received)
        encoder->received->is_taken = false;
    encoder->received = NULL;
}

static void dequeue(pxl_jpeg_encoder *encoder)
{
    forget_received(encoder);
    encoder->received = encoder->queue[0];
    encoder->in_flight--;
    for (size_t i = 0; i < encoder->in_flight; i++)
        encoder->queue[i] = encoder->queue[i + 1];
}

/* Leaves the job in the queue unless it failed. */
static pxl_status finish_oldest(pxl_jpeg_encoder *encoder, size_t count)
{
    if (encoder->in_flight == 0)
        return PXL_FAIL(PXL_END, "there is nothing to receive; submit an image first");
    pxl_jpeg_job *oldest = encoder->queue[0];
    if (oldest->frame_count != count)
        return PXL_FAIL(PXL_ERROR_ARGUMENT,
                        "the oldest submission has %zu images, not %zu; use pxl_jpeg_receive_batch",
                        oldest->frame_count, count);
    if (oldest->is_finished)
        return PXL_OK;
    /* Queueing the downloads that follow keeps the bus busy while the caller has this file. */
    for (size_t i = 0; i < encoder->in_flight; i++) {
        pxl_jpeg_job *job = encoder->queue[i];
        if (job->is_finished || !job->engine->advance || !job->engine->advance(job, i == 0))
            break;
    }
    const pxl_status status = oldest->engine->finish(oldest);
    oldest->is_finished = true;
    if (status != PXL_OK)
        dequeue(encoder);
    return status;
}

pxl_status pxl_jpeg_submit(pxl_jpeg_encoder *encoder, const pxl_image *image,
                           const pxl_jpeg_options *options)
{
    PXL_REQUIRE(encoder);
    return submit(encoder, &image, 1, options, false);
}

pxl_status pxl_jpeg_submit_batch(pxl_jpeg_encoder *encoder, pxl_image *const *images, size_t count,
                                 const pxl_jpeg_options *options)
{
    PXL_REQUIRE(encoder);
    if (count > 0)
        PXL_REQUIRE(images);
    return submit(encoder, (const pxl_image *const *)images, count, options, false);
}

pxl_status pxl_jpeg_receive_batch(pxl_jpeg_encoder *encoder, pxl_bytes *files, size_t count)
{
    PXL_REQUIRE(encoder);
    if (count > 0)
        PXL_REQUIRE(files);
    const pxl_status status = finish_oldest(encoder, count);
    for (size_t i = 0; i < count; i++)
        files[i] = status == PXL_OK ? encoder->queue[0]->frames[i].file : (pxl_bytes){0};
    if (status == PXL_OK)
        dequeue(encoder);
    return status;
}

pxl_status pxl_jpeg_receive(pxl_jpeg_encoder *encoder, pxl_bytes *file)
{
    return pxl_jpeg_receive_batch(encoder, file, 1);
}

pxl_status pxl_jpeg_receive_into(pxl_jpeg_encoder *encoder, void *buffer, size_t capacity,
                                 size_t *size)
{
    PXL_REQUIRE(encoder);
    PXL_REQUIRE(size);
    *size = 0;
    PXL_TRY(finish_oldest(encoder, 1));
    const pxl_bytes file = encoder->queue[0]->frames[0].file;
    *size = file.size;
    if (!buffer || file.size > capacity)
        return PXL_FAIL(PXL_ERROR_BUFFER_TOO_SMALL,
                        "the JPEG needs %zu bytes, and the buffer has %zu", file.size,
                        buffer ? capacity : 0);
    memcpy(buffer, file.data, file.size);
    dequeue(encoder);
    return PXL_OK;
}

static pxl_status submit_awaited(pxl_jpeg_encoder *encoder, const pxl_image *const *images,
                                 size_t count, const pxl_jpeg_options *options)
{
    if (encoder->in_flight > 0)
        return PXL_FAIL(PXL_ERROR_ARGUMENT,
                        "a blocking encode needs an idle encoder; first receive the %zu in flight",
                        encoder->in_flight);
    forget_received(encoder);
    return submit(encoder, images, count, options, true);
}

pxl_status pxl_jpeg_encode(pxl_jpeg_encoder *encoder, const pxl_image *image,
                           const pxl_jpeg_options *options, pxl_bytes *file)
{
    PXL_REQUIRE(encoder);
    PXL_REQUIRE(file);
    *file = (pxl_bytes){0};
    PXL_TRY(submit_awaited(encoder, &image, 1, options));
    return pxl_jpeg_receive(encoder, file);
}

pxl_status pxl_jpeg_encode_into(pxl_jpeg_encoder *encoder, const pxl_image *image,
                                const pxl_jpeg_options *options, void *buffer, size_t capacity,
                                size_t *size)
{
    PXL_REQUIRE(encoder);
    PXL_REQUIRE(size);
    *size = 0;
    PXL_TRY(submit_awaited(encoder, &image, 1, options));
    const pxl_status status = pxl_jpeg_receive_into(encoder, buffer, capacity, size);
    if (status == PXL_ERROR_BUFFER_TOO_SMALL)
        dequeue(encoder);
    return status;
}

pxl_status pxl_jpeg_encode_batch(pxl_jpeg_encoder *encoder, pxl_image *const *images, size_t count,
                                 const pxl_jpeg_options *options, pxl_bytes *files)
{
    PXL_REQUIRE(encoder);
    if (count > 0) {
        PXL_REQUIRE(images);
        PXL_REQUIRE(files);
    }
    PXL_TRY(submit_awaited(encoder, (const pxl_image *const *)images, count, options));
    return pxl_jpeg_receive_batch(encoder, files, count);
}

size_t pxl_jpeg_in_flight(const pxl_jpeg_encoder *encoder)
{
    return encoder ? encoder->in_flight : 0;
}

size_t pxl_jpeg_max_in_flight(const pxl_jpeg_encoder *encoder)
{
    return encoder ? encoder->max_in_flight : 0;
}

pxl_status pxl_jpeg_bound(const pxl_image *image, const pxl_jpeg_options *options, uint64_t *size)
{
    PXL_REQUIRE(size);
    pxl_jpeg_settings settings = {0};
    pxl_jpeg_frame frame;
    pxl_status status = pxl_jpeg_settings_read(&settings, options);
    free(settings.metadata);
    if (status == PXL_OK)
        status = pxl_jpeg_frame_init(&frame, image, &settings);
    if (status != PXL_OK)
        return status;
    const uint64_t markers =
        settings.restart_interval ? pxl_divide_up(frame.mcu_count, settings.restart_interval) : 1;
    *size = PXL_JPEG_MOST_HEADER_BYTES + settings.metadata_size +
            pxl_jpeg_block_count(&frame) * JPEG_BLOCK_MOST_STUFFED + 2 * markers;
    return PXL_OK;
}
