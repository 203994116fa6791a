/* What the files of the OpenCL back end share. backend.h one level up gives each call's meaning. */
#ifndef PXL_DEVICE_OPENCL_BACKEND_H
#define PXL_DEVICE_OPENCL_BACKEND_H

#include "device/opencl/driver.h"

/* An open device's state. */
typedef struct opencl_device {
    void *id;
    void *context;
    const char *build_options;
    void *mapping_queue; /* only maps pinned memory, so it never waits for work */
} opencl_device;

/* A kernel's arguments are part of it, so launches of one kernel take turns to set them. */
typedef struct opencl_kernel {
    void *handle;
    pxl_mutex lock;
} opencl_kernel;

/* Cuts off what does not fit, and leaves "" if the device does not know the question. */
void pxl_opencl_text(void *device, uint32_t question, char *text, size_t capacity);
pxl_status pxl_opencl_describe(pxl_candidate *device);
pxl_status pxl_opencl_read_limits(void *device, pxl_limits *limits);

const char *pxl_opencl_build_options(pxl_device_type type);
pxl_status pxl_opencl_load_module(pxl_device *device, const pxl_module *module, void **loaded);
void pxl_opencl_unload_module(pxl_device *device, void *loaded);
pxl_status pxl_opencl_get_kernel(pxl_device *device, void *loaded, pxl_kernel *kernel);
void pxl_opencl_release_kernel(pxl_kernel *kernel);

pxl_status pxl_opencl_create_queue(pxl_queue *queue);
void pxl_opencl_destroy_queue(pxl_queue *queue);
pxl_status pxl_opencl_copy(pxl_queue *queue, const pxl_copy *copy);
pxl_status pxl_opencl_clear(pxl_queue *queue, pxl_buffer buffer);
pxl_status pxl_opencl_launch(pxl_queue *queue, const pxl_launch *launch, uint32_t first,
                             uint32_t count);
bool pxl_opencl_is_idle(pxl_queue *queue);
pxl_status pxl_opencl_finish(pxl_queue *queue);

pxl_status pxl_opencl_create_event(pxl_event *event, pxl_waiting waiting);
void pxl_opencl_destroy_event(pxl_event *event);
pxl_status pxl_opencl_record(pxl_queue *queue, pxl_event *event);
pxl_status pxl_opencl_await(pxl_queue *queue, const pxl_event *event);
bool pxl_opencl_has_happened(const pxl_event *event);
pxl_status pxl_opencl_wait(const pxl_event *event);

#endif
