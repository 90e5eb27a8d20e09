package io.ringstream.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Runs a copy of the scripts with a PATH on which every build tool and package manager is a fake. */
@Timeout(60)
class SetupScriptsTest {
    private static final String NESTED_CLASSES = "**/*$*";

    private final Map<String, String> environment = new HashMap<>();

    @TempDir
    Path home;

    private Path checkout;
    private Path bin;
    private String output;

    @BeforeEach
    void setUpFakeJdkAndMaven() throws IOException {
        checkout = home.resolve("my checkout");
        bin = Files.createDirectory(home.resolve("bin"));
        for (String script : List.of("scripts/test", "scripts/demo", "scripts/setup.sh", ".ci/run")) {
            Files.createDirectories(checkout.resolve(script).getParent());
            Files.copy(Path.of("..", script), checkout.resolve(script), StandardCopyOption.COPY_ATTRIBUTES);
        }
        for (String tool : List.of("dirname", "sed", "env", "cp", "mkdir", "true", "cat", "nice")) {
            Path toolPath = Stream.of(Path.of("/usr/bin", tool), Path.of("/bin", tool))
                    .filter(Files::exists)
                    .findFirst()
                    .orElseThrow();
            Files.createSymbolicLink(bin.resolve(tool), toolPath);
        }
        environment.put("PATH", bin.toString());
        environment.put("HOME", home.toString());
        installFakeTool("javac", "echo 'Picked up JAVA_TOOL_OPTIONS: -Xmx1g'; echo javac 25.0.3");
        installFakeTool("mvn", "printf mvn; printf ' [%s]' \"$@\"; echo \" in ${PWD##*/} with $REDIS_SERVER\"");
        installFakeTool("id", "echo 1000");
        installFakeTool("openssl", "true");
        writeFakeServer(home.resolve("packaged"), "8.0.2");
    }

    @Test
    void ciRunsMavenInTheCheckoutWithItsArguments() throws Exception {
        Path server = writeFakeServer(bin.resolve("redis-server"), "7.0.15");
        assertEquals(0, runScript(".ci/run", "-Dtest=a b"));
        assertEquals("mvn [-B] [verify] [-Dtest=a b] in my checkout with " + server + "\n", output);
    }

    @Test
    void librarySuiteExcludesExactlyTheClassesOfTheOtherSuites() throws Exception {
        writeFakeServer(bin.resolve("redis-server"), "7.0.15");

        assertEquals(0, runScript("scripts/test"), () -> output);

        Set<String> expectedExcludes = new HashSet<>(Set.of(NESTED_CLASSES));
        for (String suite : List.of("simulation", "application", "integration")) {
            expectedExcludes.addAll(readPatterns(suite, "includes"));
            assertEquals(Set.of(NESTED_CLASSES), readPatterns(suite, "excludes"));
        }
        assertEquals(Set.of(), readPatterns("library", "includes"));
        assertEquals(expectedExcludes, readPatterns("library", "excludes"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"simulation", "library", "application", "integration"})
    void failedSuiteFailsTheScriptAndItsLogIsPrintedLast(String suite) throws Exception {
        writeFakeServer(bin.resolve("redis-server"), "7.0.15");
        installFakeTool("mvn", "case $* in *surefire-" + suite + "*) echo failure; exit 1;; esac; echo success");

        assertEquals(1, runScript("scripts/test"), () -> output);

        assertEquals(4, output.lines().filter("success"::equals).count(), "the build and three suites");
        assertTrue(output.endsWith("failure\nringstream: these test suites failed: " + suite + ".\n"), output);
    }

    @Test
    void failedBuildStartsNoSuite() throws Exception {
        writeFakeServer(bin.resolve("redis-server"), "7.0.15");
        installFakeTool("mvn", "echo failure; exit 1");

        assertEquals(1, runScript("scripts/test"));

        assertEquals("failure\n", output);
    }

    @Test
    void demoRunsAfterSuccessfulBuildAndPropagatesExitStatus() throws Exception {
        writeFakeServer(bin.resolve("valkey-server"), "10.0.0");
        writeExecutable(checkout.resolve("bin/ringstream"), "echo \"ran $* with ${REDIS_SERVER##*/}\"; exit 3");
        assertEquals(3, runScript("scripts/demo", "--json"));
        assertOutputContains("[-Dquick] [-DskipTests] [-pl] [cli] [-am] [package]");
        assertOutputContains("ran demo --json with valkey-server");
        installFakeTool("mvn", "exit 1");
        assertEquals(1, runScript("scripts/demo"));
        assertFalse(output.contains("ran demo"), output);
    }

    @Test
    void reportsMissingOrOutdatedBuildTool() throws Exception {
        Files.delete(bin.resolve("mvn"));
        assertScriptFails("mvn is not on PATH");
        installFakeTool("javac", "echo javac 1.8.0_402 >&2");
        assertScriptFails("older than JDK 25");
        installFakeTool("javac", "echo javac 21.0.9");
        assertScriptFails("older than JDK 25");
        environment.put("JAVA_HOME", home.resolve("gone").toString());
        assertScriptFails("gone/bin/javac does not run");
    }

    @Test
    void listedServerPathsAreValidatedAndMadeAbsolute() throws Exception {
        Path other = writeFakeServer(home.resolve("other server"), "9.1.0");
        environment.put("REDIS_SERVER", other + ":./packaged");
        assertUsesServers(other + ":" + home.toRealPath() + "/./packaged");
        environment.put("REDIS_SERVER", other + ":/no/such");
        assertScriptFails("REDIS_SERVER names /no/such");
    }

    @Test
    void rootInstallsWithApt() throws Exception {
        installFakeApt("5:7.0.15-1~deb12u1");
        installFakeTool("id", "echo 0");
        assertUsesServers(bin.resolve("redis-server"));
        assertOutputContains("no redis-server of version 7 or later");
    }

    @Test
    void nonRootInstallsWithAptOnlyWithPasswordlessSudo() throws Exception {
        installFakeApt("5:7.0.15-1");
        installFakeTool("sudo", "exit 1");
        assertScriptFails("sudo apt-get update && sudo apt-get install -y redis-server");
        installFakeTool("sudo", "[ \"$1\" = -n ] && shift && exec \"$@\"");
        assertUsesServers(bin.resolve("redis-server"));
    }

    @Test
    void outdatedAptPackageFallsBackToMicromamba() throws Exception {
        installFakeApt("5:6.0.16-1ubuntu1");
        installFakeTool("id", "echo 0");
        assertScriptFails("micromamba create -y -p '" + checkout + "/.tools/redis' -c conda-forge");
        installFakeTool(
                "micromamba",
                "until [ \"$1\" = -p ]; do shift; done; mkdir -p \"$2/bin\"; cp ~/packaged \"$2/bin/redis-server\"");
        Path installed = checkout.resolve(".tools/redis/bin/redis-server");
        assertUsesServers(installed);
        assertFalse(Files.exists(bin.resolve("redis-server")));
        Files.delete(bin.resolve("micromamba"));
        assertUsesServers(installed);
    }

    @Test
    void outdatedServerIsReplacedWithHomebrew() throws Exception {
        environment.put(
                "REDIS_SERVER",
                writeFakeServer(bin.resolve("redis-server"), "6.2.14").toString());
        installFakeTool("brew", "exit 1");
        assertScriptFails("run: brew install redis");
        installFakeTool(
                "brew",
                "case $1 in install) mkdir -p ~/keg/bin; cp ~/packaged ~/keg/bin/redis-server;; *) echo ~/keg;; esac");
        assertUsesServers(home.resolve("keg/bin/redis-server"));
        assertOutputContains("is not Redis 7 or later");
    }

    /** Returns the patterns that the fake Maven of {@code suite} received in the given Surefire property. */
    private Set<String> readPatterns(String suite, String property) throws IOException {
        Matcher argument = Pattern.compile("\\[-Dsurefire\\." + property + "=(\\S+)] ")
                .matcher(Files.readString(checkout.resolve("target/test-logs/" + suite + ".log")));
        return argument.find() ? Set.of(argument.group(1).split(",")) : Set.of();
    }

    private void installFakeApt(String candidateVersion) throws IOException {
        installFakeTool("apt-cache", "echo redis-server:; echo '  Candidate: " + candidateVersion + "'");
        installFakeTool("apt-get", "[ \"$1\" = update ] || cp ~/packaged ~/bin/redis-server");
    }

    private void installFakeTool(String name, String script) throws IOException {
        writeExecutable(bin.resolve(name), script);
    }

    private static Path writeFakeServer(Path path, String version) throws IOException {
        return writeExecutable(
                path, "echo 'Redis server v=" + version + " sha=00000000:0 malloc=jemalloc-5.3.0 bits=64'");
    }

    private static Path writeExecutable(Path path, String script) throws IOException {
        Files.createDirectories(path.getParent());
        Files.writeString(path, "#!/bin/sh\n" + script + "\n");
        return Files.setPosixFilePermissions(path, PosixFilePermissions.fromString("rwx------"));
    }

    private void assertUsesServers(Object servers) throws Exception {
        assertEquals(0, runScript("scripts/test"), () -> output);
        assertOutputContains("with " + servers + "\n");
    }

    private void assertScriptFails(String message) throws Exception {
        assertEquals(1, runScript("scripts/test"), () -> output);
        assertOutputContains(message);
    }

    private void assertOutputContains(String text) {
        assertTrue(output.contains(text), output);
    }

    private int runScript(String script, String... arguments) throws Exception {
        ProcessBuilder builder = new ProcessBuilder(checkout.resolve(script).toString());
        builder.command().addAll(List.of(arguments));
        builder.environment().clear();
        builder.environment().putAll(environment);
        Process process =
                builder.directory(home.toFile()).redirectErrorStream(true).start();
        output = new String(process.getInputStream().readAllBytes(), UTF_8);
        return process.waitFor();
    }
}
