package dev.zonda;

/** One piece of work for a device. A plan writes its steps afresh for each run. */
@FunctionalInterface
interface Step {
    void write(StepWriter out);

    static Step kernel(Device device, Launch launch) {
        return out -> out.kernel(launch, device.options(), null, 0);
    }

    /** A reduction, into the one element of a tensor. */
    static Step reduction(Device device, Launch launch, Tensor result) {
        return out -> out.kernel(launch, device.options(), result.open(), result.byteOffset());
    }
}
