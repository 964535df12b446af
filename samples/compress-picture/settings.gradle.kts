rootProject.name = "compress-picture"
