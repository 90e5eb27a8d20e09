package io.ringstream.simulation.scenario;

import io.ringstream.Start;
import io.ringstream.internal.concurrent.Futures;
import io.ringstream.internal.metadata.ClusterState;
import io.ringstream.internal.metadata.NodeState;
import io.ringstream.internal.metadata.Position;
import io.ringstream.internal.metadata.Segment;
import io.ringstream.internal.rpc.RedisKeys;
import io.ringstream.internal.transport.ScriptCall;
import io.ringstream.simulation.node.Keyspace;
import io.ringstream.simulation.node.SimulatedNode;
import io.ringstream.simulation.runtime.EventScheduler;
import io.ringstream.simulation.runtime.SimulatedNetwork;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.NavigableMap;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/** Injects faults, and heals each after a random delay or at the end of the fault phase. */
final class FaultInjector {
    private static final int MAX_NODES = 7;
    private static final int MAX_APPLICATIONS = 8;

    private static final long CRASH_WINDOW_MILLIS = 1000;
    /** The lease duration. An agent that closes during a longer outage exits without its final commit. */
    private static final long LEASE_MILLIS = 2500;

    private final SimulationRun simulation;
    private final EventScheduler scheduler;
    private final SimulatedNetwork network;
    private final FaultHealer healer;
    private final SnapshotStore snapshots;
    private final ShardFaultInjector shardFaults;
    private final Set<SimulatedNode> destroyedNodes = new HashSet<>();
    private int pendingCrashCount;

    FaultInjector(SimulationRun simulation) {
        this.simulation = simulation;
        this.scheduler = simulation.scheduler;
        this.network = simulation.network;
        this.healer = new FaultHealer(scheduler);
        this.snapshots = new SnapshotStore(simulation);
        this.shardFaults = new ShardFaultInjector(simulation, healer, snapshots);
    }

    void healAll() {
        healer.healAll();
    }

    /** Returns whether an injected fault has yet to take its full effect: a planned crash or restart, or a demotion. */
    boolean hasPendingFault() {
        return pendingCrashCount > 0 || shardFaults.hasRunningFormerPrimary();
    }

    void injectFault(Fault fault) {
        List<SimulatedNode> members = simulation.consensusChecker.getLatestState().nodes().stream()
                .map(NodeState::address)
                .map(network::getNode)
                .filter(member -> !destroyedNodes.contains(member))
                .toList();
        if (members.isEmpty() || simulation.listRunningApplications().isEmpty()) {
            return;
        }
        SimulatedNode node = scheduler.drawElement(members);
        Application agent = scheduler.drawElement(simulation.listRunningApplications());
        if (!isApplicable(fault, members)) {
            return;
        }
        scheduler.trace(() -> "FAULT " + fault + " (" + node.address + ", " + agent.id + ")");
        simulation.faultCounts.merge(fault.name(), 1, Integer::sum);
        switch (fault) {
            case KILL_NODE -> killAndRestartLater(node, node.getKeyspace());
            case RESTART_EMPTY -> killAndRestartLater(node, new Keyspace());
            case RESTART_FROM_SNAPSHOT -> killAndRestartLater(node, snapshots.getSnapshot(node));
            case ROLL_BACK_IN_PROCESS -> node.rollBackTo(snapshots.getSnapshot(node));
            case TRUNCATE_HEADS -> truncateHeads(node);
            case TRUNCATE_AOF -> crashInsideTransaction(node);
            case FLUSH_NODE -> node.flush();
            case PAUSE_NODE -> {
                node.server.setPaused(node.server.isAlive());
                healer.healAfterRandomDelay(() -> node.server.setPaused(false));
            }
            case PARTITION_NODE ->
                partitionTemporarily(SimulatedNetwork.ALL_CLIENTS, node.address, scheduler.drawInt(1, 3));
            case REJECT_COMMANDS -> {
                node.server.setForcedError(scheduler.drawElement(List.of("LOADING", "BUSY")));
                healer.healAfterRandomDelay(() -> node.server.setForcedError(null));
            }
            case EXHAUST_MEMORY -> {
                node.server.setOutOfMemory(true);
                healer.healAfterRandomDelay(() -> node.server.setOutOfMemory(false));
            }
            case DESTROY_NODE -> destroyNode(node);
            case ADD_NODE -> {
                SimulatedNode added = simulation.addNode();
                snapshots.addNewNodes();
                submitAsOperator(() -> simulation
                        .operator
                        .getAdminServices()
                        .getNodeAdmin()
                        .addNode(added.address, scheduler.drawInt(1, 2), ""));
            }
            case DRAIN_NODE ->
                submitAsOperator(() ->
                        simulation.operator.getAdminServices().getNodeAdmin().startDrain(node.address));
            case REDEPLOY_AGENT -> {
                simulation.addApplication(simulation::startWorkload);
                agent.close();
                scheduler.schedule(LEASE_MILLIS, () -> {
                    if (agent.isClosing() && simulation.hasOutage()) {
                        simulation.guarantees.recordLeaseDisruption();
                    }
                });
            }
            case DISPOSE_REMOVED_NODES ->
                simulation.consensusChecker.getLatestState().removedAddresses().stream()
                        .map(network::getNode)
                        .forEach(this::disposeNode);
            case DELETE_STREAM ->
                submitAsOperator(() ->
                        simulation.operator.getAdminServices().getStreamAdmin().deleteStream(DeletionWorkload.STREAM));
            case DELETE_GROUP ->
                submitAsOperator(() -> simulation
                        .operator
                        .getAdminServices()
                        .getGroupAdmin()
                        .deleteGroup(DeletionWorkload.STREAM, DeletionWorkload.GROUP));
            case RESET_GROUP -> {
                String stream = scheduler
                        .drawElement(simulation.recordCheckers)
                        .getStream()
                        .name();
                if (simulation
                        .consensusChecker
                        .getLatestState()
                        .requireStream(stream)
                        .retention()
                        .keepsAll()) {
                    submitAsOperator(() -> simulation
                            .operator
                            .getAdminServices()
                            .getGroupAdmin()
                            .resetGroup(stream, SimulatedHandlers.RETRY_GROUP, Start.BEGINNING, false));
                }
            }
            case RESTART_ALL_NODES -> members.forEach(member -> killAndRestartLater(member, member.getKeyspace()));
            case ONE_WAY_PARTITION -> partitionTemporarily(agent.id, node.address, scheduler.drawInt(1, 2));
            case STEP_CLOCK -> {
                simulation.guarantees.recordClockStep();
                node.server.stepClock(scheduler.drawInt(-5000, 5000));
            }
            case CRASH_AGENT -> {
                agent.crash();
                simulation.addApplication(simulation::startWorkload);
            }
            case PAUSE_AGENT -> agent.loop.pause(scheduler.drawLogUniform(200, 8000));
            case PARTITION_AGENT -> members.forEach(member -> partitionTemporarily(agent.id, member.address, 3));
            case SUSPEND_GOSSIP, RANDOMIZE_GOSSIP -> {
                agent.gossip.setMode(
                        fault == Fault.SUSPEND_GOSSIP ? SimulatedGossip.Mode.SUSPENDED : SimulatedGossip.Mode.RANDOM);
                healer.healAfter(
                        scheduler.drawInt(1000, 8000), () -> agent.gossip.setMode(SimulatedGossip.Mode.ACCURATE));
            }
            case RESTART_ALL_FROM_SNAPSHOTS ->
                members.forEach(member -> killAndRestartLater(member, snapshots.getSnapshot(member)));
            case FLUSH_ALL_NODES -> members.forEach(SimulatedNode::flush);
            case MOVE_SLOTS -> shardFaults.moveSlots(node, members);
            case ADD_SHARD -> shardFaults.addShard(members);
            case REMOVE_SHARD -> shardFaults.removeShard(node.server);
            case FAIL_OVER_MANUALLY -> shardFaults.failOverManually(node.server);
            case KILL_PRIMARY -> shardFaults.killPrimary(node.server);
            case REPLACE_RUNNING_PRIMARY -> shardFaults.replaceRunningPrimary(node.server);
            case KILL_ALL_PRIMARIES -> network.getRedisCluster().listPrimaries().forEach(shardFaults::killPrimary);
        }
    }

    /** At least one agent keeps running, because only an agent has the cluster state after all nodes are flushed. */
    private boolean isApplicable(Fault fault, List<SimulatedNode> members) {
        return switch (fault) {
            case DISPOSE_REMOVED_NODES ->
                !simulation.consensusChecker.getLatestState().removedAddresses().isEmpty();
            case DELETE_STREAM, DELETE_GROUP -> simulation.config.hasDeletions();
            // Only the other replica reveals this fault, so no guarantee covers it if that replica may be unreachable.
            case TRUNCATE_HEADS -> simulation.config.faultLevel() == FaultLevel.SINGLE;
            case ADD_NODE -> network.listNodes().size() < MAX_NODES;
            case REDEPLOY_AGENT, CRASH_AGENT ->
                simulation.listRunningApplications().size() > 1
                        && simulation.getApplications().size() < MAX_APPLICATIONS;
            case DESTROY_NODE -> destroyedNodes.isEmpty() && members.size() > 1;

            case MOVE_SLOTS, REMOVE_SHARD ->
                network.getRedisCluster().listPrimaries().size() > 1;
            case ADD_SHARD -> network.getRedisCluster().listPrimaries().size() < ShardFaultInjector.MAX_SHARDS;
            default -> true;
        };
    }

    private void killAndRestartLater(SimulatedNode node, Keyspace restored) {
        node.restartWith(restored);
        node.server.kill();
        healer.healAfterRandomDelay(() -> {
            if (!node.server.isAlive() && !destroyedNodes.contains(node)) {
                node.restartWith(node.getKeyspace());
            }
        });
    }

    private void crashInsideTransaction(SimulatedNode node) {
        boolean onlyStaged = scheduler.drawBoolean(0.5);
        node.planCrash(new SimulatedNode.CrashPlan() {
            @Override
            public int chooseLoggedCount(ScriptCall call, int writeCount) {
                return onlyStaged && call.getStagedEntries().isEmpty() ? 0 : scheduler.drawInt(1, writeCount);
            }

            @Override
            public void crash() {
                scheduler.trace(() -> "FAULT the append-only file of " + node.address + " is truncated");
                node.restartWith(node.getKeyspace());
                // The truncated transaction takes effect at the second start.
                pendingCrashCount++;
                healer.healAfter(scheduler.drawLogUniform(20, 2000), () -> {
                    pendingCrashCount--;
                    if (node.server.isAlive()) {
                        node.restartWith(node.getKeyspace());
                    }
                });
            }
        });
        pendingCrashCount++;
        healer.healAfter(CRASH_WINDOW_MILLIS, () -> {
            pendingCrashCount--;
            node.planCrash(null);
        });
    }

    /** Silently rolls back each active segment whose head is {@code node}, if that loses a replicated batch. */
    private void truncateHeads(SimulatedNode node) {
        ClusterState state = simulation.consensusChecker.getLatestState();
        Keyspace snapshot = snapshots.getSnapshot(node);
        Keyspace truncated = node.getKeyspace().copy();
        state.getPartitionsById().forEach((id, partition) -> {
            Segment segment = partition.activeSegment();
            List<NodeState> chain = state.getChain(id);
            if (segment.sealing()
                    || chain.size() < 2
                    || !node.hasAddress(chain.getFirst().address())) {
                return;
            }
            String key = simulation.keys.getReplicaKey(id, segment.id());
            NavigableMap<Position, ?> tailEntries =
                    network.getNode(chain.getLast().address()).getKeyspace().getEntries(key);
            if (!tailEntries.isEmpty() && !snapshot.getEntries(key).containsKey(tailEntries.lastKey())) {
                truncated.restoreStream(key, snapshot);
                truncated.restoreStream(simulation.keys.getSizeIndexKey(id, segment.id()), snapshot);
                truncated.restoreFields(
                        simulation.keys.getMetaKey(id),
                        field -> field.equals(RedisKeys.getReplicaStateField(segment.id())) || field.startsWith("w"),
                        snapshot);
            }
        });
        node.replaceKeyspace(truncated);
    }

    /** Shuts down a removed node, or restarts it empty as if it were reused. On a Redis Cluster, deletes the keys of its slot. */
    private void disposeNode(SimulatedNode node) {
        List<String> removed = simulation.consensusChecker.getLatestState().removedAddresses();
        // An agent that finds all its known nodes empty, and learns of no others, restores the cluster on them.
        boolean isAnyAgentOutdated = simulation.getApplications().stream()
                .anyMatch(agent -> agent.engine != null
                        && removed.containsAll(agent.engine
                                .getContext()
                                .stateStore()
                                .getState()
                                .listAddresses()));
        if (node.slot != SimulatedNode.NO_SLOT) {
            if (!isAnyAgentOutdated
                    && simulation.consensusChecker.getLatestState().listAddresses().stream()
                            .noneMatch(node::hasAddress)) {
                node.flush();
            }
        } else if (isAnyAgentOutdated || destroyedNodes.contains(node) || scheduler.drawBoolean(0.5)) {
            node.server.kill();
        } else {
            node.restartWith(new Keyspace());
        }
    }

    private void destroyNode(SimulatedNode node) {
        destroyedNodes.add(node);
        node.flush();
        node.server.kill();
        healer.healAfterRandomDelay(() -> forceRemoveRepeatedly(node));
    }

    /** Repeats the force-removal of {@code node} periodically, because a further data loss may revert it. */
    private void forceRemoveRepeatedly(SimulatedNode node) {
        List<String> onlyThisNode = List.of(node.address);
        boolean isStateLostElsewhere = simulation.consensusChecker.getLatestState().listAddresses().stream()
                        .map(network::getNode)
                        .noneMatch(member -> member.getKeyspace()
                                .getHash(simulation.keys.getStateKey())
                                .containsKey("chosen"))
                && simulation.listRunningApplications().stream()
                        .allMatch(agent -> agent.engine
                                .getContext()
                                .stateStore()
                                .getState()
                                .listAddresses()
                                .equals(onlyThisNode));
        if (simulation.consensusChecker.getLatestState().listAddresses().equals(onlyThisNode) || isStateLostElsewhere) {
            // No other node is known to any client, so the operator replaces it with an empty server.
            destroyedNodes.remove(node);
            node.restartWith(new Keyspace());
            return;
        }
        if (simulation.consensusChecker.getLatestState().findNodeByAddress(node.address) != null
                || simulation.listRunningApplications().stream()
                        .anyMatch(agent -> agent.engine
                                        .getContext()
                                        .stateStore()
                                        .getState()
                                        .findNodeByAddress(node.address)
                                != null)) {
            Futures.ignoreResult(simulation.forceRemoveNode(node));
        }
        scheduler.schedule(1500, () -> forceRemoveRepeatedly(node));
    }

    /** In {@code directions}, the value 1 blocks requests, 2 blocks replies, and 3 blocks both. */
    private void partitionTemporarily(String client, String address, int directions) {
        List<Runnable> healActions = new ArrayList<>();
        if ((directions & 1) != 0) {
            healActions.add(network.addPartition(client, address));
        }
        if ((directions & 2) != 0) {
            healActions.add(network.addPartition(address, client));
        }
        healer.healAfterRandomDelay(() -> healActions.forEach(Runnable::run));
    }

    private void submitAsOperator(Supplier<CompletableFuture<?>> request) {
        simulation
                .operator
                .getContext()
                .loop()
                .execute(() -> Futures.addCallbacks(
                        request.get(),
                        _ -> {},
                        failure -> scheduler.trace(() -> "operator request failed: " + failure.getMessage())));
    }
}
