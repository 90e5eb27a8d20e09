package io.ringstream.benchmarks.baselines;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.ringstream.benchmarks.harness.JvmProcesses;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.common.Uuid;

/** Three Kafka brokers, each in its own JVM. The first is also the controller. */
public final class KafkaCluster implements AutoCloseable {
    static final int BROKER_COUNT = 3;

    /**
     * Formats the storage, starts the broker and prints its process id. When its standard input closes, it kills the
     * broker and deletes the directory.
     */
    private static final String SUPERVISOR_SCRIPT = """
            trap '' HUP INT QUIT TERM
            directory=$1 cluster_id=$2
            shift 2
            "$@" -XX:TieredStopAtLevel=1 kafka.tools.StorageTool format -t "$cluster_id" -c "$directory/server.properties" >"$directory/log" 2>&1
            "$@" kafka.Kafka "$directory/server.properties" >>"$directory/log" 2>&1 &
            echo $!
            read -r unused
            kill -s KILL $!
            wait
            rm -rf "$directory"
            """;

    private static final long TIMEOUT_SECONDS = 120;

    private final List<Process> supervisors = new ArrayList<>();
    private final List<Path> directories = new ArrayList<>();
    private final List<String> addresses = new ArrayList<>();
    private final List<String> pids = new ArrayList<>();

    /** A condition to poll. */
    @FunctionalInterface
    interface Condition {
        boolean isMet() throws IOException;
    }

    /**
     * Starts the brokers, and blocks until all have joined the cluster.
     *
     * @throws IOException if a broker cannot be launched
     * @throws IllegalStateException if the cluster does not start within {@code TIMEOUT_SECONDS}
     * @throws InterruptedException if the thread is interrupted
     */
    public KafkaCluster() throws IOException, InterruptedException {
        String clusterId = Uuid.randomUuid().toString();
        int controllerPort = findFreePort();
        for (int brokerId = 0; brokerId < BROKER_COUNT; brokerId++) {
            startBroker(brokerId, clusterId, controllerPort);
        }
        for (Process supervisor : supervisors) {
            pids.add(supervisor.inputReader(UTF_8).readLine());
        }
        try (Admin admin = createAdmin()) {
            waitUntil(
                    "to start",
                    () -> KafkaDriver.awaitResult(admin.describeCluster().nodes())
                                    .size()
                            == BROKER_COUNT);
        } catch (RuntimeException e) {
            throw new IllegalStateException(
                    "Kafka did not start:\n"
                            + Files.readString(directories.getFirst().resolve("log")),
                    e);
        }
    }

    /**
     * Waits until the last trial's topic is deleted from disk, then sends SIGSTOP, so that the brokers use no CPU
     * during other systems' trials.
     *
     * @throws IOException if a log directory cannot be listed or the signal cannot be sent
     * @throws InterruptedException if the thread is interrupted
     */
    public void pause() throws IOException, InterruptedException {
        for (Path directory : directories) {
            waitUntil("to delete a topic", () -> {
                try (Stream<Path> logs = Files.list(directory.resolve("data"))) {
                    return logs.noneMatch(log -> log.getFileName().toString().startsWith(KafkaDriver.TOPIC_PREFIX));
                }
            });
        }
        sendSignal("STOP");
    }

    /**
     * Sends SIGCONT to the brokers.
     *
     * @throws IOException if the signal cannot be sent
     * @throws InterruptedException if the thread is interrupted
     */
    public void resume() throws IOException, InterruptedException {
        sendSignal("CONT");
    }

    String getBootstrapServers() {
        return String.join(",", addresses);
    }

    Admin createAdmin() {
        return Admin.create(Map.of("bootstrap.servers", getBootstrapServers()));
    }

    @Override
    public void close() {
        for (Process supervisor : supervisors) {
            try {
                supervisor.getOutputStream().close();
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
            supervisor.onExit().join();
        }
    }

    private void startBroker(int brokerId, String clusterId, int controllerPort) throws IOException {
        Path directory = Files.createTempDirectory("ringstream-kafka-");
        String address = "127.0.0.1:" + findFreePort();
        // Long timeouts keep a pause from counting as a failure. Short deletion delays keep a topic's deletion out of
        // later trials.
        Files.writeString(directory.resolve("server.properties"), """
            node.id=%d
            process.roles=%s
            listeners=%s
            controller.quorum.voters=0@127.0.0.1:%d
            log.dirs=%s
            controller.listener.names=CONTROLLER
            min.insync.replicas=2
            offsets.topic.replication.factor=2
            offsets.topic.num.partitions=3
            auto.create.topics.enable=false
            socket.send.buffer.bytes=-1
            socket.receive.buffer.bytes=-1
            replica.socket.receive.buffer.bytes=1048576
            replica.fetch.max.bytes=4194304
            replica.fetch.backoff.ms=10
            broker.session.timeout.ms=3600000
            controller.quorum.fetch.timeout.ms=3600000
            controller.quorum.request.timeout.ms=3600000
            replica.lag.time.max.ms=3600000
            replica.socket.timeout.ms=3600000
            request.timeout.ms=3600000
            log.initial.task.delay.ms=100
            log.segment.delete.delay.ms=100
            """.formatted(
                        brokerId,
                        brokerId == 0 ? "broker,controller" : "broker",
                        "PLAINTEXT://" + address + (brokerId == 0 ? ",CONTROLLER://127.0.0.1:" + controllerPort : ""),
                        controllerPort,
                        directory.resolve("data")));
        List<String> command =
                new ArrayList<>(List.of("/bin/sh", "-c", SUPERVISOR_SCRIPT, "kafka", directory.toString(), clusterId));
        command.addAll(JvmProcesses.buildCommand("-Xms1g", "-Xmx1g", "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn"));
        supervisors.add(new ProcessBuilder(command)
                .redirectError(ProcessBuilder.Redirect.DISCARD)
                .start());
        directories.add(directory);
        addresses.add(address);
    }

    private void sendSignal(String signalName) throws IOException, InterruptedException {
        String killCommand = "kill -s " + signalName + " " + String.join(" ", pids);
        if (new ProcessBuilder("/bin/sh", "-c", killCommand).inheritIO().start().waitFor() != 0) {
            throw new IllegalStateException("Cannot send SIG" + signalName + ": a Kafka broker has exited");
        }
    }

    private static void waitUntil(String operation, Condition condition) throws IOException, InterruptedException {
        long deadlineNanos = System.nanoTime() + TimeUnit.SECONDS.toNanos(TIMEOUT_SECONDS);
        while (!condition.isMet()) {
            if (System.nanoTime() - deadlineNanos > 0) {
                throw new IllegalStateException("Kafka took more than " + TIMEOUT_SECONDS + " s " + operation);
            }
            Thread.sleep(50);
        }
    }

    private static int findFreePort() throws IOException {
        try (var socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            return socket.getLocalPort();
        }
    }
}
