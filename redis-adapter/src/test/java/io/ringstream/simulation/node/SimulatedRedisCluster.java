package io.ringstream.simulation.node;

import io.ringstream.internal.transport.Address;
import io.ringstream.internal.transport.SlotMap;
import io.ringstream.simulation.runtime.EventScheduler;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.function.BiFunction;
import java.util.function.Function;

/** The topology of a Redis Cluster with few hash slots. Each slot is a {@link SimulatedNode} on the primary that owns it. */
public final class SimulatedRedisCluster {
    public static final int SLOT_COUNT = 16;

    private record StaleSlotMap(SlotMap slotMap, long expiryMillis) {}

    private final EventScheduler scheduler;
    private final SimulatedNode[] nodesBySlot = new SimulatedNode[SLOT_COUNT];
    private final List<StaleSlotMap> staleSlotMaps = new ArrayList<>();
    private SlotMap slotMap;

    /** Divides the slots evenly among {@code primaries}. {@code nodeFactory} creates a slot's empty node on a server. */
    public SimulatedRedisCluster(
            EventScheduler scheduler,
            List<SimulatedServer> primaries,
            BiFunction<SimulatedServer, Integer, SimulatedNode> nodeFactory) {
        this.scheduler = scheduler;
        Arrays.setAll(
                nodesBySlot, slot -> nodeFactory.apply(primaries.get(slot * primaries.size() / SLOT_COUNT), slot));
        slotMap = computeSlotMap();
    }

    /** Returns the node of {@code slot} on its actual owner. */
    public SimulatedNode getNode(int slot) {
        return nodesBySlot[slot];
    }

    /** Returns the node of each slot on its actual owner. */
    public List<SimulatedNode> listNodes() {
        return List.of(nodesBySlot);
    }

    /** Returns the servers that own slots, in the order of their lowest slots. */
    public List<SimulatedServer> listPrimaries() {
        return listNodes().stream().map(node -> node.server).distinct().toList();
    }

    /** Returns the slot map that a client gets, which may be a recent, stale one. */
    public SlotMap drawSlotMap() {
        staleSlotMaps.removeIf(stale -> stale.expiryMillis() <= scheduler.nowMillis());
        return !staleSlotMaps.isEmpty() && scheduler.drawBoolean(0.5)
                ? scheduler.drawElement(staleSlotMaps).slotMap()
                : slotMap;
    }

    /** Moves {@code slot} with its keys to {@code target}. Clients may get the previous slot map for {@code staleMillis}. */
    public void moveSlot(int slot, SimulatedServer target, long staleMillis) {
        SimulatedNode node = nodesBySlot[slot];
        node.server.removeNode(node);
        nodesBySlot[slot] = node.copyTo(target);
        updateSlotMap(staleMillis);
    }

    /**
     * Gives {@code replica} the slots of {@code primary}, with the keys that {@code replicatedKeys} returns for each. The former
     * primary keeps serving its own keys until the caller demotes or kills it.
     */
    public void promoteReplica(
            SimulatedServer primary,
            SimulatedServer replica,
            Function<SimulatedNode, Keyspace> replicatedKeys,
            long staleMillis) {
        replica.recordPromotion();
        for (SimulatedNode node : primary.listNodes()) {
            nodesBySlot[node.slot] = node.copyTo(replica);
            nodesBySlot[node.slot].replaceKeyspace(replicatedKeys.apply(node).copy());
        }
        updateSlotMap(staleMillis);
    }

    private void updateSlotMap(long staleMillis) {
        staleSlotMaps.add(new StaleSlotMap(slotMap, scheduler.nowMillis() + staleMillis));
        slotMap = computeSlotMap();
    }

    private SlotMap computeSlotMap() {
        return new SlotMap(
                listPrimaries().stream()
                        .map(primary -> new SlotMap.Shard(
                                Address.parse(primary.address),
                                List.of(),
                                Set.of(primary.address),
                                primary.listNodes().stream()
                                        .map(node -> new SlotMap.SlotRange(node.slot, node.slot))
                                        .toList()))
                        .toList(),
                /* omitsShards= */ false);
    }
}
