rootProject.name = "path-tracer"
