# A JRE, Intel's GPU runtime and Zonda. Run `./dev dist` first. docs/install.md has the `docker run` lines.
FROM debian:bookworm-slim

# The JRE's package wants the folder for its manual pages, which slim images lack.
RUN mkdir -p /usr/share/man/man1 \
 && apt-get update \
 && apt-get install --yes --no-install-recommends openjdk-17-jre-headless libze1 intel-opencl-icd \
 && rm -rf /var/lib/apt/lists/*

COPY build/dist/*.jar /opt/zonda/

# Tells NVIDIA's container toolkit which parts of the host's driver to mount.
ENV NVIDIA_DRIVER_CAPABILITIES=compute,utility

ENTRYPOINT ["java", "-jar", "/opt/zonda/zonda-cli.jar"]
CMD ["doctor"]
