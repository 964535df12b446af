package dev.zonda.tornado;

/** The profiler's side of a graph: the times of its latest execution, or zeros if that was not profiled. */
abstract class Profiled {
    volatile Times times = new Times();
    volatile String log = "";
    volatile long deviceBytes;

    public long getTotalTime() {
        return times.total;
    }

    public long getCompileTime() {
        return times.compile;
    }

    /** Zonda measures its compiler and the driver's together. */
    public long getTornadoCompilerTime() {
        return times.compile;
    }

    public long getDriverInstallTime() {
        return 0;
    }

    public long getDataTransfersTime() {
        return times.copyIn + times.copyOut;
    }

    public long getDeviceWriteTime() {
        return times.copyIn;
    }

    public long getDeviceReadTime() {
        return times.copyOut;
    }

    public long getDataTransferDispatchTime() {
        return times.dispatch;
    }

    /** What is left of the total. */
    public long getKernelDispatchTime() {
        return Math.max(0, times.total - times.compile - times.kernels - getDataTransfersTime());
    }

    public long getDeviceKernelTime() {
        return times.kernels;
    }

    public long getTotalBytesCopyIn() {
        return times.bytesIn;
    }

    public long getTotalBytesCopyOut() {
        return times.bytesOut;
    }

    public long getTotalBytesTransferred() {
        return times.bytesIn + times.bytesOut;
    }

    public long getTotalDeviceMemoryUsage() {
        return deviceBytes;
    }

    public String getProfileLog() {
        return log;
    }

    public void dumpProfiles() {
        System.out.print(log);
    }

    public void clearProfiles() {
        times = new Times();
        log = "";
    }
}
