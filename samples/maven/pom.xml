<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>example</groupId>
  <artifactId>hello</artifactId>
  <version>1</version>

  <properties>
    <maven.compiler.source>17</maven.compiler.source>
    <maven.compiler.target>17</maven.compiler.target>
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
    <zonda.repository>${project.baseUri}../../build/dist/repo</zonda.repository>
  </properties>

  <!-- What ./dev dist fills. After ./dev publishToMavenLocal, none is needed. -->
  <repositories>
    <repository>
      <id>zonda</id>
      <url>${zonda.repository}</url>
    </repository>
  </repositories>

  <dependencies>
    <dependency>
      <groupId>dev.zonda</groupId>
      <artifactId>zonda</artifactId>
      <version>0.1.0</version>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <groupId>org.codehaus.mojo</groupId>
        <artifactId>exec-maven-plugin</artifactId>
        <version>3.5.0</version>
        <configuration>
          <mainClass>example.Hello</mainClass>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
