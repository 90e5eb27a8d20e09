<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>io.ringstream</groupId>
    <artifactId>ringstream-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>
  <artifactId>ringstream-integration-tests</artifactId>
  <description>Tests on real Redis servers.</description>

  <dependencies>
    <dependency>
      <groupId>io.ringstream</groupId>
      <artifactId>ringstream-redis-adapter</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>io.ringstream</groupId>
      <artifactId>ringstream-cli</artifactId>
      <scope>test</scope>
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
    <dependency>
      <groupId>com.fasterxml.jackson.core</groupId>
      <artifactId>jackson-databind</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>io.micrometer</groupId>
      <artifactId>micrometer-core</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>com.tngtech.archunit</groupId>
      <artifactId>archunit</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <configuration>
          <!-- Names resolve from a file that tests can edit, never from DNS. All other JVM settings are the defaults, as for users. -->
          <argLine>"-Djdk.net.hosts.file=${project.build.testOutputDirectory}/hosts"</argLine>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
