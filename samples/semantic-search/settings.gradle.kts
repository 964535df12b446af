rootProject.name = "semantic-search"
