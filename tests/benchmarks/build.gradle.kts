plugins { java }

description = "Measures Zonda beside its peers."

dependencies {
    implementation(project(":zonda"))
    runtimeOnly(project(":zonda-natives"))
    implementation(libs.jmh)
    annotationProcessor(libs.jmh.processor)
    implementation(libs.jocl)
    implementation(libs.aparapi)
}

// JMH's processor leaves annotations unclaimed.
tasks.compileJava { options.compilerArgs.add("-Xlint:-processing") }

tasks.register<JavaExec>("benchmarkCpu") {
    group = "benchmark"
    description = "Times the CPU device beside a parallel stream, Intel's OpenCL runtime and Aparapi."
    classpath = sourceSets.main.get().runtimeClasspath
    mainClass = "dev.zonda.benchmarks.cpu.CpuReport"
    systemProperties(providers.systemPropertiesPrefixedBy("zonda.").get())
    // Where tests/conformance/install.sh puts Intel's runtime.
    val cache = System.getenv("XDG_CACHE_HOME") ?: "${System.getProperty("user.home")}/.cache"
    val runtime = System.getenv("OCL_ICD_FILENAMES") ?: "$cache/zonda/oneapi-2026/lib/libintelocl.so"
    environment("OCL_ICD_FILENAMES" to runtime, "OCL_ICD_VENDORS" to runtime, "LD_LIBRARY_PATH" to File(runtime).parent)
    // That runtime replaces the JVM's signal handlers, unless they are chained.
    val chain = File(System.getProperty("java.home"), "lib/libjsig.so")
    if (chain.exists()) environment("LD_PRELOAD", chain)
}

tasks.register<JavaExec>("benchmarkObjects") {
    group = "benchmark"
    description = "Times kernels over objects and jagged arrays on the CPU device, beside streams and flat arrays."
    classpath = sourceSets.main.get().runtimeClasspath
    mainClass = "dev.zonda.benchmarks.cpu.ObjectsReport"
}

val openBlasPeer = layout.buildDirectory.file("openblas-gemm").get().asFile

val compileOpenBlasPeer by tasks.registering(Exec::class) {
    outputs.file(openBlasPeer)
    inputs.file("src/main/c/openblas_gemm.c")
    commandLine("cc", "-O2", "-Wall", "-Werror", "src/main/c/openblas_gemm.c", "-lopenblas", "-o", openBlasPeer)
}

tasks.register<JavaExec>("benchmarkCpuGemm") {
    group = "benchmark"
    description = "Times Gemm on the CPU device beside OpenBLAS called from C."
    dependsOn(compileOpenBlasPeer)
    classpath = sourceSets.main.get().runtimeClasspath
    mainClass = "dev.zonda.benchmarks.cpu.GemmReport"
    args(openBlasPeer)
}

tasks.register<JavaExec>("benchmarkGpu") {
    group = "benchmark"
    description = "Times an NVIDIA GPU beside CUDA C. --args=--pytorch adds the tensor operations."
    classpath = sourceSets.main.get().runtimeClasspath
    mainClass = "dev.zonda.benchmarks.gpu.GpuReport"
    workingDir = rootDir
    maxHeapSize = "2g"
}

tasks.register<JavaExec>("benchmarkDevices") {
    group = "benchmark"
    description = "Times one GPU device beside another, as with --args='vulkan cuda'."
    classpath = sourceSets.main.get().runtimeClasspath
    mainClass = "dev.zonda.benchmarks.gpu.DevicesReport"
}

tasks.register<JavaExec>("benchmarkEveryday") {
    group = "benchmark"
    description = "Times everyday Java beside the best of PyTorch. --args takes --device=ID, --only=REGEX, --libraries and --no-peer."
    classpath = sourceSets.main.get().runtimeClasspath
    mainClass = "dev.zonda.benchmarks.everyday.EverydayReport"
    systemProperties(providers.systemPropertiesPrefixedBy("zonda.").get())
}
