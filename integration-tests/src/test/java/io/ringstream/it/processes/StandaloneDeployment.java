package io.ringstream.it.processes;

import static io.ringstream.it.processes.Fault.pickDurationMillis;
import static io.ringstream.it.processes.Fault.sleepMillis;

import io.ringstream.ClusterNodes;
import io.ringstream.Ringstream;
import io.ringstream.testkit.RedisServer;
import io.ringstream.testkit.RedisServers;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import java.util.stream.Collectors;

/** Three to five servers without Redis replicas. */
final class StandaloneDeployment implements Deployment {
    private static final int MIN_NODE_COUNT = 3;
    private static final int MAX_NODE_COUNT = 5;

    private final RedisServers servers = RedisServers.start(MIN_NODE_COUNT);
    /** Oldest first. */
    private final List<RedisServer> nodes =
            new CopyOnWriteArrayList<>(servers.stream().toList());

    @Override
    public String getAddresses() {
        return nodes.stream().map(RedisServer::address).collect(Collectors.joining(","));
    }

    @Override
    public List<RedisServer> getPrimaries() {
        return List.copyOf(nodes);
    }

    @Override
    public List<Fault> listFaults(NodeFaults faults) {
        List<Fault> round = new ArrayList<>(List.of(
                faults.createNodeFault("node is killed", this::killNode),
                faults.createPauseFault(),
                faults.createNodeFault("node restarts empty", (node, random) -> node.restartEmpty()),
                faults.createNodeFault("node restarts from an old snapshot", this::restoreSnapshot),
                faults.createFlushFault()));
        round.addAll(faults.listNetworkFaults());
        // A node that fails repeatedly has a rejoin delay of up to a minute, so resizing has a high weight to replace
        // old nodes.
        Fault resize =
                faults.createFault("node joins or drains", random -> resizeCluster(faults.getFaultRun(), random));
        round.addAll(List.of(resize, resize, resize, resize));
        return round;
    }

    /** Each fault already waits for its server to restart or for its command to complete. */
    @Override
    public void awaitStable(NodeFaults faults) {}

    @Override
    public void close() {
        servers.close();
    }

    private void killNode(RedisServer node, Random random) {
        node.kill();
        sleepMillis(pickDurationMillis(random));
        node.restartEmpty();
    }

    /** The snapshot file is kept, so a later restore goes back many views. */
    private void restoreSnapshot(RedisServer node, Random random) {
        long millis = pickDurationMillis(random) / 2;
        if (!node.folder().resolve("dump.rdb").toFile().exists()) {
            node.call("SAVE");
            sleepMillis(millis);
        }
        node.restart();
    }

    private void resizeCluster(FaultRun faultRun, Random random) {
        int nodeCount = nodes.size();
        if (nodeCount == MIN_NODE_COUNT || (random.nextBoolean() && nodeCount < MAX_NODE_COUNT)) {
            RedisServer node = servers.add();
            faultRun.log("  joins: " + node);
            runAdminCommand(admin -> admin.add(node.address()));
            nodes.add(node);
        } else {
            RedisServer node = nodes.remove(0);
            faultRun.log("  drains: " + node);
            runAdminCommand(admin -> admin.remove(node.address()));
            // Killing the server keeps its port reserved, which applications still list.
            node.kill();
        }
    }

    /** Uses a new client for each command, as the command-line tool does. */
    private void runAdminCommand(Consumer<ClusterNodes> command) {
        try (Ringstream client =
                Ringstream.builder().redis(getAddresses()).createCluster(false).connect()) {
            command.accept(client.nodes());
        }
    }
}
