rootProject.name = "zonda-build"

dependencyResolutionManagement {
    repositories { mavenCentral() }
}

for (parent in listOf("java", "tests")) {
    for (folder in file(parent).listFiles().orEmpty().filter { it.resolve("build.gradle.kts").isFile }.sorted()) {
        include(folder.name)
        project(":${folder.name}").projectDir = folder
    }
}
