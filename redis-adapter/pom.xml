<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>io.ringstream</groupId>
    <artifactId>ringstream-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>
  <artifactId>ringstream-redis-adapter</artifactId>
  <description>The Ringstream client: cluster state, producer, consumer and repair.</description>

  <dependencies>
    <dependency>
      <groupId>io.ringstream</groupId>
      <artifactId>ringstream-proto</artifactId>
    </dependency>
    <dependency>
      <groupId>io.ringstream</groupId>
      <artifactId>ringstream-ring</artifactId>
    </dependency>
    <dependency>
      <groupId>io.ringstream</groupId>
      <artifactId>ringstream-membership</artifactId>
    </dependency>
    <dependency>
      <groupId>io.lettuce</groupId>
      <artifactId>lettuce-core</artifactId>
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
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-simple</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>
</project>
