plugins { java }

description = "Zonda's command line."

dependencies {
    implementation(project(":zonda"))
    implementation(libs.picocli)
    testImplementation(libs.jackson)
    testRuntimeOnly(project(":zonda-natives"))
}

val neighbours = listOf("", "-onemkl", "-natives-linux-x86_64", "-natives-linux-aarch64", "-natives-windows-x86_64")

// The jar holds picocli, and finds Zonda's own jars beside itself.
tasks.jar {
    archiveVersion = ""
    val picocli = configurations.runtimeClasspath.get().filter { it.name.startsWith("picocli") }
    dependsOn(configurations.runtimeClasspath)
    from(provider { picocli.map(::zipTree) }) { include("picocli/**") }
    manifest.attributes(
        "Main-Class" to "dev.zonda.cli.Main",
        "Class-Path" to neighbours.joinToString(" ") { "zonda$it-${project.version}.jar" },
        "Implementation-Version" to project.version,
        "Enable-Native-Access" to "ALL-UNNAMED",
    )
}
