<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>io.ringstream</groupId>
    <artifactId>ringstream-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>
  <artifactId>ringstream-proto</artifactId>
  <description>Wire and storage schemas.</description>

  <properties>
    <module.name>io.ringstream.proto</module.name>
    <!--
      The application selects the protobuf runtime. A runtime refuses code from a newer protoc, and generated code links to
      whichever overloads it is compiled against, so both use the oldest supported release. Other modules declare the latest.
    -->
    <protobuf.oldest.version>3.25.5</protobuf.oldest.version>
  </properties>

  <dependencies>
    <dependency>
      <groupId>com.google.protobuf</groupId>
      <artifactId>protobuf-java</artifactId>
      <version>${protobuf.oldest.version}</version>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <groupId>io.github.ascopes</groupId>
        <artifactId>protobuf-maven-plugin</artifactId>
        <version>5.1.14</version>
        <configuration>
          <protoc>${protobuf.oldest.version}</protoc>
        </configuration>
        <executions>
          <execution>
            <goals><goal>generate</goal></goals>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
