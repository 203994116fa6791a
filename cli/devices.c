/* pixlane devices: what --device can name, and why a back end has nothing to offer. */
#include "commands.h"

#include "drivers.h"
#include "report.h"

#include <inttypes.h>
#include <stdio.h>

static const char *type_name(pxl_device_type type)
{
    return type == PXL_DEVICE_CPU              ? "cpu"
           : type == PXL_DEVICE_INTEGRATED_GPU ? "integrated gpu"
                                               : "discrete gpu";
}

static void print_device_text(const pxl_device_info *device, bool is_first)
{
    char memory[16];
    spell_bytes(device->memory_bytes, memory);
    printf("%-8s %s: %" PRIu32 " %s%s, %s, %s", device->id, device->name, device->compute_units,
           device->type == PXL_DEVICE_CPU ? "core" : "compute unit", plural(device->compute_units),
           memory, device->driver);
    if (*device->same_as)
        printf(" (same as %s)", device->same_as);
    printf("%s\n", is_first ? " (auto)" : "");
}

static void print_device_json(const pxl_device_info *device, bool is_first)
{
    printf("%s\n  {\"id\": \"%s\", \"backend\": \"%s\", \"name\": ", is_first ? "" : ",",
           device->id, device->backend);
    print_json_text(device->name);
    printf(", \"driver\": ");
    print_json_text(device->driver);
    printf(", \"type\": \"%s\", \"compute_units\": %" PRIu32 ", \"memory_bytes\": %" PRIu64,
           type_name(device->type), device->compute_units, device->memory_bytes);
    printf(*device->same_as ? ", \"same_as\": \"%s\"}" : ", \"same_as\": null}", device->same_as);
}

static pxl_status list_devices(bool as_json)
{
    for (size_t i = 0;; i++) {
        pxl_device_info device = {.struct_size = sizeof device};
        const pxl_status status = pxl_device_list(i, &device);
        if (status != PXL_OK)
            return status == PXL_END ? PXL_OK : status;
        (as_json ? print_device_json : print_device_text)(&device, i == 0);
    }
}

static void list_unavailable(bool as_json)
{
    size_t count = 0;
    const char *backend;
    for (size_t i = 0; (backend = pxl_backend_name(i)); i++) {
        if (pxl_backend_check(backend, NULL) == PXL_OK)
            continue;
        if (!as_json) {
            printf("%-8s not available: %s\n", backend, pxl_last_error());
            continue;
        }
        printf("%s\n  {\"backend\": \"%s\", \"reason\": ", count++ ? "," : "", backend);
        print_json_text(pxl_last_error());
        printf("}");
    }
}

static int devices(const arguments *given)
{
    if (given->inputs.count > 0)
        return conclude(WRONG_CALL("'pixlane devices' does not take '%s', or any other name",
                                   given->inputs.items[0].name));
    const bool as_json = given->global.json;
    start_all_drivers();
    printf("%s", as_json ? "{\"devices\": [" : "");
    const int exit_status = conclude(list_devices(as_json));
    printf("%s", as_json ? "\n], \"unavailable\": [" : "");
    list_unavailable(as_json);
    printf("%s", as_json ? "\n]}\n" : "");
    return exit_status;
}

const command devices_command = {
    .name = "devices",
    .bit = FOR_DEVICES,
    .run = devices,
    .usage = "[--json]",
    .summary = "List the devices, best first, and say why a back end has none",
    .details = "Example:\n"
               "  pixlane devices\n"
               "  pixlane run photo.png -o photo.jpg --device cuda:0\n",
};
