/* pixlane: frames to JPEG on a GPU or the CPU, with the same bytes on every device.
 *
 * Rules that hold for every header:
 * - A call that can fail returns a pxl_status, and pxl_last_error() explains it. The library never
 *   prints, exits or aborts.
 * - A public struct begins with `struct_size`, which the caller sets to its sizeof, also when the
 *   library fills the struct. Zero is every other field's default. Structs grow only at the end.
 * - A destructor takes the handle's address, clears the handle, and accepts a null one.
 */
#ifndef PIXLANE_PIXLANE_H
#define PIXLANE_PIXLANE_H

#include <pixlane/device.h>
#include <pixlane/display.h>
#include <pixlane/image.h>
#include <pixlane/jpeg.h>
#include <pixlane/status.h>
#include <pixlane/upload.h>

#endif
