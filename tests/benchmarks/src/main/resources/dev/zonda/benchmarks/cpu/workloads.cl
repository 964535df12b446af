// The jobs of Workloads.java. Java does not fuse multiplications and additions.
#pragma OPENCL FP_CONTRACT OFF

#define IN(type) global const type *restrict
#define OUT(type) global type *restrict

kernel void run_saxpy(OUT(float) y, IN(float) x, float a) {
    size_t i = get_global_id(0);
    y[i] = a * x[i] + y[i];
}

// Each group of 16 takes one stretch, and each work-item leaves a partial sum.
kernel void run_sum(OUT(float) sums, IN(float) x, int n) {
    size_t stretch = n / get_num_groups(0), first = get_group_id(0) * stretch + get_local_id(0);
    float sum = 0;
    for (size_t k = 0; k < stretch; k += 16) sum += x[first + k];
    sums[get_global_id(0)] = sum;
}

kernel void run_dot(OUT(float) sums, IN(float) x, IN(float) y, int n) {
    size_t stretch = n / get_num_groups(0), first = get_group_id(0) * stretch + get_local_id(0);
    float sum = 0;
    for (size_t k = 0; k < stretch; k += 16) sum += x[first + k] * y[first + k];
    sums[get_global_id(0)] = sum;
}

kernel void run_histogram(OUT(int) counts, IN(int) values) {
    atomic_inc(&counts[values[get_global_id(0)]]);
}

kernel void run_transpose(OUT(float) out, IN(float) in, int n) {
    int c = get_global_id(0), r = get_global_id(1);
    out[c * n + r] = in[r * n + c];
}

kernel void run_stencil(OUT(float) out, IN(float) in, int n) {
    int c = get_global_id(0), r = get_global_id(1), i = r * n + c;
    if (r > 0 && r < n - 1 && c > 0 && c < n - 1) {
        out[i] = 0.2f * (in[i] + in[i - 1] + in[i + 1] + in[i - n] + in[i + n]);
    }
}

kernel void run_convolution(OUT(float) out, IN(float) in, IN(float) weights, int n) {
    int c = get_global_id(0), r = get_global_id(1);
    float sum = 0;
    for (int dy = -2; dy <= 2; dy++) {
        for (int dx = -2; dx <= 2; dx++) {
            int y = min(max(r + dy, 0), n - 1), x = min(max(c + dx, 0), n - 1);
            sum += weights[(dy + 2) * 5 + dx + 2] * in[y * n + x];
        }
    }
    out[r * n + c] = sum;
}

float normal_below(float x) {
    float k = 1 / (1 + 0.2316419f * fabs(x));
    float series = k * (0.31938153f + k * (-0.35656378f + k * (1.7814779f + k * (-1.821256f + k * 1.3302744f))));
    float tail = 0.3989423f * exp(-0.5f * x * x) * series;
    return x > 0 ? 1 - tail : tail;
}

kernel void run_black_scholes(OUT(float) call, OUT(float) put, IN(float) price, IN(float) strike, IN(float) years) {
    size_t i = get_global_id(0);
    float spread = 0.3f * sqrt(years[i]);
    float d = (log(price[i] / strike[i]) + 0.065f * years[i]) / spread;
    float discounted = strike[i] * exp(-0.02f * years[i]);
    float first = normal_below(d), second = normal_below(d - spread);
    call[i] = price[i] * first - discounted * second;
    put[i] = discounted * (1 - second) - price[i] * (1 - first);
}

kernel void run_n_body(OUT(float) pull, IN(float) x, IN(float) y, IN(float) z, IN(float) mass, int n) {
    size_t i = get_global_id(0);
    float ax = 0, ay = 0, az = 0;
    for (int j = 0; j < n; j++) {
        float dx = x[j] - x[i], dy = y[j] - y[i], dz = z[j] - z[i];
        float inverse = 1 / sqrt(dx * dx + dy * dy + dz * dz + 0.01f);
        float scale = mass[j] * inverse * inverse * inverse;
        ax += dx * scale;
        ay += dy * scale;
        az += dz * scale;
    }
    pull[i] = ax * ax + ay * ay + az * az;
}

kernel void run_mandelbrot(OUT(int) turns, int n) {
    int c = get_global_id(0), r = get_global_id(1), turn = 0;
    float real = -2 + 2.5f * c / n, imaginary = -1.25f + 2.5f * r / n, x = 0, y = 0;
    for (; turn < 256 && x * x + y * y <= 4; turn++) {
        float next = x * x - y * y + real;
        y = 2 * x * y + imaginary;
        x = next;
    }
    turns[r * n + c] = turn;
}

kernel void run_sparse(OUT(float) y, IN(int) starts, IN(int) columns, IN(float) values, IN(float) x) {
    size_t row = get_global_id(0);
    float sum = 0;
    for (int k = starts[row]; k < starts[row + 1]; k++) sum += values[k] * x[columns[k]];
    y[row] = sum;
}

kernel void run_softmax(OUT(float) out, IN(float) in, int n) {
    int row = get_global_id(0);
    float largest = -INFINITY, sum = 0;
    for (int c = 0; c < n; c++) largest = fmax(largest, in[row * n + c]);
    for (int c = 0; c < n; c++) sum += exp(in[row * n + c] - largest);
    for (int c = 0; c < n; c++) out[row * n + c] = exp(in[row * n + c] - largest) / sum;
}

kernel void run_matmul(OUT(float) product, IN(float) a, IN(float) b, int n) {
    int c = get_global_id(0), r = get_global_id(1);
    float sum = 0;
    for (int k = 0; k < n; k++) sum += a[r * n + k] * b[k * n + c];
    product[r * n + c] = sum;
}
