package io.ringstream.benchmarks.failover;

import io.ringstream.ClusterStatus;
import io.ringstream.RecordStream;
import io.ringstream.Ringstream;
import io.ringstream.StreamOptions;
import io.ringstream.testkit.Child;
import io.ringstream.testkit.FaultNetwork;
import io.ringstream.testkit.History;
import io.ringstream.testkit.HistoryCheck;
import io.ringstream.testkit.RedisServers;
import io.ringstream.testkit.Report;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Three new nodes, a producer in this JVM, and the history of publishes and deliveries that verifies the guarantees.
 */
final class BenchmarkCluster implements AutoCloseable {
    static final String STREAM = "orders";
    static final String GROUP = "billing";
    static final int NODE_COUNT = 3;
    static final int PARTITION_COUNT = StreamOptions.defaults().partitions();

    private static final Duration WARM_UP = Duration.ofSeconds(3);

    /**
     * Whether this JVM's clients connect through the fault-injection proxies of {@link #network}, which add latency.
     */
    enum NetworkMode {
        DIRECT,
        PROXIED
    }

    /** A handle to a child JVM that runs {@link FailoverWorker}. */
    record WorkerProcess(String name, Child process) {
        long sendCommand(String command) {
            return Long.parseLong(process.request(command));
        }
    }

    final RedisServers servers = RedisServers.start(NODE_COUNT);
    final FaultNetwork network = new FaultNetwork();
    final History history;
    final HistoryCheck historyCheck;
    final Ringstream producer;
    final List<RecordStream> streams;
    final LoadGenerator load;
    private final String nodeUris = String.join(",", servers.uris());
    final List<Ringstream> clients = new ArrayList<>();
    private final List<WorkerProcess> workers = new ArrayList<>();
    private final NetworkMode networkMode;
    private final Path directory;
    /**
     * A separate client for status queries, so that they neither use the producer's thread nor refresh its metadata.
     */
    private final Ringstream observer;

    private boolean verified;

    BenchmarkCluster(NetworkMode networkMode, int streamCount) {
        this.networkMode = networkMode;
        try {
            directory = Files.createTempDirectory("ringstream-failover-");
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        history = new History(directory.resolve("history.txt"));
        historyCheck = new HistoryCheck(directory.resolve("history.txt"));
        servers.forEach(server -> network.name(server.address(), server));
        producer = connect();
        observer = Ringstream.builder().redis(nodeUris).observer().connect();
        streams = IntStream.range(0, streamCount)
                .mapToObj(i -> producer.stream(i == 0 ? STREAM : STREAM + i, StreamOptions.defaults()))
                .toList();
        load = new LoadGenerator(history, streams);
    }

    /** Starts a cluster with one producer and two consumers, warmed up and under load. */
    static BenchmarkCluster startWithConsumers(NetworkMode networkMode, BenchmarkScale scale) {
        BenchmarkCluster cluster = new BenchmarkCluster(networkMode, 1);
        List<Ringstream> consumers = List.of(cluster.connect(), cluster.connect());
        consumers.forEach(consumer -> cluster.subscribe(consumer, STREAM));
        cluster.warmUp(scale);
        return cluster;
    }

    static int countOwnedPartitions(Ringstream client) {
        return client.health().subscriptions().stream()
                .mapToInt(subscription -> subscription.partitions().size())
                .sum();
    }

    Ringstream connect() {
        var builder = Ringstream.builder().redis(nodeUris);
        if (networkMode == NetworkMode.PROXIED) {
            builder.router(network.router("client" + clients.size()));
        }
        Ringstream client = builder.connect();
        clients.add(client);
        return client;
    }

    void subscribe(Ringstream client, String stream) {
        String name = client.agentId();
        client.stream(stream)
                .group(GROUP)
                .subscribe(record -> LoadGenerator.recordDelivery(history, GROUP, name, record));
    }

    WorkerProcess startWorker() {
        String name = "worker" + workers.size();
        List<String> command = Child.buildJavaCommand(
                List.of("-Xmx256m", "-XX:+ExitOnOutOfMemoryError"),
                FailoverWorker.class,
                name,
                directory.resolve("history.txt").toString(),
                nodeUris);
        var worker = new WorkerProcess(name, Child.start(directory.resolve(name + ".log"), command));
        workers.add(worker);
        worker.process().readLine();
        return worker;
    }

    void warmUp(BenchmarkScale scale) {
        load.start(scale.recordsPerSecond());
        Await.sleep(WARM_UP);
        awaitFullReplication();
    }

    ClusterStatus fetchStatus() {
        return observer.status();
    }

    /** Returns the memory usage of the cluster state key on the first node. */
    long fetchStateBytes() {
        return Long.parseLong(servers.get(0).call("MEMORY", "USAGE", "ringstream:ringstream:state", "SAMPLES", "0"));
    }

    void awaitFullReplication() {
        Await.waitUntil("every node is up and nothing is under-replicated", () -> {
            ClusterStatus status = fetchStatus();
            return status.underReplicated() == 0
                    && status.nodes().stream().allMatch(node -> node.state() == ClusterStatus.NodeState.UP);
        });
    }

    /** Stops the load, waits until the group has received every record, and throws if a guarantee was violated. */
    Report verifyGuarantees() {
        load.close();
        load.awaitInFlightWrites();
        Await.waitUntil(
                "the group has received every record",
                () -> historyCheck.ledger().missing(GROUP) == 0);
        historyCheck.assertClean(GROUP);
        Report report = historyCheck.ledger().report(GROUP);
        if (historyCheck.countFailedPublishes() > 0) {
            throw new AssertionError("Some publishes failed. " + report);
        }
        SampleSet.ofCounts(String.format("lost or reordered, of %,d records", report.acknowledged()))
                .add(report.lost() + report.outOfOrder())
                .print(0);
        verified = true;
        return report;
    }

    @Override
    public void close() {
        try (servers;
                network;
                history;
                historyCheck;
                observer) {
            load.close();
            workers.forEach(worker -> worker.process().kill());
            clients.forEach(Ringstream::close);
        }
        if (!verified) {
            System.out.println("  The history and the workers' logs are in " + directory);
            return;
        }
        try (Stream<Path> files = Files.list(directory)) {
            for (Path file : files.toList()) {
                Files.delete(file);
            }
            Files.delete(directory);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
