plugins { java }

description = "Zonda's command line."

dependencies {
    implementation(project(":zonda"))
    implementation(libs.picocli)
    testRuntimeOnly(project(":zonda-natives"))
}

val neighbours = files(provider { listOf(":zonda:jar", ":zonda-natives:jars").map(tasks::getByPath) })

// The jar holds picocli, and finds Zonda's own jars beside itself.
tasks.jar {
    archiveVersion = ""
    val picocli = configurations.runtimeClasspath.get().filter { it.name.startsWith("picocli") }
    dependsOn(configurations.runtimeClasspath)
    from(provider { picocli.map(::zipTree) }) { include("picocli/**") }
    manifest.attributes(
        "Main-Class" to "dev.zonda.cli.Main",
        "Class-Path" to provider { neighbours.joinToString(" ") { it.name } },
        "Enable-Native-Access" to "ALL-UNNAMED",
    )
}
