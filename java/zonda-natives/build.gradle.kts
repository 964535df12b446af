plugins {
    base
    `maven-publish`
}

description = "Zonda's native library, for one system."

val windows = System.getProperty("os.name").startsWith("Windows")
val processor = System.getProperty("os.arch").replace("amd64", "x86_64")
val host = "${if (windows) "windows" else "linux"}-$processor"

// -Pprofile=dev builds faster, and has the compiler check its work after each pass.
val profile = providers.gradleProperty("profile").getOrElse("release")
val cargoOutput = rootDir.resolve(providers.environmentVariable("CARGO_TARGET_DIR").getOrElse("target"))

val cargoBuild by tasks.registering(Exec::class) {
    workingDir = rootDir
    commandLine("cargo", "build", "--locked", "--profile", profile, "--package", "zonda-jni")
    outputs.file(cargoOutput.resolve(profile.replace("dev", "debug")).resolve(System.mapLibraryName("zonda")))
    outputs.upToDateWhen { false }
}

fun nativeJar(platform: String, library: Any): TaskProvider<Jar> {
    val artifact = "zonda-natives-$platform"
    val jar = tasks.register<Jar>("jar-$platform") {
        archiveBaseName = artifact
        destinationDirectory = layout.buildDirectory.dir("libs")
        from(library) { into("dev/zonda/natives/$platform") }
        manifest.attributes("Automatic-Module-Name" to "dev.zonda.natives.${platform.replace('-', '.')}")
        if (profile == "dev") entryCompression = ZipEntryCompression.STORED
    }
    publishing.publications.create<MavenPublication>(platform) {
        artifactId = artifact
        artifact(jar)
    }
    return jar
}

val hostJar = nativeJar(host, cargoBuild)

tasks.register("jars") {
    outputs.files(tasks.withType<Jar>())
    dependsOn(tasks.withType<Jar>())
}

// What other projects of this build get from project(":zonda-natives").
configurations.maybeCreate("default").outgoing.artifact(hostJar)
