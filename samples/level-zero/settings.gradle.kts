rootProject.name = "level-zero"
