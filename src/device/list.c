#include "device/list.h"

#include "base/checked.h"
#include "base/sized_struct.h"
#include "base/text.h"

#include <string.h>

const pxl_backend *const pxl_backends[] = {&pxl_cuda_backend, &pxl_cpu_backend,
                                           &pxl_opencl_backend};

const char *pxl_backend_name(size_t index)
{
    return index < PXL_BACKEND_COUNT ? pxl_backends[index]->name : NULL;
}

const pxl_backend *pxl_backend_find(const char *name)
{
    for (size_t i = 0; i < PXL_BACKEND_COUNT; i++)
        if (pxl_same_name(name, pxl_backends[i]->name))
            return pxl_backends[i];
    return NULL;
}

pxl_status pxl_backend_check(const char *backend, pxl_backend_info *info)
{
    PXL_REQUIRE(backend);
    const pxl_backend *found = pxl_backend_find(backend);
    if (!found)
        return PXL_FAIL(PXL_ERROR_ARGUMENT, "there is no back end called '%s'", backend);
    unsigned count = 0;
    const pxl_status status = found->count(&count);
    const pxl_backend_info own = {.device_count = pxl_min(count, PXL_MOST_BACKEND_DEVICES),
                                  .code = found->code};
    if (info)
        PXL_TRY(pxl_struct_write(info, &own, sizeof own, "pxl_backend_info"));
    return status;
}

pxl_status pxl_candidate_describe(const pxl_backend *backend, unsigned index, pxl_candidate *device)
{
    *device = (pxl_candidate){.backend = backend, .index = index};
    pxl_device_info *info = &device->info;
    snprintf(info->backend, sizeof info->backend, "%s", backend->name);
    snprintf(info->id, sizeof info->id, "%s", backend->name);
    if (backend != &pxl_cpu_backend)
        pxl_append(info->id, sizeof info->id, ":%u", index);
    return backend->describe(device);
}

static bool has_uuid(const pxl_candidate *device)
{
    static const uint8_t none[sizeof device->uuid];
    return memcmp(device->uuid, none, sizeof none) != 0;
}

/* Names never decide it: two cards of one model have the same. */
static bool is_same_hardware(const pxl_candidate *a, const pxl_candidate *b)
{
    if (a->info.type == PXL_DEVICE_CPU || b->info.type == PXL_DEVICE_CPU)
        return a->info.type == b->info.type;
    if (has_uuid(a) && memcmp(a->uuid, b->uuid, sizeof a->uuid) == 0)
        return true;
    /* Drivers may make up UUIDs in different ways, but one driver's tell partitions of a card. */
    const bool are_partitions = strcmp(a->info.driver, b->info.driver) == 0;
    return !are_partitions && a->bus_address != 0 && a->bus_address == b->bus_address;
}

static void insert_by_type(pxl_candidates *list, const pxl_candidate *device)
{
    size_t at = list->count++;
    for (; at > 0 && list->devices[at - 1].info.type < device->info.type; at--)
        list->devices[at] = list->devices[at - 1];
    list->devices[at] = *device;
}

pxl_status pxl_candidates_add(pxl_candidates *list, const pxl_backend *backend)
{
    unsigned count = 0;
    pxl_status status = backend->count(&count);
    for (unsigned index = 0; index < pxl_min(count, PXL_MOST_BACKEND_DEVICES); index++) {
        pxl_candidate device;
        if (pxl_candidate_describe(backend, index, &device) == PXL_OK)
            insert_by_type(list, &device);
        else
            status = PXL_ERROR_DEVICE;
    }
    return status;
}

void pxl_candidates_find_all(pxl_candidates *list)
{
    list->count = 0;
    for (size_t i = 0; i < PXL_BACKEND_COUNT; i++)
        (void)pxl_candidates_add(list, pxl_backends[i]);
    for (size_t i = 0; i < list->count; i++) {
        pxl_device_info *info = &list->devices[i].info;
        for (size_t earlier = 0; earlier < i && !*info->same_as; earlier++)
            if (is_same_hardware(&list->devices[earlier], &list->devices[i]))
                memcpy(info->same_as, list->devices[earlier].info.id, sizeof info->same_as);
    }
}

pxl_status pxl_device_list(size_t index, pxl_device_info *info)
{
    PXL_REQUIRE(info);
    pxl_candidates list;
    pxl_candidates_find_all(&list);
    if (index >= list.count)
        return PXL_FAIL(PXL_END, "there are %zu devices", list.count);
    return pxl_struct_write(info, &list.devices[index].info, sizeof *info, "pxl_device_info");
}
