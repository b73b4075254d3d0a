#include "system/hypervisor.h"

#include <fcntl.h>
#include <string.h>

#include "util/file.h"
#include "util/macros.h"

static bool file_has(const char *path, const char *word)
{
    char text[128];
    return file_read(AT_FDCWD, path, text, sizeof text) > 0 && strstr(text, word);
}

/* An Arm CPU does not tell a guest that it is one, but the firmware's name for the machine does. */
static bool firmware_names_hypervisor(void)
{
    static const char vendor[] = "/sys/class/dmi/id/sys_vendor";
    static const char product[] = "/sys/class/dmi/id/product_name";
    static const char *const signs[][2] = {
        {vendor, "QEMU"},
        {vendor, "Amazon EC2"},
        {vendor, "Alibaba Cloud"},
        {vendor, "Cloud Hypervisor"},
        {vendor, "Parallels"},
        {vendor, "VMware"},
        {product, "Google Compute Engine"},
        {product, "KVM"},
        {product, "OpenStack"},
        {product, "Virtual"},
        {"/sys/firmware/devicetree/base/compatible", "dummy-virt"},
        {"/sys/hypervisor/type", "xen"},
    };
    for (size_t i = 0; i < COUNT_OF(signs); i++)
        if (file_has(signs[i][0], signs[i][1]))
            return !file_has(product, ".metal");
    return false;
}

bool hypervisor_is_present(struct procfs *proc)
{
    char text[4096];
    procfs_read_file(proc, "cpuinfo", text, sizeof text);
    return strstr(text, "vendor_id") ? strstr(text, " hypervisor") != NULL
                                     : firmware_names_hypervisor();
}
