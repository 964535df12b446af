plugins { application }

repositories {
    // What `./dev dist` fills. After `./dev publishToMavenLocal`, mavenLocal() does as well.
    maven(uri(providers.gradleProperty("zondaRepository").getOrElse("../../build/dist/repo")))
    mavenCentral()
}

dependencies {
    implementation("dev.zonda:zonda:0.1.0")
    implementation("net.java.dev.jna:jna:5.19.1")
    implementation("com.github.wendykierp:JTransforms:3.2")
}

application {
    mainClass = "example.FindTones"
    applicationDefaultJvmArgs = listOf("--enable-native-access=ALL-UNNAMED")
}

tasks.compileJava {
    options.encoding = "UTF-8"
    options.compilerArgs.addAll(listOf("-Xlint:all", "-Werror"))
}

// The program fails if it finds the wrong tones.
tasks.check { dependsOn(tasks.run) }
