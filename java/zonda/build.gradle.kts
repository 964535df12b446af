plugins {
    `java-library`
    `maven-publish`
}

description = "Ordinary Java on GPUs and on the CPU's vector units."

evaluationDependsOn(":zonda-natives")

dependencies {
    testImplementation(libs.commons.math)
    // Only its Kotlin extensions need Kotlin's library.
    testImplementation(libs.joml) { isTransitive = false }
    testRuntimeOnly(project(":zonda-natives"))
}

java {
    withSourcesJar()
    withJavadocJar()
}

/** The words that stand for `$name$` in a template, for one element type. */
fun tokensOf(name: String): Map<String, String> {
    val type = if (name in listOf("Half", "BFloat16")) "Float" else name
    val work = if (name in listOf("Byte", "Short")) "Int" else type
    val floating = work in listOf("Float", "Double")
    val sum = if (floating) work else "Long"
    val box = type.replace("Int", "Integer")
    val narrow = if (type == work) "" else "(${type.lowercase()}) "
    val (decode, encode) = when (name) {
        "Half", "BFloat16" -> "Float.intBitsToFloat((int) bits)" to "Float.floatToRawIntBits(Storage.roundTo$name(value))"
        "Float" -> "Float.intBitsToFloat((int) bits)" to "Float.floatToRawIntBits(value)"
        "Double" -> "Double.longBitsToDouble(bits)" to "Double.doubleToRawLongBits(value)"
        "Long" -> "bits" to "value"
        else -> "(int) bits" to "${narrow}value"
    }
    val cased = mapOf("Name" to name, "Type" to type, "Work" to work, "Sum" to sum)
    return cased + cased.entries.associate { it.key.lowercase() to it.value.lowercase() } + mapOf(
        "NAME" to name.uppercase(),
        "kind" to if (floating) "floating" else "integer",
        "elements" to when (name) {
            "Half" -> "16-bit floats, read and written as floats"
            "BFloat16" -> "16-bit floats with a float's range and 8 significant bits, read and written as floats"
            else -> "${name.lowercase()}s"
        },
        "Box" to box,
        "Math" to if (work == "Float") "dev.zonda.FloatMath" else "Math",
        "narrow" to narrow,
        "fromLong" to if (work == "Int") "(int) " else "",
        "fromDouble" to if (work == "Float") "(float) " else "",
        "decode" to decode,
        "encode" to encode,
        "least" to if (floating) "$box.NEGATIVE_INFINITY" else "$box.MIN_VALUE",
        "most" to if (floating) "$box.POSITIVE_INFINITY" else "$box.MAX_VALUE",
        "epsilon" to if (work == "Float") "0x1p-23f" else "0x1p-52",
        "digits" to when (name) { "Half" -> "11"; "BFloat16" -> "8"; "Float" -> "24"; else -> "53" },
    )
}

/**
 * Fills in the tokens. `//#if` keeps its lines for one kind or name of type, and `//#each a | b` repeats those up to its
 * `//#done` for each `//#of x | y` that follows it.
 */
fun expand(lines: List<String>, tokens: Map<String, String>): List<String> {
    val (result, rest) = mutableListOf<String>() to ArrayDeque(lines)
    var wanted = true
    fun cells(line: String) = line.trim().dropWhile { it != ' ' }.split(" | ").map(String::trim)
    while (rest.isNotEmpty()) {
        val line = rest.removeFirst()
        when (line.trim().substringBefore(' ')) {
            "//#if" -> wanted = cells(line).single() in listOf(tokens["kind"], tokens["Name"])
            "//#else" -> wanted = !wanted
            "//#end" -> wanted = true
            "//#each" -> {
                val table = rest.takeWhile { Regex("//#(of|if|end)").containsMatchIn(it) }
                var depth = 1
                val body = rest.drop(table.size).takeWhile {
                    depth += if ("//#each" in it) 1 else if ("//#done" in it) -1 else 0
                    depth > 0
                }
                repeat(table.size + body.size + 1) { rest.removeFirst() }
                expand(table, tokens).forEach { result += expand(body, tokens + cells(line).zip(cells(it))) }
            }
            else -> if (wanted) result += Regex("""\$(\w+)\$""").replace(line) { tokens.getValue(it.groupValues[1]) }
        }
    }
    return result
}

val generateTensors by tasks.registering {
    description = "Writes the classes of each element type from their templates."
    val output = layout.buildDirectory.dir("generated/sources/tensors")
    inputs.dir("src/main/templates")
    outputs.dir(output)
    val all = listOf("Byte", "Short", "Int", "Long", "Half", "BFloat16", "Float", "Double")
    doLast {
        val root = output.get().asFile.apply { deleteRecursively() }
        val floating = all.takeLast(2)
        val routines = listOf("Blas", "Gemm", "Statistics", "Roots", "Butterflies", "Fourier", "Team", "Triangles", "Lu", "Panel") +
            listOf("Cholesky", "Qr", "Rotation", "Svd", "Eigen", "Sparse", "Complex", "GroupPass", "VendorFourier", "SparseTiles")
        val kinds = mapOf("Tensor" to all, "Cells" to listOf("Int", "Long")) + routines.associateWith { floating }
        for ((template, names) in kinds + ("Atomics" to listOf(""))) {
            val text = file("src/main/templates/$template.java.template").readText()
            val folder = root.resolve(text.substringAfter("package ").substringBefore(';').replace('.', '/')).apply { mkdirs() }
            for (name in names) {
                val tokens = if (name.isEmpty()) emptyMap() else tokensOf(name)
                folder.resolve("$name$template.java").writeText(expand(text.lines(), tokens).joinToString("\n"))
            }
        }
    }
}
sourceSets.main { java.srcDirs(generateTensors, "src/generated/java") }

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

val testTuned by tasks.registering(Test::class) {
    group = "verification"
    description = "Runs kernels and plans as a GPU would, on the CPU, with every launch tuned."
    testClassesDirs = sourceSets.test.get().output.classesDirs
    classpath = sourceSets.test.get().runtimeClasspath
    include("**/kernel/**", "**/*Plan*Test.class")
    include(listOf("Agents", "LongLaunches", "SharedAtomics", "Tuning", "WaitingLambdas").map { "dev/zonda/${it}Test.class" })
    include(listOf("Accuracy", "Rounding", "EmptyViews", "TensorScope", "Save").map { "dev/zonda/${it}Test.class" })
    include(listOf("AnyRank", "Attention", "Fft", "Linalg", "SparseMatrix").map { "dev/zonda/${it}Test.class" })
    useJUnitPlatform { excludeTags("heavy", "jdk") }
    systemProperties("zonda.driver.profile" to "small", "zonda.tune.eagerly" to true, "zonda.test.devices" to "cpu")
}

val testIntegrated by tasks.registering(Test::class) {
    group = "verification"
    description = "Runs plans, atomics and tensors as an integrated GPU would, on the CPU, with a schedule forced."
    testClassesDirs = sourceSets.test.get().output.classesDirs
    classpath = sourceSets.test.get().runtimeClasspath
    include("**/*Plan*Test.class", "**/RandomKernelsTest.class", "**/GroupsTest.class")
    include(listOf("LongLaunches", "SharedAtomics", "Tensor", "Fusion").map { "dev/zonda/${it}Test.class" })
    useJUnitPlatform { excludeTags("heavy", "jdk") }
    systemProperties("zonda.driver.profile" to "integrated", "zonda.test.devices" to "cpu")
    systemProperty("zonda.schedule", "tile=2x2 group=64 row=4 unroll=300 wide=true levels=4")
}
tasks.check { dependsOn(testInPlace, testTuned, testIntegrated, tasks.javadoc) }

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
