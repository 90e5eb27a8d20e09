package io.ringstream.simulation.scenario;

import io.ringstream.internal.metadata.ClusterState;
import io.ringstream.simulation.node.Keyspace;
import io.ringstream.simulation.node.SimulatedNode;
import io.ringstream.simulation.node.SimulatedRedisCluster;
import io.ringstream.simulation.node.SimulatedServer;
import io.ringstream.simulation.runtime.EventScheduler;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;

/** Injects the failovers and reshardings of a Redis Cluster. */
final class ShardFaultInjector {
    static final int MAX_SHARDS = 6;

    private static final long MAX_ATOMIC_PAUSE_MILLIS = 100;

    /** The share of the migrations during or just after which a client starts. */
    private static final double CLIENT_START_PROBABILITY = 0.5;

    /** How long Redis Cluster's own gossip takes to spread a new slot map, without and with network faults. */
    private static final long MAX_STALE_MILLIS = 200;

    private static final long MAX_STALE_MILLIS_WITH_FAULTS = 2000;

    private record SlotMove(SimulatedNode node, SimulatedServer target) {}

    private final SimulationRun simulation;
    private final EventScheduler scheduler;
    private final SimulatedRedisCluster redisCluster;
    private final FaultHealer healer;
    private final SnapshotStore snapshots;

    /** The run id of each replaced primary that still accepts writes, with the epoch at its replacement. */
    private final Map<String, Long> formerPrimaryEpochs = new HashMap<>();

    ShardFaultInjector(SimulationRun simulation, FaultHealer healer, SnapshotStore snapshots) {
        this.simulation = simulation;
        this.scheduler = simulation.scheduler;
        this.redisCluster = simulation.network.getRedisCluster();
        this.healer = healer;
        this.snapshots = snapshots;
        simulation.consensusChecker.addStateListener(this::detectOverlappingFailure);
    }

    /** Returns whether a replaced primary still accepts writes, which will be lost. */
    boolean hasRunningFormerPrimary() {
        return !formerPrimaryEpochs.isEmpty();
    }

    /** Moves the slot of {@code node}, or of most of {@code members} at once, each to another shard. */
    void moveSlots(SimulatedNode node, List<SimulatedNode> members) {
        List<SimulatedNode> nodes = scheduler.drawBoolean(0.5)
                ? List.of(node)
                : members.stream().filter(_ -> scheduler.drawBoolean(0.8)).toList();
        startMigration(nodes.stream().map(this::drawMove).toList(), false);
    }

    /** Adds a shard, which gets the lowest slot of some shards, and sometimes the slots of some of {@code members}. */
    void addShard(List<SimulatedNode> members) {
        SimulatedServer target = simulation.addServer();
        Stream<SimulatedNode> lowestSlots = redisCluster.listPrimaries().stream()
                .map(primary -> primary.listNodes().getFirst());
        startMigration(
                Stream.concat(lowestSlots, scheduler.drawBoolean(0.5) ? members.stream() : Stream.empty())
                        .distinct()
                        .filter(_ -> scheduler.drawBoolean(0.7))
                        .map(node -> new SlotMove(node, target))
                        .toList(),
                false);
    }

    void removeShard(SimulatedServer primary) {
        startMigration(primary.listNodes().stream().map(this::drawMove).toList(), true);
    }

    /** The replica has caught up, so nothing is lost. */
    void failOverManually(SimulatedServer primary) {
        promoteReplica(primary, SimulatedNode::getKeyspace, drawStaleMillis());
        primary.demote();
    }

    /** Promotes a lagging replica after a delay, during which the other shards may answer CLUSTERDOWN. */
    void killPrimary(SimulatedServer primary) {
        primary.listNodes().forEach(node -> node.restartWith(snapshots.getSnapshot(node)));
        primary.kill();
        List<Runnable> outageEnds = scheduler.drawBoolean(0.4)
                ? redisCluster.listPrimaries().stream()
                        .map(SimulatedServer::startClusterOutage)
                        .toList()
                : List.of();
        healer.healAfterRandomDelay(() -> {
            outageEnds.forEach(Runnable::run);
            if (redisCluster.listPrimaries().contains(primary)) {
                failOverManually(primary);
            }
        });
    }

    /** Promotes a lagging replica while {@code primary} keeps accepting writes from the clients that still reach it. */
    void replaceRunningPrimary(SimulatedServer primary) {
        long durationMillis = healer.drawDurationMillis();
        promoteReplica(primary, snapshots::getSnapshot, durationMillis);
        String runId = primary.getRunId();
        formerPrimaryEpochs.put(
                runId, simulation.consensusChecker.getLatestState().epoch());
        healer.healAfter(durationMillis, () -> {
            formerPrimaryEpochs.remove(runId);
            primary.demote();
        });
    }

    /**
     * A former primary loses its data when it is demoted. If the view changes for another node before then, some records may be
     * only on that primary, so the two failures are not one at a time.
     */
    private void detectOverlappingFailure() {
        ClusterState state = simulation.consensusChecker.getLatestState();
        if (state.nodes().stream()
                .anyMatch(node -> formerPrimaryEpochs.getOrDefault(node.getRunId(), Long.MAX_VALUE) < state.epoch())) {
            simulation.guarantees.recordExcessiveDataLoss();
        }
    }

    private void promoteReplica(
            SimulatedServer primary, Function<SimulatedNode, Keyspace> replicatedKeys, long staleMillis) {
        SimulatedServer replica = simulation.addServer();
        scheduler.trace(() -> "FAULT " + replica.address + " replaces the primary " + primary.address);
        redisCluster.promoteReplica(primary, replica, replicatedKeys, staleMillis);
        snapshots.addNewNodes();
    }

    private SlotMove drawMove(SimulatedNode node) {
        return new SlotMove(
                node,
                scheduler.drawElement(redisCluster.listPrimaries().stream()
                        .filter(primary -> primary != node.server)
                        .toList()));
    }

    /** An atomic migration pauses its source. A classic one moves the keys in three steps, and redirects calls meanwhile. */
    private void startMigration(List<SlotMove> requestedMoves, boolean mayEmptyShard) {
        boolean isAtomic = scheduler.drawBoolean(0.5);
        long durationMillis =
                isAtomic ? scheduler.drawLogUniform(1, MAX_ATOMIC_PAUSE_MILLIS) : healer.drawDurationMillis() / 2;
        List<SlotMove> moves = requestedMoves.stream()
                .filter(move -> !move.node().isMigrating())
                .toList();
        for (SlotMove move : moves) {
            if (isAtomic) {
                move.node().server.setPaused(move.node().server.isAlive());
            } else {
                migrateKeysGradually(move.node(), durationMillis);
            }
        }
        if (scheduler.drawBoolean(CLIENT_START_PROBABILITY)) {
            scheduler.schedule(
                    scheduler.drawLogUniform(1, durationMillis + MAX_STALE_MILLIS), simulation::connectTemporaryClient);
        }
        healer.healAfter(durationMillis, () -> {
            for (SlotMove move : moves) {
                if (isAtomic) {
                    move.node().server.setPaused(false);
                }
                move.node().setMigratedKeys(null);
                completeMove(move, mayEmptyShard);
            }
        });
    }

    private void migrateKeysGradually(SimulatedNode node, long durationMillis) {
        long startMillis = scheduler.nowMillis();
        int salt = scheduler.drawInt(0, 2);
        node.setMigratedKeys(key ->
                Math.floorMod(key.hashCode() + salt, 3) * durationMillis < 3 * (scheduler.nowMillis() - startMillis));
    }

    /** Does nothing if a later fault has made the move impossible. */
    private void completeMove(SlotMove move, boolean mayEmptyShard) {
        SimulatedNode node = move.node();
        SimulatedServer source = node.server;
        SimulatedServer target = move.target();
        boolean isLastSlot = source.listNodes().size() == 1;
        boolean isTargetPrimary = target.listNodes().isEmpty()
                ? !target.isReplica()
                : redisCluster.listPrimaries().contains(target);
        if (redisCluster.getNode(node.slot) != node
                || !source.isAlive()
                || !target.isAlive()
                || !isTargetPrimary
                || (isLastSlot && !(mayEmptyShard && mayRemoveShard(source)))) {
            return;
        }
        scheduler.trace(() -> "FAULT slot " + node.slot + " moves from " + source.address + " to " + target.address);
        redisCluster.moveSlot(node.slot, target, drawStaleMillis());
        snapshots.addNewNodes();
        if (isLastSlot) {
            source.demote();
        }
    }

    /** A failover or restart leaves no evidence once its shard is removed, so guarantee 7 needs agents to have seen it by then. */
    private boolean mayRemoveShard(SimulatedServer primary) {
        return !primary.hasRestartedOrBeenPromoted()
                || simulation.consensusChecker.getLatestState().nodes().stream()
                        .anyMatch(node -> primary.getIdentity().isUnchangedSince(node.incarnation()));
    }

    private long drawStaleMillis() {
        return scheduler.drawLogUniform(
                1,
                simulation.config.faultLevel() == FaultLevel.SINGLE ? MAX_STALE_MILLIS : MAX_STALE_MILLIS_WITH_FAULTS);
    }
}
