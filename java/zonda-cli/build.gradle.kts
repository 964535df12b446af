plugins { java }

description = "Zonda's command line."

dependencies {
    implementation(project(":zonda"))
    implementation(libs.picocli)
    testImplementation(libs.jackson)
    testRuntimeOnly(project(":zonda-natives"))
}

val neighbours = provider {
    val optional = listOf(":zonda-onemkl:jar").filter { providers.gradleProperty("onemkl").isPresent }
    val jars = (listOf(":zonda:jar") + optional).map { (tasks.getByPath(it) as Jar).archiveFileName.get() }
    jars + project(":zonda-natives").configurations["jars"].artifacts.files.map { it.name }
}

// The jar holds picocli, and finds Zonda's own jars beside itself.
tasks.jar {
    archiveVersion = ""
    val picocli = configurations.runtimeClasspath.get().filter { it.name.startsWith("picocli") }
    dependsOn(configurations.runtimeClasspath)
    from(provider { picocli.map(::zipTree) }) { include("picocli/**") }
    manifest.attributes(
        "Main-Class" to "dev.zonda.cli.Main",
        "Class-Path" to neighbours.map { it.joinToString(" ") },
        "Implementation-Version" to project.version,
        "Enable-Native-Access" to "ALL-UNNAMED",
    )
}
