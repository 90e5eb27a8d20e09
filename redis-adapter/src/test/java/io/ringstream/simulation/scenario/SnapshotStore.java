package io.ringstream.simulation.scenario;

import io.ringstream.simulation.node.Keyspace;
import io.ringstream.simulation.node.SimulatedNode;
import java.util.HashMap;
import java.util.Map;

/** An earlier keyspace of each node, as a snapshot file or a lagging Redis replica has it. */
final class SnapshotStore {
    private static final long MAX_INTERVAL_MILLIS = 6000;

    private final SimulationRun simulation;
    private final Map<SimulatedNode, Keyspace> snapshots = new HashMap<>();

    SnapshotStore(SimulationRun simulation) {
        this.simulation = simulation;
        addNewNodes();
    }

    /** Starts taking snapshots of the nodes that have been added or have changed their servers. */
    void addNewNodes() {
        simulation.network.listNodes().stream()
                .filter(node -> !snapshots.containsKey(node))
                .forEach(this::snapshotPeriodically);
    }

    /** Returns a copy of the last snapshot of {@code node}. */
    Keyspace getSnapshot(SimulatedNode node) {
        return snapshots.get(node).copy();
    }

    private void snapshotPeriodically(SimulatedNode node) {
        snapshots.put(node, node.getKeyspace().copy());
        if (simulation.isFaultPhase()) {
            simulation.scheduler.schedule(
                    simulation.scheduler.drawLogUniform(100, MAX_INTERVAL_MILLIS), () -> snapshotPeriodically(node));
        }
    }
}
