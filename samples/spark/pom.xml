<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>example</groupId>
  <artifactId>spark</artifactId>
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
    <dependency>
      <groupId>org.apache.spark</groupId>
      <artifactId>spark-core_2.13</artifactId>
      <version>4.0.1</version>
      <scope>provided</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <!-- Zonda's jars, to submit with the job; and enough of Spark for run-locally. -->
      <plugin>
        <artifactId>maven-dependency-plugin</artifactId>
        <version>3.8.1</version>
        <executions>
          <execution>
            <id>zonda</id>
            <phase>package</phase>
            <goals><goal>copy-dependencies</goal></goals>
            <configuration>
              <includeGroupIds>dev.zonda</includeGroupIds>
              <outputDirectory>target/lib</outputDirectory>
            </configuration>
          </execution>
          <execution>
            <id>spark</id>
            <phase>package</phase>
            <goals><goal>copy-dependencies</goal></goals>
            <configuration>
              <excludeGroupIds>dev.zonda</excludeGroupIds>
              <outputDirectory>target/spark/jars</outputDirectory>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
