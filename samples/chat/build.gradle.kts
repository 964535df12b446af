plugins { application }

repositories {
    // What `./dev dist` fills. After `./dev publishToMavenLocal`, mavenLocal() does as well.
    maven(uri(providers.gradleProperty("zondaRepository").getOrElse("../../build/dist/repo")))
    mavenCentral()
}

dependencies {
    implementation("dev.zonda:zonda:0.1.0")
    implementation("com.google.code.gson:gson:2.15.0")
    implementation("me.tongfei:progressbar:0.10.2")
}

application {
    mainClass = "example.Chat"
    applicationDefaultJvmArgs = listOf("--enable-native-access=ALL-UNNAMED")
}

tasks.compileJava {
    options.encoding = "UTF-8"
    options.compilerArgs.addAll(listOf("-Xlint:all", "-Werror"))
}

tasks.register<JavaExec>("compare") {
    description = "Downloads SmolLM2, and compares its tokens and logits with what the transformers library gave."
    classpath = sourceSets.main.get().runtimeClasspath
    mainClass = "example.Compare"
    args(file("expected.json"))
}

tasks.register<JavaExec>("speed") {
    description = "Times decoding, with SmolLM2 or with the model in the folder that --args names."
    classpath = sourceSets.main.get().runtimeClasspath
    mainClass = "example.Speed"
}

tasks.run { standardInput = System.`in` }
tasks.check { dependsOn(tasks.classes) }

// Folders are named from where `./dev run-chat` was typed.
providers.gradleProperty("zondaWorkingFolder").orNull?.let { tasks.run.get().workingDir = File(it) }
