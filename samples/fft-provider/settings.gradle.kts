rootProject.name = "fft-provider"
