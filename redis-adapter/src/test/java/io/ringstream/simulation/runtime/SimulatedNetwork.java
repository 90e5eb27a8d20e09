package io.ringstream.simulation.runtime;

import io.ringstream.simulation.node.SimulatedNode;
import io.ringstream.simulation.node.SimulatedRedisCluster;
import io.ringstream.simulation.node.SimulatedServer;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The nodes, and the latency, resets and partitions between them and the clients. */
public final class SimulatedNetwork {
    /** The endpoint of a partition that matches every client. */
    public static final String ALL_CLIENTS = "*";

    private record NetworkPartition(String source, String destination) {}

    public final EventScheduler scheduler;
    public final ReplyChecker replyChecker;
    /** The probability that a packet is delayed, which also delays the later packets of its connection. */
    private double delayProbability;

    private long maxDelayMillis = 1;
    /** The probability of a connection reset, drawn once for each request and once for each reply. */
    private double resetProbability;

    private final Map<String, SimulatedNode> nodes = new LinkedHashMap<>();
    private final Map<String, SimulatedServer> servers = new LinkedHashMap<>();

    /** Null if the servers are standalone. */
    private SimulatedRedisCluster redisCluster;

    private final List<NetworkPartition> partitions = new ArrayList<>();

    public SimulatedNetwork(EventScheduler scheduler) {
        this.scheduler = scheduler;
        this.replyChecker = new ReplyChecker(scheduler);
    }

    public double getDelayProbability() {
        return delayProbability;
    }

    public void setDelayProbability(double delayProbability) {
        this.delayProbability = delayProbability;
    }

    public void setMaxDelayMillis(long maxDelayMillis) {
        this.maxDelayMillis = maxDelayMillis;
    }

    public double getResetProbability() {
        return resetProbability;
    }

    public void setResetProbability(double resetProbability) {
        this.resetProbability = resetProbability;
    }

    /** Registers the standalone {@code node} under its address. */
    public void addNode(SimulatedNode node) {
        nodes.put(node.address, node);
        addServer(node.server);
    }

    /** Registers {@code server} under its address. */
    public void addServer(SimulatedServer server) {
        servers.put(server.address, server);
    }

    /** Returns all servers that were ever registered. */
    public List<SimulatedServer> listServers() {
        return List.copyOf(servers.values());
    }

    /** Returns the Redis Cluster, or null if the servers are standalone. */
    public SimulatedRedisCluster getRedisCluster() {
        return redisCluster;
    }

    public void setRedisCluster(SimulatedRedisCluster redisCluster) {
        this.redisCluster = redisCluster;
    }

    /** Returns the node at {@code address}, or null. A shard's node is on the actual owner of its slot. */
    public SimulatedNode getNode(String address) {
        return redisCluster == null ? nodes.get(address) : redisCluster.getNode(parseSlot(address));
    }

    /** Returns all nodes in the order of registration or of their slots, including those that are not in the view. */
    public List<SimulatedNode> listNodes() {
        return redisCluster == null ? List.copyOf(nodes.values()) : redisCluster.listNodes();
    }

    /** Blocks packets from {@code source} to {@code destination}, and returns the action that heals the partition. */
    public Runnable addPartition(String source, String destination) {
        var partition = new NetworkPartition(source, destination);
        partitions.add(partition);
        return () -> partitions.remove(partition);
    }

    /** Returns whether packets pass in both directions between {@code client} and {@code server}. */
    public boolean isReachable(String client, SimulatedServer server) {
        return deliversRequests(client, server.address) && deliversReplies(client, server.address);
    }

    /** Returns the server to which a new connection to {@code address} is opened, by a slot map that may be stale. */
    SimulatedServer resolveServer(String address) {
        int slot = parseSlot(address);
        return servers.get(
                slot == SimulatedNode.NO_SLOT
                        ? address
                        : redisCluster.drawSlotMap().findShard(slot).primary().toString());
    }

    static int parseSlot(String address) {
        int separatorIndex = address.indexOf('#');
        return separatorIndex < 0
                ? SimulatedNode.NO_SLOT
                : Integer.parseInt(address, separatorIndex + 1, address.length(), 10);
    }

    boolean deliversRequests(String client, String address) {
        return partitions.isEmpty()
                || !(partitions.contains(new NetworkPartition(client, address))
                        || partitions.contains(new NetworkPartition(ALL_CLIENTS, address)));
    }

    boolean deliversReplies(String client, String address) {
        return partitions.isEmpty()
                || !(partitions.contains(new NetworkPartition(address, client))
                        || partitions.contains(new NetworkPartition(address, ALL_CLIENTS)));
    }

    long drawLatencyMicros() {
        return scheduler.drawBoolean(delayProbability)
                ? scheduler.drawLogUniform(1000, 1000 * maxDelayMillis)
                : scheduler.drawInt(50, 600);
    }
}
