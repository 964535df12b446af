package dev.zonda.levelzero;

import java.util.List;
import java.util.Set;
import java.util.UUID;

/**
 * What drivers, devices and kernels say of themselves. Each record is one of Level Zero's {@code *_properties_t}
 * structures, and each enum one of its sets of flags. Lists of three are along x, y and z.
 */
public final class ZeProperties {
    private ZeProperties() {}

    /** A version of Level Zero, of an extension or of SPIR-V. */
    public record Version(int major, int minor) {
        static Version of(int packed) {
            return new Version(packed >>> 16, packed & 0xffff);
        }

        @Override
        public String toString() {
            return major + "." + minor;
        }
    }

    /** What can be shared between processes. */
    public enum Ipc {
        MEMORY,
        EVENT_POOL
    }

    /** {@code ze_driver_properties_t} and {@code ze_driver_ipc_properties_t}. */
    public record Driver(UUID uuid, int version, Set<Ipc> ipc) {}

    /** A kind of device. */
    public enum Type {
        OTHER,
        GPU,
        CPU,
        FPGA,
        MCA,
        VPU
    }

    /** A trait of a device. */
    public enum Trait {
        INTEGRATED,
        SUB_DEVICE,
        ECC,
        ON_DEMAND_PAGING
    }

    /** {@code ze_device_properties_t}. */
    public record General(
            String name,
            Type type,
            Set<Trait> traits,
            UUID uuid,
            int vendorId,
            int deviceId,
            int subDeviceId,
            int clockMegahertz,
            long maxAllocationBytes,
            int maxHardwareContexts,
            int maxQueuePriority,
            int slices,
            int subSlicesPerSlice,
            int unitsPerSubSlice,
            int threadsPerUnit,
            int simdWidth,
            int timestampBits,
            int kernelTimestampBits) {
        static General of(Fields it) {
            int type = it.count("type_");
            return new General(
                    it.text("name"),
                    type < Type.values().length ? Type.values()[type] : Type.OTHER,
                    it.flags("flags", Trait.class),
                    it.uuid("uuid"),
                    it.bits("vendorId"),
                    it.bits("deviceId"),
                    it.bits("subdeviceId"),
                    it.count("coreClockRate"),
                    it.size("maxMemAllocSize"),
                    it.count("maxHardwareContexts"),
                    it.count("maxCommandQueuePriority"),
                    it.count("numSlices"),
                    it.count("numSubslicesPerSlice"),
                    it.count("numEUsPerSubslice"),
                    it.count("numThreadsPerEU"),
                    it.count("physicalEUSimdWidth"),
                    it.count("timestampValidBits"),
                    it.count("kernelTimestampValidBits"));
        }
    }

    /** {@code ze_device_compute_properties_t}. */
    public record Compute(
            int maxTotalGroupSize,
            List<Integer> maxGroupSize,
            List<Integer> maxGroupCount,
            int localMemoryBytes,
            List<Integer> subGroupSizes) {
        static Compute of(Fields it) {
            return new Compute(
                    it.count("maxTotalGroupSize"),
                    it.axes("maxGroupSize"),
                    it.axes("maxGroupCount"),
                    it.count("maxSharedLocalMemory"),
                    it.counts("subGroupSizes", it.count("numSubGroupSizes")));
        }
    }

    /** Something optional that a module may use. */
    public enum Feature {
        FP16,
        FP64,
        INT64_ATOMICS,
        DP4A
    }

    /** A part of IEEE 754. */
    public enum Arithmetic {
        SUBNORMALS,
        INFINITY_AND_NAN,
        ROUND_TO_NEAREST,
        ROUND_TO_ZERO,
        ROUND_TO_INFINITY,
        FMA,
        ROUNDED_DIVIDE_SQRT,
        SOFT_FLOAT
    }

    /** {@code ze_device_module_properties_t}. */
    public record Modules(
            Version spirvVersion,
            Set<Feature> features,
            Set<Arithmetic> fp16,
            Set<Arithmetic> fp32,
            Set<Arithmetic> fp64,
            int maxArgumentBytes,
            int printfBufferBytes,
            UUID nativeKernels) {
        static Modules of(Fields it) {
            return new Modules(
                    Version.of(it.bits("spirvVersionSupported")),
                    it.flags("flags", Feature.class),
                    it.flags("fp16flags", Arithmetic.class),
                    it.flags("fp32flags", Arithmetic.class),
                    it.flags("fp64flags", Arithmetic.class),
                    it.count("maxArgumentsSize"),
                    it.count("printfBufferSize"),
                    it.uuid("nativeKernelSupported"));
        }
    }

    /** An atomic operation on floating-point numbers. */
    public enum FloatAtomic {
        GLOBAL_LOAD_STORE,
        GLOBAL_ADD,
        GLOBAL_MIN_MAX,
        LOCAL_LOAD_STORE,
        LOCAL_ADD,
        LOCAL_MIN_MAX
    }

    /** {@code ze_float_atomic_ext_properties_t}. */
    public record FloatAtomics(Set<FloatAtomic> fp16, Set<FloatAtomic> fp32, Set<FloatAtomic> fp64) {
        static FloatAtomics of(Fields it) {
            return new FloatAtomics(
                    atomics(it.bits("fp16Flags")), atomics(it.bits("fp32Flags")), atomics(it.bits("fp64Flags")));
        }

        /** The flags for local memory start at bit 16. */
        private static Set<FloatAtomic> atomics(int bits) {
            return Fields.flags(bits & 7 | bits >>> 16 << 3, FloatAtomic.class);
        }
    }

    /** A way to use memory. */
    public enum Access {
        READ_WRITE,
        ATOMIC,
        CONCURRENT,
        CONCURRENT_ATOMIC
    }

    /** {@code ze_device_memory_access_properties_t}. */
    public record MemoryAccess(
            Set<Access> host,
            Set<Access> device,
            Set<Access> shared,
            Set<Access> sharedAcrossDevices,
            Set<Access> system) {
        static MemoryAccess of(Fields it) {
            return new MemoryAccess(
                    it.flags("hostAllocCapabilities", Access.class),
                    it.flags("deviceAllocCapabilities", Access.class),
                    it.flags("sharedSingleDeviceAllocCapabilities", Access.class),
                    it.flags("sharedCrossDeviceAllocCapabilities", Access.class),
                    it.flags("sharedSystemAllocCapabilities", Access.class));
        }
    }

    /** {@code ze_device_image_properties_t}. */
    public record Images(
            int maxSide1d,
            int maxSide2d,
            int maxSide3d,
            long maxBufferSize,
            int maxArraySlices,
            int maxSamplers,
            int maxReadArguments,
            int maxWriteArguments) {
        static Images of(Fields it) {
            return new Images(
                    it.count("maxImageDims1D"),
                    it.count("maxImageDims2D"),
                    it.count("maxImageDims3D"),
                    it.size("maxImageBufferSize"),
                    it.count("maxImageArraySlices"),
                    it.count("maxSamplers"),
                    it.count("maxReadImageArgs"),
                    it.count("maxWriteImageArgs"));
        }
    }

    /** A kind of handle that the system has for memory. */
    public enum ExternalHandle {
        OPAQUE_FD,
        DMA_BUF,
        OPAQUE_WIN32,
        OPAQUE_WIN32_KMT,
        D3D11_TEXTURE,
        D3D11_TEXTURE_KMT,
        D3D12_HEAP,
        D3D12_RESOURCE
    }

    /** {@code ze_device_external_memory_properties_t}. */
    public record ExternalMemory(
            Set<ExternalHandle> memoryImport,
            Set<ExternalHandle> memoryExport,
            Set<ExternalHandle> imageImport,
            Set<ExternalHandle> imageExport) {
        static ExternalMemory of(Fields it) {
            return new ExternalMemory(
                    it.flags("memoryAllocationImportTypes", ExternalHandle.class),
                    it.flags("memoryAllocationExportTypes", ExternalHandle.class),
                    it.flags("imageImportTypes", ExternalHandle.class),
                    it.flags("imageExportTypes", ExternalHandle.class));
        }
    }

    /** {@code ze_device_memory_properties_t}. */
    public record Memory(String name, long bytes, int clockMegahertz, int busBits) {
        static Memory of(Fields it) {
            return new Memory(it.text("name"), it.size("totalSize"), it.count("maxClockRate"), it.count("maxBusWidth"));
        }
    }

    /** {@code ze_device_cache_properties_t}. */
    public record Cache(long bytes, boolean userControl) {
        static Cache of(Fields it) {
            return new Cache(it.size("cacheSize"), (it.bits("flags") & 1) != 0);
        }
    }

    /** A kind of work that a queue takes. */
    public enum Work {
        COMPUTE,
        COPY,
        COOPERATIVE_KERNELS,
        METRICS
    }

    /** {@code ze_command_queue_group_properties_t}. */
    public record QueueGroup(Set<Work> work, int queues, long maxFillPatternBytes) {
        static QueueGroup of(Fields it) {
            return new QueueGroup(
                    it.flags("flags", Work.class), it.count("numQueues"), it.size("maxMemoryFillPatternSize"));
        }
    }

    /** What one device can do with another's memory. */
    public enum PeerAccess {
        ACCESS,
        ATOMICS
    }

    /** {@code ze_kernel_properties_t}. A requirement is 0 where the kernel has none. */
    public record Kernel(
            int arguments,
            List<Integer> requiredGroupSize,
            int requiredSubGroups,
            int requiredSubGroupSize,
            int maxSubGroupSize,
            int maxSubGroups,
            int localMemoryBytes,
            int privateMemoryBytes,
            int spillBytes) {
        static Kernel of(Fields it) {
            return new Kernel(
                    it.count("numKernelArgs"),
                    it.axes("requiredGroupSize"),
                    it.count("requiredNumSubGroups"),
                    it.count("requiredSubgroupSize"),
                    it.count("maxSubgroupSize"),
                    it.count("maxNumSubgroups"),
                    it.count("localMemSize"),
                    it.count("privateMemSize"),
                    it.count("spillMemSize"));
        }
    }
}
