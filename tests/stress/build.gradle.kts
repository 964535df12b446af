plugins { java }

description = "Tries to crash, hang or exhaust the JVM through the public API."

dependencies {
    testImplementation(project(":zonda"))
    testRuntimeOnly(project(":zonda-natives"))
}

sourceSets.test { resources.srcDir(rootDir.resolve("samples/level-zero/src/main/resources")) }

// The suites need Linux and a JDK with virtual threads, so they belong to `conformance`.
tasks.test { enabled = false }

val cache = System.getenv("XDG_CACHE_HOME") ?: "${System.getProperty("user.home")}/.cache"

fun suites(name: String, vararg classes: String, configure: Test.() -> Unit = {}) = tasks.register<Test>(name) {
    testClassesDirs = sourceSets.test.get().output.classesDirs
    classpath = sourceSets.test.get().runtimeClasspath
    include(classes.map { "**/${it}Suite.class" })
    // What is counted belongs to the whole process.
    forkEvery = 1
    testLogging.showStandardStreams = true
    configure()
}

val all = listOf(
    suites("failures", "Injection", "Interrupt", "Exit", "Size"),
    suites("leaks", "Leak") {
        // A heap that cannot grow leaves only native memory to be measured.
        minHeapSize = "128m"
        maxHeapSize = "128m"
        jvmArgs("-XX:+AlwaysPreTouch")
    },
    suites("asGpu", "Injection") { systemProperty("zonda.driver.profile", "small") },
    suites("crowds", "Crowd") {
        executable = "$cache/zonda/jdk-25/lib/jvm/bin/java"
        jvmArgs("--enable-native-access=ALL-UNNAMED")
    },
)

tasks.register("conformance") {
    group = "verification"
    description = "Runs the stress suites on the default device. -Dzonda.stress.long=true gives their long form."
    dependsOn(all)
}
