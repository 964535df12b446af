import org.apache.tools.ant.filters.ReplaceTokens

plugins {
    `java-library`
    `maven-publish`
}

description = "Ordinary Java on GPUs and on the CPU's vector units."

evaluationDependsOn(":zonda-natives")

dependencies { testRuntimeOnly(project(":zonda-natives")) }

java {
    withSourcesJar()
    withJavadocJar()
}

val generateTensors by tasks.registering(Sync::class) {
    description = "Writes the tensor class of each element type from the one template."
    into(layout.buildDirectory.dir("generated/sources/tensors"))
    filteringCharset = "UTF-8"
    for (name in listOf("Byte", "Short", "Int", "Long", "Half", "Float", "Double")) {
        val tokens = mapOf(
            "Name" to name,
            "NAME" to name.uppercase(),
            "type" to if (name == "Half") "float" else name.lowercase(),
            "elements" to if (name == "Half") "16-bit floats, read and written as floats" else "${name.lowercase()}s",
        )
        inputs.property(name, tokens)
        from("src/main/templates/Tensor.java.template") {
            into("dev/zonda")
            rename { "${name}Tensor.java" }
            filter<ReplaceTokens>("tokens" to tokens, "beginToken" to "$", "endToken" to "$")
        }
    }
}
sourceSets.main { java.srcDir(generateTensors) }

tasks.processResources {
    inputs.property("version", version)
    filesMatching("**/version.txt") { expand("version" to version) }
}

tasks.javadoc { exclude("dev/zonda/internal/**") }
tasks.javadoc { (options as StandardJavadocDocletOptions).addPathOption("sourcepath").value = sourceSets.main.get().java.srcDirs.toList() }

tasks.test {
    // The JVM only prints what -Xcheck:jni finds, so its output is kept and searched.
    val log = temporaryDir.resolve("jvm.log")
    jvmArgs("-Xcheck:jni", "-XX:+UnlockDiagnosticVMOptions", "-XX:+LogVMOutput", "-XX:LogFile=$log")
    doLast {
        val findings = log.readLines().filter { it.contains("JNI") && it.contains("warning", ignoreCase = true) }
        check(findings.isEmpty()) { "-Xcheck:jni found: ${findings.distinct().take(10)}" }
    }
}

val testInPlace by tasks.registering(Test::class) {
    group = "verification"
    description = "Runs the tests without -Xcheck:jni, under which the CPU works on copies of Java arrays."
    testClassesDirs = sourceSets.test.get().output.classesDirs
    classpath = sourceSets.test.get().runtimeClasspath
}
tasks.check { dependsOn(testInPlace, tasks.javadoc) }

val junitConsole: Configuration by configurations.creating { extendsFrom(configurations.testRuntimeClasspath.get()) }
dependencies { junitConsole(libs.junit.console) }

val testJar by tasks.registering(Jar::class) {
    archiveClassifier = "tests"
    from(sourceSets.test.get().output)
}

tasks.register<Sync>("testBundle") {
    group = "verification"
    description = "Puts the suite and all its jars in build/test-bundle, to be run on a machine that has only Java."
    from(tasks.jar, testJar, junitConsole)
    into(rootProject.layout.buildDirectory.dir("test-bundle"))
}

val nativeArtifacts = project(":zonda-natives").the<PublishingExtension>().publications.withType<MavenPublication>()

publishing.publications.create<MavenPublication>("api") {
    from(components["java"])
    pom.withXml {
        val dependencies = asNode().appendNode("dependencies")
        for (native in nativeArtifacts) {
            val node = dependencies.appendNode("dependency")
            mapOf("groupId" to groupId, "artifactId" to native.artifactId, "version" to version, "scope" to "runtime")
                .forEach { (name, value) -> node.appendNode(name, value) }
        }
    }
}
