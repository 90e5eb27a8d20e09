<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>io.ringstream</groupId>
    <artifactId>ringstream-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>
  <artifactId>ringstream-membership</artifactId>
  <description>A SWIM gossip agent that also watches endpoints.</description>

  <properties>
    <module.name>io.ringstream.membership</module.name>
  </properties>

  <dependencies>
    <dependency>
      <groupId>io.ringstream</groupId>
      <artifactId>ringstream-proto</artifactId>
    </dependency>
    <dependency>
      <groupId>io.ringstream</groupId>
      <artifactId>ringstream-ring</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>io.scalecube</groupId>
      <artifactId>scalecube-cluster</artifactId>
    </dependency>
    <dependency>
      <groupId>io.netty</groupId>
      <artifactId>netty-handler</artifactId>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-api</artifactId>
    </dependency>
    <dependency>
      <groupId>io.ringstream</groupId>
      <artifactId>ringstream-testkit</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>com.code-intelligence</groupId>
      <artifactId>jazzer</artifactId>
      <version>0.30.0</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-simple</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>
</project>
