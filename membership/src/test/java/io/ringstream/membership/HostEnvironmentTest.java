package io.ringstream.membership;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Runs agents in a child JVM with unusual host configurations. */
class HostEnvironmentTest {
    private static final Duration TIMEOUT = Duration.ofSeconds(90);

    @TempDir
    Path directory;

    @Test
    void agentsNeedNoLocalHostNameScalecubeTransportOrJavaSerialization() throws Exception {
        Files.writeString(directory.resolve("hosts"), "");
        String host = ProcessRunner.runToCompletion(
                directory,
                TIMEOUT,
                ProcessRunner.buildJavaCommand(
                        "-Djdk.net.hosts.file=hosts",
                        "-Djdk.serialFilter=!*",
                        "-Xlog:class+load:file=classes",
                        TwoAgentMain.class.getName(),
                        "127.0.0.1"));
        assertEquals("127.0.0.1", host.strip());
        String classes = Files.readString(directory.resolve("classes"));
        assertTrue(classes.contains("FailureDetectorImpl") && classes.contains("GossipRequest"));
        for (String excludedClass : List.of(
                "ClusterImpl",
                "JdkMessageCodec",
                "JdkMetadataCodec",
                "io.scalecube.transport.netty",
                "ObjectInputStream$")) {
            assertFalse(classes.contains(excludedClass), excludedClass);
        }
    }

    @Test
    void hostWithOnlyCarrierGradeNatAddressAdvertisesIt() throws Exception {
        String namespace = "ip link set lo up && ip address add 100.64.0.5/10 dev lo && exec \"$@\"";
        List<String> command =
                new ArrayList<>(List.of("/bin/sh", "-c", "exec unshare -rn /bin/sh -c \"$0\" sh \"$@\"", namespace));
        assumeTrue(new ProcessBuilder(command).start().waitFor() == 0, "this host does not allow network namespaces");
        command.addAll(ProcessRunner.buildJavaCommand(TwoAgentMain.class.getName(), "100.64.0.5"));
        assertEquals(
                "100.64.0.5",
                ProcessRunner.runToCompletion(directory, TIMEOUT, command).strip());
    }

    /** Starts two agents on the local address that reaches the first argument, and prints the advertised host. */
    public static final class TwoAgentMain {
        private TwoAgentMain() {}

        public static void main(String[] arguments) {
            InetSocketAddress bind =
                    new InetSocketAddress(Agent.localAddressTowards(new InetSocketAddress(arguments[0], 6379)), 0);
            List<Agent> pair = new AgentExtension().startCluster(2, builder -> builder.bind(bind));
            pair.get(0).setMetadata(Map.of("k", "v"));
            AgentExtension.waitUntil(
                    () -> pair.get(1).snapshot().members().contains(pair.get(0).self()));
            String address = pair.get(0).self().address();
            System.out.println(address.substring(0, address.indexOf(':')));
        }
    }
}
