package dev.zonda.conformance;

import java.nio.file.Path;

/** Lavapipe, Mesa's Vulkan driver that runs on the CPU. No other process sees it. */
enum Mesa {
    /** It keeps subnormal numbers, does not fuse multiply-adds, and cuts long loops short. */
    LAVAPIPE_22("mesa-22/usr", "lib/x86_64-linux-gnu"),
    /** It flushes subnormal numbers. */
    LAVAPIPE_26("lavapipe-26", "lib");

    private final String root;
    private final String libraries;

    Mesa(String root, String libraries) {
        this.root = root;
        this.libraries = libraries;
    }

    private Path loader() {
        return Places.tool(root + "/" + libraries + "/libvulkan.so.1");
    }

    Command under(Command java) {
        Path description = Places.tool(root + "/share/vulkan/icd.d/lvp_icd.x86_64.json");
        // The driver's libraries are beside its loader, and may need a newer libstdc++ than the system's.
        return java.env("VK_DRIVER_FILES", description)
                .env("LD_LIBRARY_PATH", loader().getParent())
                .env("ZONDA_CACHE=off MESA_SHADER_CACHE_DISABLE=true");
    }

    /** With Khronos's validation layer, which also gives each shader to spirv-val. It needs the newer libraries. */
    Command validated(Command java) {
        return under(java)
                .env("LD_LIBRARY_PATH", LAVAPIPE_26.loader().getParent() + ":" + loader().getParent())
                .env("VK_LAYER_PATH", Places.tool("lavapipe-26/share/vulkan/explicit_layer.d"))
                .env("VK_INSTANCE_LAYERS=VK_LAYER_KHRONOS_validation VK_LOADER_DEBUG=layer");
    }
}
