package io.ringstream.simulation.node;

import io.ringstream.internal.transport.Script;
import io.ringstream.internal.transport.ServerIdentity;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.LongSupplier;
import java.util.function.Supplier;

/** One Redis server: its process, its clock and its injected fault conditions. It hosts one node, or one for each of its hash slots. */
public final class SimulatedServer {
    public final String address;

    final Set<Script> loadedScripts = new HashSet<>();

    private final String runIdPrefix;
    private final LongSupplier clockMicros;
    private final Map<Integer, SimulatedNode> nodesBySlot = new TreeMap<>();
    private final List<Runnable> connectionResets = new ArrayList<>();
    private boolean alive = true;
    private boolean paused;
    private boolean outOfMemory;
    private boolean isReplica;

    /** The error reply to every call, such as LOADING, or null. */
    private String forcedError;

    private int clusterOutageCount;
    private long clockSkewMillis;
    private int startCount = 1;
    private int promotionCount;

    public SimulatedServer(String address, LongSupplier clockMicros) {
        this.address = address;
        this.runIdPrefix = address.replaceAll("\\W", "") + "run";
        this.clockMicros = clockMicros;
    }

    public boolean isAlive() {
        return alive;
    }

    public boolean isPaused() {
        return paused;
    }

    public void setPaused(boolean paused) {
        this.paused = paused;
    }

    public boolean isOutOfMemory() {
        return outOfMemory;
    }

    public void setOutOfMemory(boolean outOfMemory) {
        this.outOfMemory = outOfMemory;
    }

    public void setForcedError(String forcedError) {
        this.forcedError = forcedError;
    }

    public boolean isReplica() {
        return isReplica;
    }

    /** Makes the server answer CLUSTERDOWN, and returns the action that ends this outage. */
    public Runnable startClusterOutage() {
        clusterOutageCount++;
        return () -> clusterOutageCount--;
    }

    /** Returns whether the server is running and executes commands. */
    public boolean isServing() {
        return alive && !paused && forcedError == null && clusterOutageCount == 0;
    }

    public void setClockSkewMillis(long clockSkewMillis) {
        this.clockSkewMillis = clockSkewMillis;
    }

    /** Steps the clock by {@code millis}, which may be negative. */
    public void stepClock(long millis) {
        clockSkewMillis += millis;
    }

    /** Returns the reply to TIME: seconds and microseconds. */
    public List<String> getTimeReply() {
        long now = SimulatedNode.START_EPOCH_MICROS + clockMicros.getAsLong() + 1000 * clockSkewMillis;
        return List.of(Long.toString(now / 1_000_000), Long.toString(now % 1_000_000));
    }

    public String getRunId() {
        return runIdPrefix + startCount;
    }

    public int getPromotionCount() {
        return promotionCount;
    }

    /** Returns what INFO shows. A restart counts as one from an append-only file, which reports no loaded keys. */
    public ServerIdentity getIdentity() {
        return new ServerIdentity(getRunId(), promotionCount == 0 ? "" : Integer.toString(promotionCount), false);
    }

    /** Returns whether the server has restarted or was promoted, and so may have lost data. */
    public boolean hasRestartedOrBeenPromoted() {
        return startCount > 1 || promotionCount > 0;
    }

    /** Returns the nodes that the server believes it owns, in the order of their slots. */
    public List<SimulatedNode> listNodes() {
        return List.copyOf(nodesBySlot.values());
    }

    /** Returns the node that executes a call for {@code keys} in {@code slot}, or throws the redirect. */
    public SimulatedNode routeCall(int slot, Supplier<List<String>> keys) {
        if (clusterOutageCount > 0) {
            throw new ErrorReply("CLUSTERDOWN The cluster is down");
        }
        SimulatedNode node = nodesBySlot.get(slot);
        if (node == null) {
            throw new ErrorReply("MOVED " + slot);
        }
        node.redirectIfMigrated(keys);
        return node;
    }

    /** Registers a connection, whose {@code reset} runs when the process ends. */
    public void acceptConnection(Runnable reset) {
        connectionResets.add(reset);
    }

    /** Ends the process and resets its connections. */
    public void kill() {
        alive = false;
        paused = false;
        loadedScripts.clear();
        nodesBySlot.values().forEach(SimulatedNode::dropBlockedReads);
        connectionResets.forEach(Runnable::run);
        connectionResets.clear();
    }

    /** Makes the server a Redis replica. It redirects the calls on its open connections, and new connections reject it. */
    public void demote() {
        isReplica = true;
        nodesBySlot.clear();
    }

    void restart() {
        kill();
        nodesBySlot.values().forEach(SimulatedNode::loadAppendOnlyFile);
        startCount++;
        promotionCount = 0;
        alive = true;
    }

    void recordPromotion() {
        promotionCount++;
    }

    void addNode(SimulatedNode node) {
        nodesBySlot.put(node.slot, node);
    }

    void removeNode(SimulatedNode node) {
        nodesBySlot.remove(node.slot);
    }

    void requireServing() {
        if (forcedError != null) {
            throw new ErrorReply(forcedError);
        }
    }
}
