package dev.zonda.benchmarks.cpu;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.lang.reflect.Array;
import java.nio.charset.StandardCharsets;
import org.jocl.CL;
import org.jocl.Pointer;
import org.jocl.Sizeof;
import org.jocl.cl_command_queue;
import org.jocl.cl_context;
import org.jocl.cl_device_id;
import org.jocl.cl_kernel;
import org.jocl.cl_mem;
import org.jocl.cl_platform_id;
import org.jocl.cl_program;

/** OpenCL C on the first platform's CPU. The data stays in OpenCL's buffers, so no copy is timed. */
final class OpenClPeer implements Peer {
    private final Workload workload;
    private final cl_command_queue queue;
    private final cl_kernel kernel;
    private final cl_mem[] buffers;
    private final long[] group;

    OpenClPeer(String name, Workload workload) {
        this.workload = workload;
        CL.setExceptionsEnabled(true);
        cl_platform_id[] platform = new cl_platform_id[1];
        cl_device_id[] device = new cl_device_id[1];
        CL.clGetPlatformIDs(1, platform, null);
        CL.clGetDeviceIDs(platform[0], CL.CL_DEVICE_TYPE_CPU, 1, device, null);
        cl_context context = CL.clCreateContext(null, 1, device, null, null, null);
        queue = CL.clCreateCommandQueueWithProperties(context, device[0], null, null);
        cl_program program = CL.clCreateProgramWithSource(context, 1, new String[] {source()}, null, null);
        CL.clBuildProgram(program, 0, null, "-cl-fp32-correctly-rounded-divide-sqrt", null, null);
        kernel = CL.clCreateKernel(program, "run_" + name, null);
        group = workload.isSum() ? new long[] {Workload.LANES} : null;

        buffers = new cl_mem[workload.arguments().size()];
        for (int i = 0; i < buffers.length; i++) {
            Object argument = workload.arguments().get(i);
            if (argument instanceof Integer number) {
                CL.clSetKernelArg(kernel, i, Sizeof.cl_int, Pointer.to(new int[] {number}));
            } else if (argument instanceof Float number) {
                CL.clSetKernelArg(kernel, i, Sizeof.cl_float, Pointer.to(new float[] {number}));
            } else {
                buffers[i] = CL.clCreateBuffer(context, CL.CL_MEM_COPY_HOST_PTR, bytes(argument), to(argument), null);
                CL.clSetKernelArg(kernel, i, Sizeof.cl_mem, Pointer.to(buffers[i]));
            }
        }
    }

    private static String source() {
        try (InputStream text = OpenClPeer.class.getResourceAsStream("workloads.cl")) {
            return new String(text.readAllBytes(), StandardCharsets.UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static long bytes(Object array) {
        return 4L * Array.getLength(array);
    }

    private static Pointer to(Object array) {
        return array instanceof int[] ints ? Pointer.to(ints) : Pointer.to((float[]) array);
    }

    @Override
    public void run() {
        CL.clEnqueueNDRangeKernel(queue, kernel, workload.range().length, null, workload.range(), group, 0, null, null);
        CL.clFinish(queue);
    }

    @Override
    public void fetch() {
        for (int i = 0; i < workload.results(); i++) {
            Object array = workload.arguments().get(i);
            CL.clEnqueueReadBuffer(queue, buffers[i], true, 0, bytes(array), to(array), 0, null, null);
        }
    }
}
