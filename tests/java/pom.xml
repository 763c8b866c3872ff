<?xml version="1.0" encoding="UTF-8"?>
<!-- Runs the Deep Java Library's own MXNet engine on target/release/libmxnet.so. -->
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>arrax</groupId>
  <artifactId>djl-tests</artifactId>
  <version>0</version>

  <properties>
    <djl.version>0.36.0</djl.version>
    <library>${project.basedir}/../../target/release</library>
    <models>${project.basedir}/../data/mxnet</models>
    <maven.compiler.source>17</maven.compiler.source>
    <maven.compiler.target>17</maven.compiler.target>
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
  </properties>

  <dependencies>
    <dependency>
      <groupId>ai.djl.mxnet</groupId>
      <artifactId>mxnet-engine</artifactId>
      <version>${djl.version}</version>
    </dependency>
    <dependency>
      <groupId>junit</groupId>
      <artifactId>junit</artifactId>
      <version>4.13.2</version>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <directory>${project.basedir}/../../target/java</directory>
    <plugins>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <version>3.2.5</version>
        <configuration>
          <argLine>-XX:TieredStopAtLevel=1 -Dai.djl.default_engine=MXNet</argLine>
          <environmentVariables>
            <!-- Without these two DJL contacts outside hosts. -->
            <DJL_OFFLINE>true</DJL_OFFLINE>
            <OPT_OUT_TRACKING>true</OPT_OUT_TRACKING>
            <MXNET_LIBRARY_PATH>${library}</MXNET_LIBRARY_PATH>
          </environmentVariables>
          <systemPropertyVariables>
            <models>${models}</models>
          </systemPropertyVariables>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
