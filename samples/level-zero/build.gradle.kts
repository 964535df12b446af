plugins { application }

repositories {
    // What `./dev dist` fills. After `./dev publishToMavenLocal`, mavenLocal() does as well.
    maven(uri(providers.gradleProperty("zondaRepository").getOrElse("../../build/dist/repo")))
}

dependencies { implementation("dev.zonda:zonda:0.1.0") }

application { mainClass = "example.Saxpy" }

// The program fails if its result is wrong.
tasks.check { dependsOn(tasks.run) }
