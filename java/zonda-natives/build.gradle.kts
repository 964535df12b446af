plugins {
    base
    `maven-publish`
}

description = "Zonda's native library, for one system."

val platforms = listOf("linux", "linux-musl", "macos", "windows").flatMap { listOf("$it-x86_64", "$it-aarch64") }

// The name that dev.zonda.internal.Platform gives this JVM.
val system = when (val word = System.getProperty("os.name").lowercase().substringBefore(' ')) {
    "mac" -> "macos"
    "linux" -> if (Regex("""/libc(\.so\.6|-2\.)""") in File("/proc/self/maps").readText()) "linux" else "linux-musl"
    else -> word
}
val host = "$system-${System.getProperty("os.arch").replace("amd64", "x86_64")}"
val maxJarBytes = 10_000_000

// -Ptargets=all, or a list, builds the jars that are released. Without it there is one, for this machine alone.
val targets = providers.gradleProperty("targets").orNull?.let { if (it == "all") platforms else it.split(",") }

// -Pprofile=dev builds faster, and has the compiler check its work after each pass.
val profile = providers.gradleProperty("profile").getOrElse("release")
val cargoOutput = rootDir.resolve(providers.environmentVariable("CARGO_TARGET_DIR").getOrElse("target"))
    .resolve(profile.replace("dev", "debug"))
val crates = listOf("zonda-jni", "zonda-driver-library")

val cargoBuild by tasks.registering(Exec::class) {
    workingDir = rootDir
    commandLine(listOf("cargo", "build", "--locked", "--profile", profile) + crates.map { "--package=$it" })
    outputs.files(listOf("zonda", "ze_zonda").map { cargoOutput.resolve(System.mapLibraryName(it)) })
    outputs.upToDateWhen { false }
}

fun crossBuild(name: String, platform: String, profile: String, crates: List<String>) = tasks.register<Exec>(name) {
    val folder = layout.buildDirectory.dir(name).get().asFile
    commandLine(listOf(rootDir.resolve("native/cross/build.sh"), platform, profile, folder) + crates)
    outputs.dir(folder)
    outputs.upToDateWhen { false }
    doFirst { check(host == "linux-x86_64") { "The jars of other systems are built on x86-64 Linux, and this is $host" } }
}

val versionFile by tasks.registering {
    val file = layout.buildDirectory.file("version.txt")
    inputs.property("version", version)
    outputs.file(file)
    doLast { file.get().asFile.writeText("$version") }
}

fun nativeJar(name: String, platform: String, profile: String, libraries: Any, folder: String) = tasks.register<Jar>(name) {
    archiveBaseName = "zonda-natives-$platform"
    destinationDirectory = layout.buildDirectory.dir(folder)
    from(libraries) {
        include("libzonda.so", "libzonda.dylib", "zonda.dll")
        into("dev/zonda/natives/$platform/${project.version}")
    }
    from(versionFile) { into("dev/zonda/natives/$platform") }
    from(rootDir.resolve("LICENSE")) { into("META-INF") }
    manifest.attributes("Automatic-Module-Name" to "dev.zonda.natives.${platform.replace('-', '.')}")
    if (profile == "dev") entryCompression = ZipEntryCompression.STORED
    doLast {
        val bytes = archiveFile.get().asFile.length()
        check(profile != "release" || bytes < maxJarBytes) { "${archiveFileName.get()} has $bytes bytes; the limit is $maxJarBytes" }
    }
}

val sourcesJar by tasks.registering(Jar::class) {
    archiveClassifier = "sources"
    destinationDirectory = layout.buildDirectory.dir("libs")
    from(rootDir) { include("Cargo.toml", "Cargo.lock", ".cargo/config.toml", "LICENSE", "native/**") }
}

// Maven Central wants Javadoc with every jar.
val javadocJar by tasks.registering(Jar::class) {
    archiveClassifier = "javadoc"
    destinationDirectory = layout.buildDirectory.dir("libs")
    from(rootDir.resolve("docs/install.md"))
}

val builds = targets?.associateWith { crossBuild("build-$it", it, profile, crates) } ?: mapOf(host to cargoBuild)
require(host in builds) { "-Ptargets must include this machine's own, $host" }

val released = builds.mapValues { (platform, build) ->
    val jar = nativeJar("jar-$platform", platform, profile, build, "libs")
    publishing.publications.create<MavenPublication>(platform) {
        artifactId = "zonda-natives-$platform"
        listOf(jar, sourcesJar, javadocJar).forEach(::artifact)
    }
    jar
}

configurations.consumable("jars") { released.values.forEach(outgoing::artifact) }

tasks.register<Sync>("driver") {
    description = "Puts the Level Zero driver of each system in build/dist/driver."
    into(rootProject.layout.buildDirectory.dir("dist/driver"))
    for ((platform, build) in builds) {
        from(build) {
            include("*ze_zonda.*")
            if (platform != host) into(platform)
        }
    }
}

// For the conformance suites, linked as the released ones are. The two that CI builds are not optimised, which takes far less time.
for (platform in platforms) {
    val extra = when (platform) {
        "linux-x86_64", "linux-aarch64" -> listOf()
        "windows-x86_64" -> listOf("zonda-stand-in-loader")
        else -> listOf("zonda-driver-library")
    }
    val trialProfile = if (platform in listOf("linux-aarch64", "windows-x86_64")) "unoptimized" else profile
    val build = crossBuild("trial-$platform", platform, trialProfile, listOf("zonda-jni") + extra)
    build.configure { mustRunAfter(released.values) }
    nativeJar("trialJar-$platform", platform, trialProfile, build, "trial")
}

// What other projects of this build get from project(":zonda-natives").
configurations.maybeCreate("default").outgoing.artifact(released.getValue(host))
