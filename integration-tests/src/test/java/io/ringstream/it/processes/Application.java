package io.ringstream.it.processes;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.ringstream.ClusterStatus;
import io.ringstream.PartitionListener;
import io.ringstream.PublishException;
import io.ringstream.RecordStream;
import io.ringstream.Retention;
import io.ringstream.Ringstream;
import io.ringstream.StreamOptions;
import io.ringstream.testkit.FaultNetwork;
import io.ringstream.testkit.History;
import io.ringstream.testkit.Ledger.Outcome;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * An application process with default client settings. Its arguments are its name, the history file, the {@link Mode}
 * and the node addresses. It prints its gossip address, responds to each command with one line, and shuts down
 * gracefully at the end of its input.
 */
public final class Application {
    static final String STREAM = "orders";
    static final String FULLY_REPLICATED = "fully replicated";

    private static final Logger log = LoggerFactory.getLogger(Application.class);
    private static final int KEY_COUNT = 1000;
    private static final int BURSTS_PER_SECOND = 20;
    private static final long RETAINED_RECORDS = 100_000;

    /** A batch that contains this padding is large enough to be written through a staging key. */
    private static final String LARGE_PADDING = "x".repeat(8000);

    /** How the process connects to nodes and agents. */
    enum Mode {
        DIRECT,
        /** Through its own proxies, which the cut and heal commands control. */
        PROXIED,
        /** Directly, as an observer that runs no agent. */
        OBSERVER
    }

    private final ScheduledExecutorService scheduler = Executors.newSingleThreadScheduledExecutor();
    private final FaultNetwork network = new FaultNetwork();
    private final String name;
    private final History history;
    private final Ringstream cluster;
    private long nextSequence;

    private Application(String name, History history, Mode mode, String nodes) {
        this.name = name;
        this.history = history;
        Ringstream.Builder builder = Ringstream.builder().redis(nodes);
        this.cluster = switch (mode) {
            case DIRECT -> builder.connect();
            case PROXIED -> builder.router(network.router(name)).connect();
            case OBSERVER -> builder.observer().connect();
        };
    }

    public static void main(String[] arguments) {
        try {
            var application = new Application(
                    arguments[0], new History(Path.of(arguments[1])), Mode.valueOf(arguments[2]), arguments[3]);
            System.out.println(application.cluster.gossipAddress());
            new BufferedReader(new InputStreamReader(System.in, UTF_8))
                    .lines()
                    .forEach(line -> System.out.println(application.executeCommand(List.of(line.split(" ", -1)))));
            application.stopProducing();
            application.cluster.close();
            System.exit(0);
        } catch (Throwable e) {
            log.error("The application failed", e);
            System.exit(1);
        }
    }

    private Object executeCommand(List<String> tokens) {
        switch (tokens.get(0)) {
            case "create" -> createStream(Integer.parseInt(tokens.get(1)), tokens.subList(2, tokens.size()));
            case "produce" -> produce(Integer.parseInt(tokens.get(1)), new Random(Long.parseLong(tokens.get(2))));
            case "stop-producing" -> stopProducing();
            case "consume" -> consume(tokens.get(1));
            case "cut" -> network.cut(name, registerAddress(tokens.get(1)));
            case "cut-requests" -> network.cutOneWay(name, registerAddress(tokens.get(1)));
            case "cut-replies" -> network.cutOneWay(registerAddress(tokens.get(1)), name);
            case "heal" -> network.heal(name, registerAddress(tokens.get(1)));
            default -> {
                return executeQuery(tokens);
            }
        }
        return "done";
    }

    private Object executeQuery(List<String> tokens) {
        return switch (tokens.get(0)) {
            case "agents" -> cluster.health().agents();
            case "nodes" ->
                String.join(
                        " ",
                        cluster.status().nodes().stream()
                                .map(ClusterStatus.Node::address)
                                .toList());
            case "losses" -> cluster.stream(STREAM).listLosses().size();
            case "epoch" -> cluster.status().epoch();
            case "lag" -> cluster.stream(STREAM).group(tokens.get(1)).describe().lag();
            case "status" -> summarizeStatus(cluster.status());
            default -> throw new IllegalArgumentException("Unknown command: " + tokens);
        };
    }

    private static String summarizeStatus(ClusterStatus status) {
        boolean isFullyReplicated = status.underReplicated() == 0
                && status.nodes().stream().allMatch(node -> node.state() == ClusterStatus.NodeState.UP);
        return isFullyReplicated ? FULLY_REPLICATED : status.toString().replace('\n', ' ');
    }

    private void createStream(int partitions, List<String> groups) {
        RecordStream stream = cluster.stream(STREAM, StreamOptions.defaults().withPartitions(partitions));
        groups.forEach(group -> stream.group(group).create());
        stream.retain(Retention.keepAll().withMaxRecords(RETAINED_RECORDS));
    }

    private void produce(int recordsPerSecond, Random random) {
        RecordStream stream = cluster.stream(STREAM);
        Runnable burst = () -> {
            for (int i = 0; i < recordsPerSecond / BURSTS_PER_SECOND; i++) {
                publish(stream, nextSequence++, "k" + random.nextInt(KEY_COUNT));
            }
        };
        var _ = scheduler.scheduleAtFixedRate(burst, 0, 1000 / BURSTS_PER_SECOND, TimeUnit.MILLISECONDS);
    }

    private void publish(RecordStream stream, long sequence, String key) {
        history.published(name, sequence, key);
        var _ = stream.submit(
                        key,
                        Map.of(
                                "producer",
                                name,
                                "n",
                                Long.toString(sequence),
                                "padding",
                                sequence % 40 == 0 ? LARGE_PADDING : ""))
                .whenComplete((id, failure) -> history.outcome(name, sequence, toOutcome(failure)));
    }

    private static Outcome toOutcome(Throwable failure) {
        if (failure == null) {
            return Outcome.STORED;
        }
        log.warn("A publish failed: {}", failure.toString());
        return failure instanceof PublishException publishFailure
                        && publishFailure.outcome() == PublishException.Outcome.NOT_WRITTEN
                ? Outcome.NOT_WRITTEN
                : Outcome.UNKNOWN;
    }

    private void consume(String group) {
        cluster.stream(STREAM)
                .group(group)
                .listener(new PartitionListener() {
                    @Override
                    public void assigned(int partition, long fencingToken) {
                        log.info("Assigned partition {} with token {}", partition, fencingToken);
                    }

                    @Override
                    public void revoked(int partition) {
                        log.info("Revoked partition {}", partition);
                    }

                    @Override
                    public void lost(int partition) {
                        log.info("Lost partition {}", partition);
                    }
                })
                .subscribe(record -> history.delivered(
                        group, name, record.get("producer"), Long.parseLong(record.get("n")), record.key()));
    }

    private String registerAddress(String address) {
        int colon = address.lastIndexOf(':');
        network.name(
                address,
                new InetSocketAddress(address.substring(0, colon), Integer.parseInt(address.substring(colon + 1))));
        return address;
    }

    private void stopProducing() {
        if (!scheduler.isShutdown()) {
            CompletableFuture.runAsync(scheduler::shutdown, scheduler).join();
        }
    }
}
