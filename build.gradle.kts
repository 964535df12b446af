plugins {
    base
    checkstyle
    `jvm-ecosystem`
    `jvm-toolchains`
}

// One version, which the native library and the jars check against each other.
val zondaVersion = file("Cargo.toml").readLines().first { it.startsWith("version = ") }.split('"')[1]
val distFolder = layout.buildDirectory.dir("dist")

// A placeholder, until the project has a public home.
val projectUrl = providers.gradleProperty("projectUrl").getOrElse("https://example.org/zonda")

allprojects {
    group = "dev.zonda"
    version = zondaVersion
}

subprojects {
    plugins.withType<JavaPlugin> {
        dependencies {
            "testImplementation"(rootProject.libs.junit)
            "testRuntimeOnly"(rootProject.libs.junit.launcher)
        }
        tasks.withType<JavaCompile>().configureEach {
            options.release = 17
            options.encoding = "UTF-8"
            options.compilerArgs.addAll(listOf("-Xlint:all", "-Werror"))
        }
        tasks.withType<Javadoc>().configureEach {
            (options as StandardJavadocDocletOptions).apply {
                encoding = "UTF-8"
                addBooleanOption("Xdoclint:all,-missing", true)
                addBooleanOption("Werror", true)
            }
        }
        tasks.withType<Test>().configureEach {
            useJUnitPlatform()
            maxHeapSize = "6g"
            systemProperties(providers.systemPropertiesPrefixedBy("zonda.").get())
            // The devices are an input that Gradle cannot see.
            outputs.upToDateWhen { false }
            testLogging {
                events("failed", "skipped")
                exceptionFormat = org.gradle.api.tasks.testing.logging.TestExceptionFormat.FULL
            }
            addTestListener(TestCount(logger))
        }
    }
    plugins.withType<MavenPublishPlugin> {
        configure<PublishingExtension> {
            repositories.maven(distFolder.map { it.dir("repo") }) { name = "dist" }
            publications.withType<MavenPublication>().configureEach {
                pom.name = provider { artifactId }
                pom.description = provider { project.description }
                pom.url = projectUrl
                pom.scm {
                    url = projectUrl
                    connection = "scm:git:$projectUrl.git"
                }
                pom.developers { developer { name = "The Zonda maintainers" } }
                pom.licenses {
                    license {
                        name = "Apache-2.0"
                        url = "https://www.apache.org/licenses/LICENSE-2.0"
                    }
                }
            }
        }
        providers.gradleProperty("signingKey").orNull?.let { key ->
            apply<SigningPlugin>()
            configure<SigningExtension> {
                useInMemoryPgpKeys(key, providers.gradleProperty("signingPassword").getOrElse(""))
                sign(the<PublishingExtension>().publications)
            }
        }
        // The POM is what names the native jars, and Gradle would prefer its own metadata to it.
        tasks.withType<GenerateModuleMetadata>().configureEach { enabled = false }
    }
}

class TestCount(private val logger: Logger) : TestListener {
    override fun afterSuite(suite: TestDescriptor, result: TestResult) {
        if (suite.parent == null) {
            with(result) {
                logger.lifecycle("$successfulTestCount passed, $failedTestCount failed, $skippedTestCount skipped")
            }
        }
    }

    override fun beforeSuite(suite: TestDescriptor) {}

    override fun beforeTest(test: TestDescriptor) {}

    override fun afterTest(test: TestDescriptor, result: TestResult) {}
}

// Formatting and linting

val javaSources = fileTree(rootDir) {
    include("java/**/*.java", "tests/**/*.java", "samples/**/*.java")
    exclude("**/build/**", "**/generated/**")
}
val formatter: Configuration by configurations.creating {
    attributes.attribute(TargetJvmEnvironment.TARGET_JVM_ENVIRONMENT_ATTRIBUTE, objects.named("standard-jvm"))
    attributes.attribute(Usage.USAGE_ATTRIBUTE, objects.named(Usage.JAVA_RUNTIME))
}
dependencies { formatter(libs.formatter) }

fun javaFormat(name: String, vararg flags: String) = tasks.register<JavaExec>(name) {
    classpath = formatter
    mainClass = "com.palantir.javaformat.java.Main"
    val compilerPackages = listOf("api", "code", "file", "main", "parser", "tree", "util")
    jvmArgs(compilerPackages.map { "--add-exports=jdk.compiler/com.sun.tools.javac.$it=ALL-UNNAMED" })
    jvmArgs("-XX:TieredStopAtLevel=1")
    args("--palantir", "--skip-reflowing-long-strings", *flags)
    argumentProviders.add { javaSources.map { it.relativeTo(rootDir).path } }
}

fun cargo(name: String, vararg arguments: String) = tasks.register<Exec>(name) { commandLine("cargo", *arguments) }

checkstyle {
    toolVersion = libs.versions.checkstyle.get()
    configFile = file("gradle/checkstyle.xml")
    configDirectory = file("gradle")
}

val lintJava by tasks.registering(Checkstyle::class) {
    source(javaSources, provider { tasks.getByPath(":zonda:generateTensors") })
    exclude("**/module-info.java")
    classpath = files()
}

val formatTasks = listOf(javaFormat("formatJava", "--replace"), cargo("formatRust", "fmt", "--all"))
tasks.register("format") {
    group = "build"
    description = "Formats the Java and the Rust."
    dependsOn(formatTasks)
}

val lintTasks = listOf(
    lintJava,
    javaFormat("checkJavaFormat", "--dry-run", "--set-exit-if-changed"),
    cargo("checkRustFormat", "fmt", "--all", "--check"),
    cargo("clippy", "clippy", "--locked", "--workspace", "--all-targets", "--", "-D", "warnings"),
)
val lint by tasks.registering {
    group = "verification"
    description = "Runs the linters and the format checks."
    dependsOn(lintTasks)
}

val cargoTest = cargo("cargoTest", "test", "--locked", "--workspace")

// Artifacts

val distRepository by tasks.registering {
    dependsOn(listOf("zonda", "zonda-natives", "zonda-onemkl", "zonda-tornado").map { ":$it:publishAllPublicationsToDistRepository" })
}

tasks.register<Sync>("dist") {
    group = "build"
    description = "Puts the jars, a Maven repository and the Level Zero driver in build/dist."
    dependsOn(distRepository, ":zonda-natives:driver")
    val optional = listOf(":zonda-onemkl:jar").filter { providers.gradleProperty("onemkl").isPresent }
    for (jars in listOf(":zonda:jar", ":zonda-cli:jar", ":zonda-tornado:jar") + optional) {
        from(provider { tasks.getByPath(jars) })
    }
    from(provider { project(":zonda-natives").configurations["jars"].artifacts.files })
    into(distFolder)
    preserve { include("repo/**", "driver/**") }
}

// Samples are builds of their own, which see Zonda only through the Maven repository.

abstract class Sample : GradleBuild() {
    @Option(option = "args", description = "The sample's arguments.")
    fun passArguments(arguments: String) {
        tasks = listOf("run", "--args=$arguments")
    }
}

fun sample(name: String, folder: File, task: String) = tasks.register<Sample>(name) {
    dependsOn(distRepository)
    dir = folder
    buildName = name
    tasks = listOf(task)
    startParameter.projectProperties = mapOf(
        "zondaRepository" to distFolder.get().dir("repo").asFile.path,
        "zondaWorkingFolder" to System.getenv().getOrDefault("ZONDA_TYPED_IN", rootDir.path),
    )
}

sample("run", file("samples/compress-picture"), "run").configure {
    group = "application"
    description = "Runs the first sample on the best device."
}

// The conformance suites run the others, which need Maven or Kotlin's compiler.
val samples = file("samples").listFiles().orEmpty().sorted()
    .filter { it.resolve("settings.gradle.kts").isFile && it.resolve("src/main/java").isDirectory }
val sampleChecks = samples.map { folder ->
    sample("run-${folder.name}", folder, "run")
    sample("check-${folder.name}", folder, "check")
}

tasks.check { dependsOn(lint, cargoTest, sampleChecks) }

// These download models, and so are no part of `check`.
listOf("chat", "semantic-search").forEach { sample("compare-$it", file("samples/$it"), "compare") }
sample("speed-chat", file("samples/chat"), "speed")
