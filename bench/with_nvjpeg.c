/* nvJPEG, with a state and a stream for each thread and pinned memory for its files; and the bus
 * alone, which is the limit for everyone. */
#include "race.h"

#include <cuda_runtime_api.h>
#include <nvjpeg.h>
#include <pthread.h>

#define CUDA(call)                                \
    do {                                          \
        const int result = (int)(call);           \
        if (result != 0)                          \
            STOP("%s failed: %d", #call, result); \
    } while (0)

/* nvJPEG's DCT is not libjpeg's, so its picture is only close to the reference. */
#define LEAST_PSNR 38
#define FILE_CAPACITY (5 << 20)

typedef struct worker {
    const workload *work;
    cudaStream_t stream;
    cudaStream_t download_stream;
    uint8_t *on_device; /* an image, then what the bus downloads */
    uint8_t *file;
    size_t file_size;
    nvjpegEncoderState_t state;
    nvjpegEncoderParams_t params;
} worker;

static void *create_bus(const workload *work)
{
    worker *self = must_allocate(sizeof *self);
    self->work = work;
    CUDA(cudaStreamCreateWithFlags(&self->stream, cudaStreamNonBlocking));
    CUDA(cudaStreamCreateWithFlags(&self->download_stream, cudaStreamNonBlocking));
    CUDA(cudaMalloc((void **)&self->on_device, (size_t)work->image_bytes + FILE_CAPACITY));
    CUDA(cudaMallocHost((void **)&self->file, FILE_CAPACITY));
    return self;
}

static void destroy_bus(void *argument)
{
    worker *self = argument;
    CUDA(cudaFreeHost(self->file));
    CUDA(cudaFree(self->on_device));
    CUDA(cudaStreamDestroy(self->download_stream));
    CUDA(cudaStreamDestroy(self->stream));
    free(self);
}

/* The threads share the library's handle, as its manual advises. */
static nvjpegHandle_t handle;

static void create_handle(void)
{
    CUDA(nvjpegCreateSimple(&handle));
}

static void *create(const workload *work)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_handle);
    worker *self = create_bus(work);
    CUDA(nvjpegEncoderStateCreate(handle, &self->state, self->stream));
    CUDA(nvjpegEncoderParamsCreate(handle, &self->params, self->stream));
    CUDA(nvjpegEncoderParamsSetQuality(self->params, work->what->quality, self->stream));
    CUDA(nvjpegEncoderParamsSetOptimizedHuffman(self->params, work->what->optimize, self->stream));
    CUDA(nvjpegEncoderParamsSetSamplingFactors(self->params, NVJPEG_CSS_420, self->stream));
    return self;
}

/* An image is one allocation, so a pinned one goes up in one copy. */
static nvjpegImage_t upload_if_needed(worker *self, const pxl_image_desc *desc)
{
    uint8_t *base = desc->planes[0];
    if (desc->memory != PXL_MEMORY_DEVICE) {
        base = self->on_device;
        CUDA(cudaMemcpyAsync(base, desc->planes[0], (size_t)self->work->image_bytes,
                             cudaMemcpyHostToDevice, self->stream));
    }
    nvjpegImage_t image = {0};
    for (size_t i = 0; i < 3 && desc->planes[i]; i++) {
        image.channel[i] = base + ((uint8_t *)desc->planes[i] - (uint8_t *)desc->planes[0]);
        image.pitch[i] = (size_t)desc->pitches[i];
    }
    return image;
}

static size_t encode(void *argument, size_t first, size_t count)
{
    worker *self = argument;
    const workload *work = self->work;
    for (size_t i = 0; i < count; i++) {
        const pxl_image_desc desc = describe(work->images[(first + i) % work->count]);
        const nvjpegImage_t image = upload_if_needed(self, &desc);
        if (desc.format == PXL_FORMAT_RGB8)
            CUDA(nvjpegEncodeImage(handle, self->state, self->params, &image, NVJPEG_INPUT_RGBI,
                                   (int)desc.width, (int)desc.height, self->stream));
        else
            CUDA(nvjpegEncodeYUV(handle, self->state, self->params, &image, NVJPEG_CSS_420,
                                 (int)desc.width, (int)desc.height, self->stream));
        self->file_size = FILE_CAPACITY;
        CUDA(nvjpegEncodeRetrieveBitstream(handle, self->state, self->file, &self->file_size,
                                           self->stream));
        CUDA(cudaStreamSynchronize(self->stream));
    }
    return count;
}

static void check(void *argument)
{
    worker *self = argument;
    encode(self, 0, 1);
    const double psnr =
        decoded_psnr((pxl_bytes){self->file, self->file_size}, self->work->first_file);
    if (psnr < LEAST_PSNR)
        STOP("%s: nvJPEG's picture is wrong (%.1f dB)", self->work->what->name, psnr);
}

static void destroy(void *argument)
{
    worker *self = argument;
    CUDA(nvjpegEncoderParamsDestroy(self->params));
    CUDA(nvjpegEncoderStateDestroy(self->state));
    destroy_bus(self);
}

const contender nvjpeg_contender = {create, encode, check, destroy};

/* Small files come down many to a copy, as a batch's do. */
static size_t move_bytes(void *argument, size_t first, size_t count)
{
    worker *self = argument;
    const workload *work = self->work;
    const size_t files_per_copy = work->mean_file_bytes < 1e5 ? 128 : 1;
    size_t moved = 0;
    for (; moved < count; moved += files_per_copy) {
        const pxl_image_desc desc = describe(work->images[(first + moved) % work->count]);
        upload_if_needed(self, &desc);
        CUDA(cudaMemcpyAsync(self->file, self->on_device + (size_t)work->image_bytes,
                             (size_t)work->mean_file_bytes * files_per_copy, cudaMemcpyDeviceToHost,
                             self->download_stream));
    }
    if (work->what->memory != PXL_MEMORY_DEVICE)
        CUDA(cudaStreamSynchronize(self->stream));
    CUDA(cudaStreamSynchronize(self->download_stream));
    return moved;
}

static void check_bus(void *argument)
{
    move_bytes(argument, 0, 1);
}

const contender bus_contender = {create_bus, move_bytes, check_bus, destroy_bus};
