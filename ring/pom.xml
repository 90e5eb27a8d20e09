<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>io.ringstream</groupId>
    <artifactId>ringstream-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>
  <artifactId>ringstream-ring</artifactId>
  <description>Placement of keys and partitions on nodes.</description>

  <properties>
    <module.name>io.ringstream.ring</module.name>
    <!-- The statistical tests are CPU-bound, so they keep the optimizing compiler. -->
    <argLine>-XX:+UseParallelGC</argLine>
  </properties>

  <dependencies>
    <dependency>
      <groupId>com.dynatrace.hash4j</groupId>
      <artifactId>hash4j</artifactId>
    </dependency>
  </dependencies>
</project>
