/* The caller's host memory, pinned where it lies. */
#include "device/backend.h"

static bool overlaps(const pxl_buffer *a, const pxl_buffer *b)
{
    return (uintptr_t)a->host < (uintptr_t)b->host + b->size &&
           (uintptr_t)b->host < (uintptr_t)a->host + a->size;
}

/* With the device's lock held. */
static bool is_listed(const pxl_device *device, const pxl_buffer *buffer)
{
    const pxl_registration *other = device->registrations;
    while (other && !overlaps(&other->buffer, buffer))
        other = other->next;
    return other != NULL;
}

bool pxl_touches_registration(pxl_device *device, pxl_buffer buffer)
{
    pxl_mutex_lock(&device->lock);
    const bool touches = is_listed(device, &buffer);
    pxl_mutex_unlock(&device->lock);
    return touches;
}

static bool enlist(pxl_device *device, pxl_registration *fresh)
{
    pxl_mutex_lock(&device->lock);
    const bool is_free = !is_listed(device, &fresh->buffer);
    if (is_free) {
        fresh->next = device->registrations;
        device->registrations = fresh;
    }
    pxl_mutex_unlock(&device->lock);
    return is_free;
}

static void delist(pxl_device *device, pxl_registration *old)
{
    pxl_mutex_lock(&device->lock);
    pxl_registration **link = &device->registrations;
    while (*link != old)
        link = &(*link)->next;
    *link = old->next;
    pxl_mutex_unlock(&device->lock);
    *old = (pxl_registration){0};
}

pxl_status pxl_register(pxl_device *device, void *memory, uint64_t size,
                        pxl_registration *registration)
{
    if (!device->backend->register_memory)
        return PXL_FAIL(PXL_ERROR_UNSUPPORTED, "%s does not register memory", device->info.id);
    *registration = (pxl_registration){.buffer = pxl_host_buffer(memory, size)};
    /* The other may be of memory that has since been unmapped, whose pages the driver still has. */
    if (!enlist(device, registration)) {
        *registration = (pxl_registration){0};
        return PXL_FAIL(PXL_ERROR_UNSUPPORTED,
                        "its addresses are those of another lent image; destroy that one first");
    }
    const pxl_status status = ON_DEVICE(device, register_memory(device, &registration->buffer));
    if (status != PXL_OK)
        delist(device, registration);
    return status;
}

void pxl_unregister(pxl_device *device, pxl_registration *registration)
{
    if (registration->buffer.size == 0)
        return;
    device->backend->free(device, &registration->buffer);
    delist(device, registration);
}
