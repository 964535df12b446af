plugins {
    kotlin("jvm") version "2.3.0"
    application
}

repositories {
    // What `./dev dist` fills. After `./dev publishToMavenLocal`, mavenLocal() does as well.
    maven(uri(providers.gradleProperty("zondaRepository").getOrElse("../../build/dist/repo")))
    mavenCentral()
}

dependencies { implementation("dev.zonda:zonda:0.1.0") }

application { mainClass = "MainKt" }
