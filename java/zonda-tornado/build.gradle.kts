plugins {
    `java-library`
    `maven-publish`
}

description = "Runs unchanged TornadoVM programs on Zonda."

java {
    withSourcesJar()
    withJavadocJar()
}

val declareApi by tasks.registering {
    description = "Writes the declarations in src/api.txt as Java sources."
    val (listing, output) = file("src/api.txt") to layout.buildDirectory.dir("generated/sources/api")
    inputs.file(listing)
    outputs.dir(output)
    doLast {
        val root = output.get().asFile.apply { deleteRecursively() }
        for (line in listing.readLines().filter { it.isNotBlank() && !it.startsWith("#") }) {
            val (inner, type) = line.split(" ", limit = 2)
            val name = Regex("(?:class|interface|enum) (\\w+)").find(type)!!.groupValues[1]
            val folder = root.resolve("uk/ac/manchester/tornado/${inner.replace('.', '/')}").apply { mkdirs() }
            folder.resolve("$name.java")
                .writeText("package uk.ac.manchester.tornado.$inner; @SuppressWarnings(\"serial\") public $type")
        }
    }
}

val declarations by sourceSets.creating { java.srcDir(declareApi) }

dependencies {
    api(project(":zonda"))
    compileOnly(declarations.output)
    testImplementation(declarations.output)
    testRuntimeOnly(project(":zonda-natives"))
}

tasks.javadoc { include("**/Launcher.java") }
tasks.javadoc { classpath += sourceSets.main.get().output }

publishing.publications.create<MavenPublication>("plugin") { from(components["java"]) }

val jacoco: Configuration by configurations.creating
dependencies { jacoco(variantOf(libs.jacoco) { classifier("runtime") }) }

val testUnderCoverage by tasks.registering(Test::class) {
    group = "verification"
    description = "Checks that loops stay parallel once JaCoCo has put its probes in them."
    testClassesDirs = sourceSets.test.get().output.classesDirs
    classpath = sourceSets.test.get().runtimeClasspath
    filter.includeTestsMatching("StagesTest.loopsOf*")
    val agent = files(jacoco)
    inputs.files(agent)
    jvmArgumentProviders.add { listOf("-javaagent:${agent.asPath}=output=none") }
}
tasks.check { dependsOn(testUnderCoverage) }

// These tests need the real API, and so JDK 22 or later. `conformance` runs them wherever the jar can be had.

val tornadoApi: Configuration by configurations.creating { isTransitive = false }
val withApi by sourceSets.creating
val apiPath = providers.gradleProperty("tornadoApi")

dependencies {
    tornadoApi(if (apiPath.isPresent) files(apiPath.get()) else "io.github.beehive-lab:tornado-api:5.2.0-jdk25")
    "withApiImplementation"(sourceSets.main.get().output.classesDirs)
    "withApiImplementation"(project(":zonda"))
    "withApiImplementation"(libs.junit)
    "withApiImplementation"(files(tornadoApi))
    "withApiRuntimeOnly"(libs.junit.launcher)
    "withApiRuntimeOnly"(project(":zonda-natives"))
}

val cache = providers.environmentVariable("XDG_CACHE_HOME").getOrElse("${System.getProperty("user.home")}/.cache")
val installedJdk = file("$cache/zonda/jdk-25/lib/jvm").takeIf { it.isDirectory }?.path
val jdk = providers.gradleProperty("tornadoJdk").getOrElse(installedJdk ?: System.getProperty("java.home"))

tasks.named<JavaCompile>("compileWithApiJava") {
    options.release = 22
    options.isFork = true
    options.forkOptions.executable = "$jdk/bin/javac"
}

val testWithApi by tasks.registering(Test::class) {
    group = "verification"
    description = "Tests the plug-in against tornado-api. Takes -PtornadoApi=JAR and -PtornadoJdk=HOME."
    testClassesDirs = withApi.output.classesDirs
    classpath = withApi.runtimeClasspath
    executable = "$jdk/bin/java"
}

tasks.register("conformance") {
    group = "verification"
    description = "Runs testWithApi, or says that tornado-api cannot be had."
    val failures = tornadoApi.incoming.artifactView { lenient(true) }.artifacts.failures
    val reason = failures.firstOrNull()?.let { generateSequence(it, Throwable::cause).last().message.orEmpty().lines()[0] }
    if (reason == null) {
        dependsOn(testWithApi)
    } else {
        doLast { logger.warn("NOT RUN: the tests against TornadoVM's API. $reason Give its jar with -PtornadoApi=JAR.") }
    }
}
