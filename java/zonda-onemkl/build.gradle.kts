plugins {
    base
    `maven-publish`
}

description = "Lets Zonda call the user's oneMKL 2026, on x86-64 Linux."

// -Ponemkl names the folders with oneMKL's and SYCL's include and lib, with colons between. With it, dist has this jar.
val chosen = providers.gradleProperty("onemkl").orNull
val cache = providers.environmentVariable("XDG_CACHE_HOME").getOrElse("${System.getProperty("user.home")}/.cache")
val roots = (chosen ?: "$cache/zonda/onemkl-2026").split(File.pathSeparator).map(::file)
val sources = rootDir.resolve("native/onemkl")

// Each domain has a shim of its own. Only BLAS is required.
val domains = listOf("blas") + listOf("dft", "lapack", "sparse").filter { domain ->
    roots.any { it.resolve("lib/libmkl_sycl_$domain.so.6").isFile }
}

fun shim(domain: String) = tasks.register<Exec>("compile-$domain") {
    val source = sources.resolve("$domain.cpp")
    val shim = layout.buildDirectory.file("libzonda_onemkl_$domain.so").get().asFile
    inputs.files(source, sources.resolve("shim.hpp"))
    outputs.file(shim)
    commandLine("g++", "-std=c++17", "-O1", "-shared", "-fPIC", "-fvisibility=hidden", "-s", "-Wall", "-Wextra", "-Werror")
    args("-DMKL_ILP64", "-DSYCL_DISABLE_FSYCL_SYCLHPP_WARNING", "-DCL_TARGET_OPENCL_VERSION=300", source, "-o", shim)
    args(roots.flatMap { listOf("-isystem", "$it/include", "-L$it/lib") })
    // oneMKL's libraries do not name each other, so the shim names them all.
    args("-Wl,--no-as-needed", "-l:libmkl_sycl_$domain.so.6", "-l:libsycl.so.9")
    args(listOf("intel_ilp64", "sequential", "core").map { "-l:libmkl_$it.so.3" })
    // Room for the folder of the user's oneMKL, which native/libraries/src/onemkl/shim.rs writes in.
    args("-Wl,-rpath," + "#".repeat(1024))
    doFirst {
        check(roots.any { it.resolve("include/oneapi/mkl/blas.hpp").isFile }) {
            "oneMKL's headers are not under $roots. Pass -Ponemkl=FOLDER, or run tests/conformance/install.sh."
        }
    }
}

val shims = domains.map(::shim)

fun jar(name: String, classifier: String, contents: CopySpec.() -> Unit) = tasks.register<Jar>(name) {
    archiveClassifier = classifier
    destinationDirectory = layout.buildDirectory.dir("libs")
    manifest.attributes("Automatic-Module-Name" to "dev.zonda.onemkl")
    contents()
}

val jars = listOf(
    jar("jar", "") { from(shims) { into("dev/zonda/natives/linux-x86_64/${project.version}") } },
    jar("sourcesJar", "sources") { from(sources) },
    jar("javadocJar", "javadoc") { from(rootDir.resolve("docs/install.md")) },
)

if (chosen != null) {
    publishing.publications.create<MavenPublication>("shim") { jars.forEach(::artifact) }
}
