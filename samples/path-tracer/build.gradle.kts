plugins { application }

repositories {
    // What `./dev dist` fills. After `./dev publishToMavenLocal`, mavenLocal() does as well.
    maven(uri(providers.gradleProperty("zondaRepository").getOrElse("../../build/dist/repo")))
}

dependencies { implementation("dev.zonda:zonda:0.1.0") }

application { mainClass = "example.PathTracer" }

// The program fails if the device's picture is not the JVM's.
val renderSmall by tasks.registering(JavaExec::class) {
    classpath = sourceSets.main.get().runtimeClasspath
    mainClass = application.mainClass
    args("build/small.png", "96", "8")
}
tasks.check { dependsOn(renderSmall) }
