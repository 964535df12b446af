rootProject.name = "gpt2"
