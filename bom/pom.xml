<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <!-- It has no parent, since importing it would then also set the versions of Netty, Jackson and JUnit. -->
  <groupId>io.ringstream</groupId>
  <artifactId>ringstream-bom</artifactId>
  <version>0.1.0-SNAPSHOT</version>
  <packaging>pom</packaging>
  <description>One version for all of Ringstream's libraries.</description>

  <licenses>
    <license>
      <name>Apache-2.0</name>
      <url>https://www.apache.org/licenses/LICENSE-2.0</url>
    </license>
  </licenses>

  <dependencyManagement>
    <dependencies>
      <dependency>
        <groupId>io.ringstream</groupId>
        <artifactId>ringstream-redis-adapter</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.ringstream</groupId>
        <artifactId>ringstream-spring-boot-starter</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.ringstream</groupId>
        <artifactId>ringstream-testkit</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.ringstream</groupId>
        <artifactId>ringstream-membership</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.ringstream</groupId>
        <artifactId>ringstream-ring</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.ringstream</groupId>
        <artifactId>ringstream-proto</artifactId>
        <version>${project.version}</version>
      </dependency>
    </dependencies>
  </dependencyManagement>

  <build>
    <pluginManagement>
      <plugins>
        <plugin>
          <!-- Lets mvn spotless:apply pass through this module. -->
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
