package io.ringstream.simulation.scenario;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.ringstream.ClientHealth;
import io.ringstream.ClusterStatus;
import io.ringstream.internal.concurrent.Futures;
import io.ringstream.internal.metadata.ClusterState;
import io.ringstream.internal.metadata.NodeState;
import io.ringstream.internal.metadata.Partition;
import io.ringstream.ring.KeyHash;
import io.ringstream.simulation.invariants.ConsensusChecker;
import io.ringstream.simulation.invariants.RecordChecker;
import io.ringstream.simulation.node.SimulatedNode;
import io.ringstream.simulation.node.SimulatedRedisCluster;
import io.ringstream.simulation.node.SimulatedServer;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** Checks liveness after all faults have healed. Each check returns a failure message, or null if it passes. */
final class ConvergenceChecker {
    private static final long TIMEOUT_MILLIS = 60_000;
    private static final long POLL_MILLIS = 250;
    private static final int MAX_SEALED_SEGMENTS = 3;
    private static final long STABLE_MILLIS = 1000;

    private final SimulationRun simulation;
    private int pendingWriteCount;
    private long lastChangeMillis;

    ConvergenceChecker(SimulationRun simulation) {
        this.simulation = simulation;
        simulation.consensusChecker.addStateListener(() -> lastChangeMillis = simulation.scheduler.nowMillis());
    }

    void assertConvergence() {
        Application newAgent = simulation.addApplication(this::subscribeToAll);
        waitUntilPasses(() -> newAgent.isRunning() ? null : "no progress: a new agent cannot connect");
        waitUntilPasses(() ->
                findFirstFailure(Stream.<Supplier<String>>of(this::checkFullReplication, this::checkOneNodePerShard)
                        .map(Supplier::get)));
        Runnable restart = maybeKillNode();
        simulation.listRunningApplications().forEach(this::publishToAllPartitions);
        waitUntilPasses(() -> pendingWriteCount > 0 ? "no progress: a partition accepts no writes" : null);
        waitUntilPasses(() -> findFirstFailure(simulation.recordCheckers.stream()
                .map(checker -> checker.getPendingCount() > 0
                        ? "a publish never completed on " + checker.getStream().name()
                        : null)));
        waitForGroups(SimulatedHandlers.GROUPS);
        newAgent.loop.execute(() -> simulation.recordCheckers.forEach(
                checker -> SimulatedHandlers.subscribe(simulation, newAgent, checker, RecordChecker.REPLAY_GROUP)));
        waitForGroups(List.of(RecordChecker.REPLAY_GROUP));
        restart.run();
        waitUntilPasses(() -> findFirstFailure(Stream.<Supplier<String>>of(
                        this::checkStateIsStable,
                        this::checkGarbageCollection,
                        this::checkHealth,
                        this::checkOneNodePerShard,
                        this::checkFullReplication)
                .map(Supplier::get)));
    }

    /** If the cluster should tolerate a node failure, randomly kills one node. Returns the action that restarts it. */
    private Runnable maybeKillNode() {
        ClusterState state = simulation.consensusChecker.getLatestState();
        if (state.nodes().size() < 3
                || state.getPartitionsById().keySet().stream()
                        .anyMatch(id -> state.getEffectiveReplicationFactor(id) == 1)
                || simulation.scheduler.drawBoolean(0.6)) {
            return () -> {};
        }
        SimulatedNode node = simulation.network.getNode(simulation.scheduler.drawElement(state.listAddresses()));
        simulation.scheduler.trace(() -> "FAULT KILL_NODE after healing (" + node.address + ")");
        node.server.kill();
        Runnable restart = () -> {
            if (!node.server.isAlive()) {
                node.restartWith(node.getKeyspace());
            }
        };
        // A queued drain may still reduce the cluster to two nodes, which cannot tolerate a failure.
        simulation.consensusChecker.addStateListener(() -> {
            if (simulation.consensusChecker.getLatestState().nodes().size() < 3) {
                simulation.scheduler.schedule(1, restart);
            }
        });
        return restart;
    }

    private void subscribeToAll(Application application) {
        for (RecordChecker checker : simulation.recordCheckers) {
            SimulatedHandlers.GROUPS.forEach(
                    group -> SimulatedHandlers.subscribe(simulation, application, checker, group));
            SimulatedHandlers.readDeadLetters(application, checker);
        }
    }

    private void waitForGroups(List<String> groups) {
        waitUntilPasses(() -> findFirstFailure(simulation.recordCheckers.stream()
                .flatMap(checker -> groups.stream().map(checker::describeUndeliveredRecord))));
    }

    private void publishToAllPartitions(Application application) {
        for (RecordChecker checker : simulation.recordCheckers) {
            int partitionCount = checker.getStream().partitions().size();
            Set<Integer> coveredPartitions = new HashSet<>();
            IntStream.range(0, 100)
                    .mapToObj(number -> "k" + number)
                    .filter(key ->
                            coveredPartitions.add(KeyHash.partition(KeyHash.of(key.getBytes(UTF_8)), partitionCount)))
                    .forEach(key -> {
                        pendingWriteCount++;
                        application.loop.execute(() -> publishUntilStored(application, checker, key));
                    });
        }
    }

    private void publishUntilStored(Application application, RecordChecker checker, String key) {
        Futures.addCallbacks(
                application.publish(checker, key),
                _ -> pendingWriteCount--,
                failure -> application.loop.schedule(POLL_MILLIS, () -> publishUntilStored(application, checker, key)));
    }

    private String checkFullReplication() {
        ClusterStatus status = simulation.runAsOperator(simulation.operator.getAdminServices()::collectStatus);
        boolean isFullyReplicated = status.underReplicated() == 0
                && status.nodes().stream().allMatch(node -> node.state() == ClusterStatus.NodeState.UP);
        return isFullyReplicated ? null : "no progress: the cluster does not become fully replicated: " + status;
    }

    private String checkOneNodePerShard() {
        SimulatedRedisCluster redisCluster = simulation.network.getRedisCluster();
        if (redisCluster == null) {
            return null;
        }
        List<SimulatedServer> servers = simulation.consensusChecker.getLatestState().listAddresses().stream()
                .map(address -> simulation.network.getNode(address).server)
                .toList();
        return findFirstFailure(redisCluster.listPrimaries().stream()
                .filter(primary -> Collections.frequency(servers, primary) != 1)
                .map(primary -> "the shard " + primary.address + " does not have exactly one node"));
    }

    private String checkStateIsStable() {
        return simulation.scheduler.nowMillis() - lastChangeMillis < STABLE_MILLIS
                ? "the cluster state does not stabilize"
                : null;
    }

    private String checkHealth() {
        return findFirstFailure(simulation.getApplications().stream().map(application -> {
            if (application.isClosing()) {
                return "no progress: " + application.id + " does not close";
            }
            ClientHealth health = application.isRunning() ? application.engine.getHealth() : null;
            return health == null || health.state() == ClientHealth.State.UP
                    ? null
                    : "no progress: " + application.id + " stays unhealthy: " + health.problems();
        }));
    }

    /** Checks that the state is compacted, and that the nodes store no replica that it does not list. */
    private String checkGarbageCollection() {
        ClusterState state = simulation.consensusChecker.getLatestState();
        for (var entry : state.getPartitionsById().entrySet()) {
            Partition partition = entry.getValue();
            // Sealed segments with a data loss between them are never merged.
            boolean mergeable = simulation.guarantees.isStreamDurable(entry.getKey().stream());
            if (partition.replicationTask() != null
                    || (mergeable && partition.sealedSegments().size() > MAX_SEALED_SEGMENTS)) {
                return "the cluster state is not compacted: " + entry.getKey();
            }
        }
        for (NodeState node : state.nodes()) {
            Set<String> staleKeys = new HashSet<>(
                    simulation.network.getNode(node.address()).getKeyspace().getStreamKeys());
            state.getPartitionsById()
                    .forEach((id, partition) -> partition.listReplicas().stream()
                            .filter(replica -> replica.nodeId() == node.id())
                            .forEach(replica -> staleKeys.removeAll(List.of(
                                    simulation.keys.getReplicaKey(id, replica.id()),
                                    simulation.keys.getSizeIndexKey(id, replica.id())))));
            staleKeys.remove(simulation.keys.getNotificationStreamKey());
            if (!staleKeys.isEmpty()) {
                return "stale replicas remain on " + node.address() + ": " + staleKeys;
            }
        }
        return null;
    }

    private void waitUntilPasses(Supplier<String> check) {
        long deadline = simulation.scheduler.nowMillis() + TIMEOUT_MILLIS;
        for (String failure = check.get(); failure != null; failure = check.get()) {
            if (simulation.scheduler.nowMillis() > deadline) {
                throw new AssertionError(failure + "\n    "
                        + ConsensusChecker.describeState(simulation.consensusChecker.getLatestState()));
            }
            simulation.scheduler.runFor(POLL_MILLIS);
            simulation.consensusChecker.rollBackToVersion(findHighestSurvivingVersion());
        }
    }

    private long findHighestSurvivingVersion() {
        LongStream nodeVersions = simulation.network.listNodes().stream()
                .mapToLong(node -> Long.parseLong(node.getKeyspace()
                        .getHash(simulation.keys.getStateKey())
                        .getOrDefault("version", "0")));
        LongStream clientVersions = Stream.concat(
                        Stream.of(simulation.operator),
                        simulation.listRunningApplications().stream().map(agent -> agent.engine))
                .mapToLong(engine -> engine.getContext().stateStore().getState().version());
        return LongStream.concat(nodeVersions, clientVersions).max().orElseThrow();
    }

    private static String findFirstFailure(Stream<String> failures) {
        return failures.filter(Objects::nonNull).findFirst().orElse(null);
    }
}
