package io.ringstream.it.processes;

import static io.ringstream.it.processes.Fault.pickDurationMillis;
import static io.ringstream.it.processes.Fault.pickRandom;
import static io.ringstream.it.processes.Fault.sleepMillis;

import io.ringstream.testkit.RedisCluster;
import io.ringstream.testkit.RedisServer;
import io.ringstream.testkit.ReplicationGroup;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A Redis Cluster of three or four shards. A fourth shard gets few slots, so that it joins and leaves quickly. */
final class RedisClusterDeployment extends ReplicatedDeployment {
    private static final int INITIAL_SHARD_COUNT = 3;
    private static final double ADDED_SHARD_WEIGHT = 0.01;

    private final RedisCluster redis = RedisCluster.start(INITIAL_SHARD_COUNT, 1);

    /** One member would suffice, but it may be down when an application starts. */
    @Override
    public String getAddresses() {
        return redis.getShard(0).getServers().stream().map(redis::getAddress).collect(Collectors.joining(","));
    }

    @Override
    public void awaitStable(NodeFaults faults) {
        redis.awaitStable();
        faults.getFaultRun()
                .waitUntil(
                        "one node on each shard",
                        () -> fetchNodeSlots(faults).stream()
                                .map(redis::findShard)
                                .toList(),
                        shards -> shards.size() == redis.getShards().size() && shards.containsAll(redis.getShards()));
    }

    @Override
    public void close() {
        redis.close();
    }

    @Override
    List<ReplicationGroup> getGroups() {
        return redis.getShards();
    }

    @Override
    void failOver(ReplicationGroup group) {
        redis.failOver(group);
    }

    @Override
    void restartServer(RedisServer server) {
        server.restart();
    }

    @Override
    List<Fault> listTopologyFaults(NodeFaults faults) {
        Fault resize = faults.createFault("shard is added or removed", _ -> resizeCluster());
        return List.of(
                faults.createFault("node's slot moves slowly", random -> moveSlotSlowly(faults, random)),
                faults.createFault(
                        "node's slot moves",
                        random -> moveSlot(faults, pickRandom(fetchNodeSlots(faults), random), random)),
                faults.createFault(
                        "all nodes' slots move",
                        random -> fetchNodeSlots(faults).forEach(slot -> moveSlot(faults, slot, random))),
                resize,
                resize);
    }

    /** Uses atomic migration where the server has it. */
    private void moveSlot(NodeFaults faults, int slot, Random random) {
        ReplicationGroup target = pickTarget(faults, slot, random);
        if (redis.supportsAtomicMigration()) {
            redis.moveSlotsAtomically(slot, slot, target);
        } else {
            redis.moveSlots(slot, slot, target);
        }
    }

    private void moveSlotSlowly(NodeFaults faults, Random random) {
        int slot = pickRandom(fetchNodeSlots(faults), random);
        ReplicationGroup target = pickTarget(faults, slot, random);
        redis.beginMigration(slot, target);
        sleepMillis(pickDurationMillis(random));
        redis.moveSlots(slot, slot, target);
    }

    private ReplicationGroup pickTarget(NodeFaults faults, int slot, Random random) {
        List<ReplicationGroup> otherShards = new ArrayList<>(redis.getShards());
        otherShards.remove(redis.findShard(slot));
        ReplicationGroup target = pickRandom(otherShards, random);
        faults.getFaultRun().log("  slot " + slot + " moves to " + target + " with the primary " + target.getPrimary());
        return target;
    }

    private void resizeCluster() {
        if (redis.getShards().size() == INITIAL_SHARD_COUNT) {
            redis.rebalance(Map.of(redis.addShard(), ADDED_SHARD_WEIGHT));
        } else {
            redis.removeShard(redis.getShards().getLast());
        }
    }

    private static List<Integer> fetchNodeSlots(NodeFaults faults) {
        return Stream.of(faults.getObserver().request("nodes").split(" ", -1))
                .map(address -> Integer.parseInt(address.substring(address.indexOf('#') + 1)))
                .toList();
    }
}
