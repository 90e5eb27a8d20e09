<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>io.ringstream</groupId>
    <artifactId>ringstream-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>
  <artifactId>ringstream-distribution</artifactId>
  <packaging>pom</packaging>
  <description>The command-line tool as an archive that needs only a JVM.</description>

  <dependencies>
    <dependency>
      <groupId>io.ringstream</groupId>
      <artifactId>ringstream-cli</artifactId>
    </dependency>
  </dependencies>

  <build>
    <finalName>ringstream-${project.version}</finalName>
    <plugins>
      <plugin>
        <artifactId>maven-assembly-plugin</artifactId>
        <version>3.8.0</version>
        <executions>
          <execution>
            <phase>package</phase>
            <goals><goal>single</goal></goals>
            <configuration>
              <descriptors>archive.xml</descriptors>
              <appendAssemblyId>false</appendAssemblyId>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
