<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <!-- The modules do not inherit from this POM: Boot's parent alone selects their versions, as it does for users. -->
  <groupId>io.ringstream</groupId>
  <artifactId>ringstream-spring-boot-tests</artifactId>
  <version>0.1.0-SNAPSHOT</version>
  <packaging>pom</packaging>
  <description>One web application and a linkage check, run on each class path that users get.</description>

  <modules>
    <module>boot-4.2</module>
    <module>boot-4.1</module>
    <module>boot-4.0</module>
    <module>boot-3.5</module>
    <module>no-boot</module>
  </modules>

  <properties>
    <maven.deploy.skip>true</maven.deploy.skip>
    <maven.install.skip>true</maven.install.skip>
  </properties>

  <build>
    <pluginManagement>
      <plugins>
        <plugin>
          <!-- Lets mvn spotless:apply pass through this module. The root project formats the sources. -->
          <groupId>com.diffplug.spotless</groupId>
          <artifactId>spotless-maven-plugin</artifactId>
          <version>3.12.0</version>
        </plugin>
        <plugin>
          <!-- scripts/test calls this plugin on every module. -->
          <artifactId>maven-surefire-plugin</artifactId>
          <version>3.7.0</version>
        </plugin>
      </plugins>
    </pluginManagement>
  </build>
</project>
