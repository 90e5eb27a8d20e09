package io.ringstream.it.processes;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.ringstream.testkit.Child;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.stream.Stream;

/**
 * Hosts on one bridge. Each is a network namespace with one address in 100.64.0.0/10, besides loopback.
 *
 * <p>The namespaces are anonymous and have no link to the machine's network. Each exists as long as its processes,
 * which exit at the end of their input, so none is left even if this JVM is killed. They belong to a new user
 * namespace, so root is not required.
 */
final class NetworkNamespaces implements AutoCloseable {
    private static final List<String> KEEP_ALIVE_COMMAND = List.of("sh", "-c", "echo; exec cat");

    /** Packets are dropped at the receiver, so that the sender gets no error. */
    private static final String FILTER_CHAIN_RULES =
            "add table ip faults; add chain ip faults inbound { type filter hook input priority 0; }";

    /** A host, identified by the {@code pid} of a process in its namespace. */
    record Host(String address, long pid) {
        /** Returns the prefix that runs a command on this host. */
        List<String> getCommandPrefix() {
            return List.of("nsenter", "--target", Long.toString(pid), "--user", "--net", "--preserve-credentials");
        }

        void dropFrom(Host sender) {
            runNft("add rule ip faults inbound ip saddr " + sender.address + " drop");
        }

        void dropAll() {
            runNft("add rule ip faults inbound iifname eth0 drop");
        }

        void dropPercent(int percent) {
            runNft("add rule ip faults inbound iifname eth0 numgen random mod 100 < " + percent + " counter drop");
        }

        /** Returns the number of packets that the rule of {@link #dropPercent} has dropped. */
        long countDroppedPackets() {
            return Long.parseLong(runNft("list chain ip faults inbound").replaceAll("(?s).*packets (\\d+).*", "$1"));
        }

        private String runNft(String rule) {
            return run("nft", rule);
        }

        private void runIp(String arguments) {
            run(("ip " + arguments).split(" ", -1));
        }

        private String run(String... command) {
            try {
                Process process = new ProcessBuilder(concat(getCommandPrefix(), List.of(command)))
                        .redirectErrorStream(true)
                        .start();
                String output = new String(process.getInputStream().readAllBytes(), UTF_8);
                if (process.onExit().join().exitValue() != 0) {
                    throw new IllegalStateException(String.join(" ", command) + " failed: " + output);
                }
                return output;
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    }

    private final Deque<Child> processes = new ArrayDeque<>();
    private final List<Host> hosts = new ArrayList<>();
    private final Path directory;
    private final Host bridge;

    NetworkNamespaces(Path directory) {
        this.directory = directory;
        bridge = new Host("", createNamespace(List.of("unshare", "--user", "--map-root-user", "--net")));
        bridge.runIp("link add name switch up type bridge");
    }

    Host addHost() {
        int number = hosts.size() + 1;
        var host = new Host(
                "100.64.0." + number, createNamespace(concat(bridge.getCommandPrefix(), List.of("unshare", "--net"))));
        bridge.runIp("link add name port" + number + " up master switch type veth peer name eth0 netns " + host.pid);
        host.runIp("address add " + host.address + "/10 dev eth0");
        // With segmentation offload, up to 64 KiB would be sent and dropped as one packet.
        host.runIp("link set dev eth0 up gso_max_segs 1");
        host.runIp("link set dev lo up");
        host.runNft(FILTER_CHAIN_RULES);
        hosts.add(host);
        return host;
    }

    /** Starts the first executable in REDIS_SERVER, or else redis-server, and returns its address. */
    String startServer(Host host) {
        String program =
                System.getenv().getOrDefault("REDIS_SERVER", "redis-server").split(":", -1)[0];
        String script =
                "\"$0\" --bind \"$1\" --protected-mode no --save '' --dir \"$2\" >&2 & read -r end; kill -s KILL $!";
        processes.push(Child.start(
                directory.resolve("server-" + host.address + ".log"),
                concat(
                        host.getCommandPrefix(),
                        List.of("sh", "-c", script, program, host.address, directory.toString()))));
        return host.address + ":6379";
    }

    List<Host> getHosts() {
        return List.copyOf(hosts);
    }

    void heal() {
        hosts.forEach(host -> host.runNft("flush chain ip faults inbound"));
    }

    @Override
    public void close() {
        processes.forEach(Child::close);
    }

    private long createNamespace(List<String> unshare) {
        Child keepAliveProcess = Child.start(directory.resolve("namespaces.log"), concat(unshare, KEEP_ALIVE_COMMAND));
        processes.push(keepAliveProcess);
        // Until it prints its first line, the process can still be in its parent's namespace.
        keepAliveProcess.readLine();
        return keepAliveProcess.pid();
    }

    private static List<String> concat(List<String> first, List<String> second) {
        return Stream.concat(first.stream(), second.stream()).toList();
    }
}
