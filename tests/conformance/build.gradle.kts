plugins { java }

description = "Checks Zonda from outside: in other processes, against other people's software."

// The programs in main run in child JVMs, beside the packaged jars.
dependencies {
    compileOnly(project(":zonda"))
    compileOnly(libs.junit.launcher)
    testImplementation(project(":zonda"))
    testRuntimeOnly(project(":zonda-natives"))
}

tasks.withType<Test>().configureEach {
    dependsOn(":dist", tasks.jar)
    testClassesDirs = sourceSets.test.get().output.classesDirs
    classpath = sourceSets.test.get().runtimeClasspath
    systemProperties("conformance.root" to rootDir, "conformance.version" to version)
    systemProperty("conformance.profile", providers.gradleProperty("profile").getOrElse("release"))
    systemProperty("conformance.gradle", "${gradle.gradleHomeDir}/bin/gradle")
    testLogging {
        events("passed", "failed", "skipped")
        showStandardStreams = true
        showStackTraces = false
    }
}

// Part of `check`, so it needs only a JDK.
tasks.test { include("**/*Test.class") }

fun suite(name: String, what: String, vararg needs: String) = tasks.register<Test>(name) {
    group = "conformance"
    description = what
    include("**/${name.replaceFirstChar(Char::uppercase)}Suite.class")
    dependsOn(*needs)
    // Most of these wait for a child that uses one core.
    systemProperty("junit.jupiter.execution.parallel.enabled", true)
    systemProperty("junit.jupiter.execution.parallel.mode.default", "concurrent")
    systemProperty("junit.jupiter.execution.parallel.config.strategy", "fixed")
    systemProperty("junit.jupiter.execution.parallel.config.fixed.parallelism", 2)
}

val bundle = ":zonda:testBundle"
val shim = ":zonda-onemkl:jar"
val trial = ":zonda-natives:trialJar"

val suites = listOf(
    suite("loader", "Runs the suite and a C program through Intel's loader and validation layer.", bundle),
    suite("intelGpu", "Gives every call and module to Intel's GPU driver, without hardware.", "loader", shim),
    suite("intelFloats", "Reads the machine code of Intel's compilers for rewrites that change floats.", bundle),
    suite("intelSpills", "Has Intel's compiler build each kind of schedule, with no spills.", bundle),
    suite("validators", "Checks the suite's modules with spirv-val and ptxas, and our structures with cc.", "loader"),
    suite("openCl", "Runs the suite on PoCL and on Intel's CPU runtime, with CLBlast and oneMKL.", bundle, shim),
    suite("vulkan", "Runs a part of the suite on two versions of Mesa's software driver, with the validation layer.", bundle),
    suite("amdGpu", "Gives modules to AMD's Vulkan compiler, without hardware.", "loader"),
    suite("foreignSpirv", "Runs OpenCL C, compiled by clang, on every device."),
    suite("foreignSpirvMesa22", "Runs the same on the older of Mesa's software drivers."),
    suite("scipy", "Compares transforms, algebra and files with NumPy, SciPy and the safetensors package.", shim),
    suite("doctor", "Shows the doctor broken installations."),
    suite("wine", "Runs the suite on a Windows JDK under Wine.", bundle, "$trial-windows-x86_64"),
    suite("linux", "Runs the aarch64 jar under QEMU, and the loader on awkward mounts.", "$trial-linux-aarch64", "$trial-linux-x86_64"),
    suite("consumers", "Builds and runs projects that use the published artifacts."),
    suite("container", "Follows the Dockerfile in a new Debian root, and lints the workflow."),
)

// No part of `conformance`, since it compiles everything five more times.
val otherSystems = listOf("linux-musl-x86_64", "linux-musl-aarch64", "macos-x86_64", "macos-aarch64", "windows-aarch64")
suite("platforms", "Runs the suite on musl, and reads the libraries for macOS and Windows on Arm.", bundle).configure {
    include("**/Platforms*Suite.class")
    dependsOn(otherSystems.map { "$trial-$it" })
}

fun Test.seeLavapipe(root: String, libraries: String) {
    val cache = providers.environmentVariable("XDG_CACHE_HOME").getOrElse("${System.getProperty("user.home")}/.cache")
    environment("ZONDA_VULKAN_LOADER", "$cache/zonda/$root/$libraries")
    environment("VK_DRIVER_FILES", "$cache/zonda/$root/share/vulkan/icd.d/lvp_icd.x86_64.json")
}

tasks.named<Test>("foreignSpirv") { seeLavapipe("lavapipe-26", "lib") }
tasks.named<Test>("foreignSpirvMesa22") {
    include("**/ForeignSpirvSuite.class")
    seeLavapipe("mesa-22/usr", "lib/x86_64-linux-gnu")
    systemProperty("zonda.test.devices", "vulkan")
}

tasks.register("conformance") {
    group = "verification"
    description = "Runs the suites that need outside tools, which tests/conformance/install.sh installs."
    dependsOn(suites, ":compare-chat", ":compare-semantic-search")
}
