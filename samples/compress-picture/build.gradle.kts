plugins { application }

repositories {
    // What `./dev dist` fills. After `./dev publishToMavenLocal`, mavenLocal() does as well.
    maven(uri(providers.gradleProperty("zondaRepository").getOrElse("../../build/dist/repo")))
}

dependencies { implementation("dev.zonda:zonda:0.1.0") }

application {
    mainClass = "example.CompressPicture"
    applicationDefaultJvmArgs = listOf("--enable-native-access=ALL-UNNAMED")
}

tasks.compileJava {
    options.encoding = "UTF-8"
    options.compilerArgs.addAll(listOf("-Xlint:all", "-Werror"))
}

// The program fails if its picture is not the one that plain Java makes.
tasks.check { dependsOn(tasks.run) }

// Files are named from where `./dev run` was typed.
providers.gradleProperty("zondaWorkingFolder").orNull?.let { tasks.run.get().workingDir = File(it) }
